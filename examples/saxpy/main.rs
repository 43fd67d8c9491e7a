//! The smallest whole program: embed a PTX file, and call its kernel.

use ptx_runtime::{Device, LaunchConfig, embed_ptx};

embed_ptx!("saxpy.ptx"); // mod saxpy, with one function per .entry

fn main() -> ptx_runtime::Result<()> {
    let device = Device::open_or_emulated(0)?;
    if device.is_emulated() {
        println!("No GPU here: emulating one on the CPU.");
    }
    let stream = device.stream()?;

    let input: Vec<f32> = (0..1000u16).map(f32::from).collect();
    let x = stream.upload(&input)?;
    let mut y = stream.upload(&[0.5f32; 1000])?;

    // SAFETY: the kernel touches the first 1000 elements of each buffer.
    unsafe {
        saxpy::saxpy(
            &stream,
            LaunchConfig::for_elements(1000),
            1000,
            2.0,
            &x,
            &mut y,
        )?;
    }

    let expected: Vec<f32> = input.iter().map(|x| 2.0 * x + 0.5).collect();
    assert_eq!(stream.download(&y)?, expected);
    println!("saxpy: all {} results match the host's.", expected.len());
    Ok(())
}
