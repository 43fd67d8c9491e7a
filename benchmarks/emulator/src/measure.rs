//! Times contenders in turns, and prints their ratios.

use std::hint::black_box;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;

use crate::Result;

const ROUNDS: usize = 7;
/// A contender repeats for this long in each round, and its mean counts. A single short run could
/// fall between two busy spells of the machine, or into one, where a long run cannot.
const TURN: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub(crate) struct Time {
    /// Of all threads. Unlike `wall`, it hardly depends on what else the machine does.
    pub(crate) cpu: Duration,
    pub(crate) wall: Duration,
}

/// The time of some work, and the bytes of its result.
pub(crate) type Run = Result<(Time, Vec<u8>)>;

pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (Time, T) {
    let (cpu, wall) = (ProcessTime::now(), Instant::now());
    let result = black_box(work());
    let (cpu, wall) = (cpu.elapsed(), wall.elapsed());
    (Time { cpu, wall }, result)
}

/// The least times of each contender. All must give the same result.
pub(crate) fn least_times<const N: usize>(contenders: [&dyn Fn() -> Run; N]) -> Result<[Time; N]> {
    let (cpu, wall) = (Duration::MAX, Duration::MAX);
    let mut least = [Time { cpu, wall }; N];
    let mut expected = None;
    for _ in 0..ROUNDS {
        for (index, (run, least)) in contenders.iter().zip(&mut least).enumerate() {
            let (start, mut times) = (Instant::now(), Vec::new());
            while start.elapsed() < TURN {
                let (time, result) = run()?;
                if *expected.get_or_insert_with(|| result.clone()) != result {
                    return Err(format!("contender {index} disagrees with the first").into());
                }
                times.push(time);
            }
            let mean = |of: fn(&Time) -> Duration| {
                times.iter().map(of).sum::<Duration>() / times.len() as u32
            };
            least.cpu = least.cpu.min(mean(|time| time.cpu));
            least.wall = least.wall.min(mean(|time| time.wall));
        }
    }
    Ok(least)
}

/// Prints a line of a table whose `remark` explains a ratio.
pub(crate) fn print_row(name: &str, time: Duration, ratio: f64, remark: &str) {
    let milliseconds = 1e3 * time.as_secs_f64();
    println!("  {name:<34} {milliseconds:>8.2} ms {ratio:>7.2} {remark}");
}

pub(crate) fn to_bytes<T: Copy, const N: usize>(values: &[T], encode: fn(T) -> [u8; N]) -> Vec<u8> {
    values.iter().copied().flat_map(encode).collect()
}
