//! CPU time of reading with type recovery, against ptx-syntax and against ten times the input.

use std::error::Error;
use std::hint::black_box;

use benchmark_inputs::{Library, repeated};
use cpu_time::ProcessTime;

/// The two sides of each ratio take turns, so that a busy machine slows them alike. Unoptimised,
/// a round is long enough that few are needed.
const ROUNDS: usize = if cfg!(debug_assertions) { 3 } else { 10 };

fn main() -> Result<(), Box<dyn Error>> {
    let mut all = Totals::default();
    for library in benchmark_inputs::libraries()? {
        let mut totals = Totals::default();
        for _ in 0..ROUNDS {
            for file in &library.files {
                let (ours, theirs) = (mean_of_ten_reads(file)?, parse_with_peer(file)?);
                totals.add(file, ours, theirs);
                all.add(file, ours, theirs);
            }
        }
        totals.print(&library.name);
        println!(
            "  10 times its largest file takes {:.1} times as long",
            growth(&library)?
        );
    }
    all.print("All");
    Ok(())
}

#[derive(Default)]
struct Totals {
    megabytes: f64,
    ours: f64,
    theirs: f64,
}

impl Totals {
    fn add(&mut self, file: &str, ours: f64, theirs: f64) {
        self.megabytes += file.len() as f64 / 1e6;
        self.ours += ours;
        self.theirs += theirs;
    }

    fn print(&self, name: &str) {
        println!("{name}");
        println!("  ptx-reader {:.1} MB/s", self.megabytes / self.ours);
        println!("  ptx-syntax {:.2} MB/s", self.megabytes / self.theirs);
        println!("  ratio      {:.0}", self.theirs / self.ours);
    }
}

/// The time of ten copies in one file, over that of one.
fn growth(library: &Library) -> Result<f64, Box<dyn Error>> {
    let largest = library.files.iter().max_by_key(|file| file.len());
    let largest = largest.ok_or("the folder is empty")?;
    let (small, large) = (repeated(largest, 1)?, repeated(largest, 10)?);
    let (mut once, mut tenfold) = (0.0, 0.0);
    for _ in 0..ROUNDS {
        once += mean_of_ten_reads(&small)?;
        tenfold += read(&large)?;
    }
    Ok(tenfold / once)
}

/// One read is too short to average out the machine's noise, as the longer side of a ratio does.
fn mean_of_ten_reads(file: &str) -> Result<f64, ptx_reader::Error> {
    (0..10).map(|_| Ok(read(file)? / 10.0)).sum()
}

fn read(file: &str) -> Result<f64, ptx_reader::Error> {
    timed(|| ptx_reader::read(file.as_bytes()))
}

fn parse_with_peer(file: &str) -> Result<f64, String> {
    let file = file.to_owned();
    ptx_syntax::run_with_large_stack(move || {
        timed(|| ptx_syntax::parse_ptx(&file)).map_err(|error| error.to_string())
    })
}

/// The seconds that it takes to make a result and to drop it.
fn timed<T, E>(work: impl FnOnce() -> Result<T, E>) -> Result<f64, E> {
    let start = ProcessTime::now();
    drop(black_box(work()?));
    Ok(start.elapsed().as_secs_f64())
}
