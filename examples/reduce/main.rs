//! A reduction with shared memory and a barrier, launched until one value is left.

use ptx_runtime::{Device, LaunchConfig, embed_ptx};

embed_ptx!("reduce.ptx");

const BLOCK: u32 = 256;

fn main() -> ptx_runtime::Result<()> {
    let device = Device::open_or_emulated(0)?;
    if device.is_emulated() {
        println!("No GPU here: emulating one on the CPU.");
    }
    let stream = device.stream()?;

    // Small whole numbers, whose sum is exact in any order.
    let input: Vec<f32> = (0..100_000).map(|index| (index % 7) as f32).collect();
    let mut values = stream.upload(&input)?;
    while values.len() > 1 {
        let count = values.len();
        let mut sums = stream.zeros::<f32>(count.div_ceil(BLOCK as usize))?;
        let config = LaunchConfig::for_elements(count).block(BLOCK);
        // SAFETY: the kernel reads `count` values, and writes one sum per block.
        unsafe { reduce::block_sums(&stream, config, &values, count, &mut sums)? };
        values = sums;
    }

    let expected: f32 = input.iter().sum();
    assert_eq!(stream.download(&values)?, [expected]);
    println!("reduce: the sum is {expected}, as on the host.");
    Ok(())
}
