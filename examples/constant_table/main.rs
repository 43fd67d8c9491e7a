//! Globals: write a `__constant__` table before a launch, and read a `__device__` counter after.

use ptx_runtime::{Device, LaunchConfig, embed_ptx};

embed_ptx! {
    mod filter = "filter.ptx";

    /// PTX says only that this is 20 bytes. The declaration is checked against that.
    static taps: [f32; 5];
}

const TAPS: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];
const LIMIT: f32 = 12.0;

fn main() -> ptx_runtime::Result<()> {
    let device = Device::open_or_emulated(0)?;
    if device.is_emulated() {
        println!("No GPU here: emulating one on the CPU.");
    }
    let stream = device.stream()?;

    let input: Vec<f32> = (0..1004u16).map(|index| f32::from(index % 17)).collect();
    let signal = stream.upload(&input)?;
    let mut filtered = stream.zeros::<f32>(1000)?;
    let config = LaunchConfig::for_elements(1000);

    filter::globals::taps.write(&stream, &TAPS)?;
    // SAFETY: the kernel writes 1000 elements, and reads four more than that.
    unsafe { filter::convolve(&stream, config, &signal, &mut filtered, 1000, LIMIT)? };
    let clipped = filter::globals::clipped.read(&stream)?;

    let convolve = |window: &[f32]| window.iter().zip(TAPS).map(|(x, tap)| x * tap).sum();
    let sums: Vec<f32> = input.windows(5).map(convolve).collect();
    let expected: Vec<_> = sums.iter().map(|sum| sum.min(LIMIT)).collect();
    assert_eq!(stream.download(&filtered)?, expected);
    assert_eq!(
        clipped as usize,
        sums.iter().filter(|&&sum| sum > LIMIT).count()
    );
    println!("constant_table: all results match the host's, and {clipped} were clipped.");
    Ok(())
}
