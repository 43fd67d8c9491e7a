//! CPU time of reading with type recovery, against ptx-syntax and against ten times the input.

use std::error::Error;
use std::hint::black_box;

use benchmark_inputs::repeated;
use cpu_time::ProcessTime;

const ROUNDS: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    for library in benchmark_inputs::libraries()? {
        let (mut bytes, mut ours, mut theirs, mut refused) = (0, 0.0, 0.0, 0);
        for file in &library.files {
            ptx_reader::read(file.as_bytes())?;
            let text = file.clone();
            let (accepted, time) = timed(|| {
                ptx_syntax::run_with_large_stack(move || ptx_syntax::parse_ptx(&text).is_ok())
            });
            if accepted {
                bytes += file.len();
                ours += best_read_times([file])[0];
                theirs += time;
            } else {
                refused += 1;
            }
        }
        let megabytes = bytes as f64 / 1e6;
        println!("{}: {megabytes:.1} MB that both read", library.name);
        println!("  ptx-reader {:.1} MB/s", megabytes / ours);
        println!(
            "  ptx-syntax {:.2} MB/s; it refused {refused} files",
            megabytes / theirs
        );
        println!("  ratio      {:.0}", theirs / ours);

        let largest = library.files.iter().max_by_key(|file| file.len());
        let largest = largest.ok_or("the folder is empty")?;
        let [once, tenfold] = best_read_times([&repeated(largest, 1)?, &repeated(largest, 10)?]);
        println!(
            "  10 times its largest file takes {:.1} times as long",
            tenfold / once
        );
    }
    Ok(())
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = ProcessTime::now();
    (black_box(work()), start.elapsed().as_secs_f64())
}

/// The files take turns, so that a busy machine slows them alike.
fn best_read_times<const N: usize>(files: [&String; N]) -> [f64; N] {
    let mut best = [f64::INFINITY; N];
    for _ in 0..ROUNDS {
        for (best, file) in best.iter_mut().zip(files) {
            *best = best.min(timed(|| ptx_reader::read(file.as_bytes()).is_ok()).1);
        }
    }
    best
}
