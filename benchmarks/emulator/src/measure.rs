//! Times contenders in turns, and prints their ratios.

use std::hint::black_box;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;

use crate::Result;

const ROUNDS: usize = 15;
/// A contender repeats for this long in each round, and its mean counts. A single short run could
/// fall between two busy spells of the machine, or into one, where a long run cannot.
const TURN: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Default)]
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

/// The time of each contender in each round. All must give the same result.
pub(crate) fn rounds<const N: usize>(contenders: [&dyn Fn() -> Run; N]) -> Result<Vec<[Time; N]>> {
    let mut rounds = vec![[Time::default(); N]; ROUNDS];
    let mut expected = None;
    for round in &mut rounds {
        for (index, (run, mean)) in contenders.iter().zip(round).enumerate() {
            let (start, mut runs) = (Instant::now(), 0);
            while start.elapsed() < TURN {
                let (time, result) = run()?;
                if *expected.get_or_insert_with(|| result.clone()) != result {
                    return Err(format!("contender {index} disagrees with the first").into());
                }
                (mean.cpu, mean.wall, runs) =
                    (mean.cpu + time.cpu, mean.wall + time.wall, runs + 1);
            }
            (mean.cpu, mean.wall) = (mean.cpu / runs, mean.wall / runs);
        }
    }
    Ok(rounds)
}

/// The least CPU time of each contender, for work on one core.
pub(crate) fn least_times<const N: usize>(
    contenders: [&dyn Fn() -> Run; N],
) -> Result<[Duration; N]> {
    let rounds = rounds(contenders)?;
    let least = |index: usize| rounds.iter().map(|round| round[index].cpu).min();
    Ok(std::array::from_fn(|index| {
        least(index).unwrap_or_default()
    }))
}

/// The median of a figure of each round. Least times would favour what needs only one free core.
pub(crate) fn median<R, T: Copy + PartialOrd>(rounds: &[R], figure: impl Fn(&R) -> T) -> T {
    let mut figures: Vec<_> = rounds.iter().map(figure).collect();
    figures.sort_by(|a, b| a.partial_cmp(b).expect("no figure is NaN"));
    figures[figures.len() / 2]
}

/// Prints a line of a table whose `remark` explains a ratio.
pub(crate) fn print_row(name: &str, time: Duration, ratio: f64, remark: &str) {
    let milliseconds = 1e3 * time.as_secs_f64();
    println!("  {name:<34} {milliseconds:>8.2} ms {ratio:>7.2} {remark}");
}

pub(crate) fn to_bytes<T: Copy, const N: usize>(values: &[T], encode: fn(T) -> [u8; N]) -> Vec<u8> {
    values.iter().copied().flat_map(encode).collect()
}
