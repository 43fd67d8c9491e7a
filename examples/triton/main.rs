//! A Triton kernel, launched without Python. `row_sums.py` wrote the PTX.

use ptx_runtime::{Device, LaunchConfig, Null, embed_ptx};

embed_ptx! {
    mod triton = "row_sums.ptx";

    /// Sums each row of up to 256 columns. One program, which is one block, does one row.
    fn row_sums(
        matrix: *const f32,
        sums: *mut f32,
        columns: i32,
        /// Triton appends this to every kernel. One that makes no TMA descriptor leaves it unused.
        global_scratch: *const c_void,
        /// And this, which only its profiler uses.
        profile_scratch: *const c_void,
    );
}

/// The PTX does not say how much shared memory it needs: this is Triton's `metadata.shared`.
const SHARED_BYTES: usize = 16;

/// Triton's `num_warps` times 32. The PTX requires it, so a launch with another block is refused.
const BLOCK: u32 = 128;

fn main() -> ptx_runtime::Result<()> {
    let device = Device::open_or_emulated(0)?;
    if device.is_emulated() {
        println!("No GPU here: emulating one on the CPU.");
    }
    let stream = device.stream()?;

    let input: Vec<f32> = (0..8 * 200u16).map(f32::from).collect();
    let matrix = stream.upload(&input)?;
    let mut sums = stream.zeros(8)?;
    let config = LaunchConfig::new(8, BLOCK).shared_bytes(SHARED_BYTES);
    // SAFETY: there are 8 rows of 200 columns, and 8 sums.
    unsafe { triton::row_sums(&stream, config, &matrix, &mut sums, 200, &Null, &Null)? };

    let expected: Vec<f32> = input.chunks(200).map(|row| row.iter().sum()).collect();
    assert_eq!(stream.download(&sums)?, expected);
    println!("triton: all {} sums match the host's.", expected.len());
    Ok(())
}
