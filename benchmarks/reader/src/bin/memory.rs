//! The most memory that reading a file takes, the file itself included.
//!
//! Counting allocations slows them, so this is not part of `speed`.

use std::error::Error;

use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

fn main() -> Result<(), Box<dyn Error>> {
    for library in benchmark_inputs::libraries()? {
        println!("{}", library.name);
        for file in &library.files {
            let before = HEAP.current_usage();
            HEAP.reset_peak_usage();
            ptx_reader::read(file.as_bytes())?;
            let ratio = (file.len() + HEAP.peak_usage() - before) as f64 / file.len() as f64;
            println!("  {:>9} bytes: {ratio:.2} times its size", file.len());
        }
    }
    Ok(())
}
