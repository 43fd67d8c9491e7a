//! Tests a kernel with no GPU, and catches an off-by-one in its faulty twin.
//!
//! `cargo test --example testing` runs the tests, and `cargo run --example testing` shows the report.

use ptx_runtime::{Device, LaunchConfig, Result, embed_ptx};

embed_ptx!(mod kernels = "differences.ptx");

const SQUARES: [f32; 5] = [0.0, 1.0, 4.0, 9.0, 16.0];
const ODD_NUMBERS: [f32; 4] = [1.0, 3.0, 5.0, 7.0];

fn differences(device: &Device, values: &[f32]) -> Result<Vec<f32>> {
    let stream = device.stream()?;
    let input = stream.upload(values)?;
    let mut output = stream.zeros::<f32>(values.len().saturating_sub(1))?;
    let (config, n) = (
        LaunchConfig::for_elements(output.len()),
        values.len() as i32,
    );
    // SAFETY: the kernel reads `n` elements and writes one fewer.
    unsafe { kernels::differences(&stream, config, &input, &mut output, n) }?;
    stream.download(&output)
}

fn run_faulty_twin() -> Result<()> {
    let stream = Device::emulated()?.stream()?;
    let (input, mut output) = (stream.upload(&SQUARES)?, stream.zeros::<f32>(4)?);
    // SAFETY: the emulator stops a kernel before it leaves its buffers.
    unsafe {
        kernels::differences_off_by_one(&stream, LaunchConfig::new(1, 32), &input, &mut output, 5)
    }?;
    stream.synchronize()
}

fn main() -> Result<()> {
    let device = Device::open_or_emulated(0)?;
    if device.is_emulated() {
        println!("No GPU here: emulating one on the CPU.");
    }
    assert_eq!(differences(&device, &SQUARES)?, ODD_NUMBERS);
    println!("differences: all results match the host's.");

    let report = run_faulty_twin().expect_err("the off-by-one goes unnoticed");
    println!("Its faulty twin, checked on the CPU:\n{report}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use ptx_runtime::emulator::FaultKind;

    use super::*;

    #[test]
    fn squares_differ_by_odd_numbers() -> Result<()> {
        assert_eq!(differences(&Device::emulated()?, &SQUARES)?, ODD_NUMBERS);
        Ok(())
    }

    #[test]
    fn every_length_around_a_block_stays_in_bounds() -> Result<()> {
        let device = Device::emulated()?;
        for length in [0, 1, 2, 255, 256, 257, 258, 1025] {
            let ramp: Vec<f32> = (0..length).map(|index: u16| f32::from(2 * index)).collect();
            assert_eq!(
                differences(&device, &ramp)?,
                vec![2.0; ramp.len().saturating_sub(1)]
            );
        }
        Ok(())
    }

    #[test]
    fn the_off_by_one_is_caught() {
        let error = run_faulty_twin().unwrap_err();
        let fault = error.fault().unwrap();
        assert_eq!(
            (fault.kind, fault.thread),
            (FaultKind::OutOfBounds, [4, 0, 0])
        );
        assert_eq!(fault.position.source[0].line, 10);
    }
}
