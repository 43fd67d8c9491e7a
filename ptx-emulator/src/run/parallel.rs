//! Runs a grid on several of the host's threads, by optimistic concurrency control.
//!
//! Each thread takes clusters and runs them on a private [`Overlay`] of global memory, with checks
//! of its own. If no thread has written a byte that another has accessed, the clusters would have
//! done the same in order, and their copies are committed.
//!
//! Otherwise the device is still as it was, and the grid runs again in order on one thread. So it
//! does after any fault, and as soon as a cluster does something whose order shows, such as a global
//! atomic or a `printf`. Every report therefore comes from a run in order.
//!
//! An allocation that no thread writes needs no copy and no race check. The launch's views give a
//! first guess of which are written. If one turns out to be both read in place and written, the
//! threads start again with a better guess.

use std::num::NonZero;
use std::sync::{LazyLock, Mutex};
use std::{iter, panic, thread};

use foldhash::HashSet;

use super::global::GlobalState;
use super::grid::Grid;
use super::schedule;
use super::speculation::{Attempt, Speculation};
use super::worker::Worker;
use crate::Fault;
use crate::code::Action;
use crate::memory::{GlobalMemory, Overlay, PagedCopy};

/// The least work that repays starting a thread.
const STEPS_PER_THREAD: u64 = 1 << 13;
/// The same for copying memory.
const BYTES_PER_THREAD: usize = 1 << 20;
/// A guess of how often a kernel with a loop runs each instruction.
const ITERATIONS: u64 = 16;
/// How often the written allocations are guessed, before all are taken to be written.
const GUESSES: usize = 2;

/// Runs a grid to its end, and returns the steps that it took.
pub(crate) fn run(grid: &Grid<'_>, global: &mut GlobalState) -> Result<u64, Box<Fault>> {
    global.begin_launch(&grid.linked.limits_used);
    let threads = useful_threads(grid);
    if threads > 1
        && let Some(steps) = try_in_parallel(grid, global, threads)
    {
        return Ok(steps);
    }
    schedule::run(&mut Worker::new(grid, global))
}

fn useful_threads(grid: &Grid<'_>) -> u64 {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
    // A seed draws one order for the whole grid, and a cooperative grid's blocks wait for each other.
    if grid.settings.seed.is_some() || grid.launch.cooperative || grid.clusters() == 1 {
        return 1;
    }
    let code = &grid.program.functions[grid.launch.kernel.function()].code;
    let has_loop = (code.iter().enumerate())
        .any(|(pc, it)| matches!(it.action, Action::Branch(target) if target <= pc));
    let repeats = has_loop || !grid.linked.callees.is_empty();
    let warp_steps = code.len() as u64 * if repeats { ITERATIONS } else { 1 };
    let warps = grid.cluster_blocks as u64 * u64::from(grid.launch.block_threads().div_ceil(32));
    let steps = warps * warp_steps;
    let allowed = grid.settings.host_threads.unwrap_or_else(|| *CORES) as u64;
    (steps.saturating_mul(grid.clusters()) / STEPS_PER_THREAD)
        .min(grid.clusters())
        .min(allowed)
}

/// What the clusters of one thread did, or those of all threads.
#[derive(Default)]
struct Outcome {
    copies: Vec<PagedCopy>,
    /// The starts of the allocations that were read in place.
    read_in_place: Vec<u64>,
    steps: u64,
}

/// Changes nothing unless it succeeds.
fn try_in_parallel(grid: &Grid<'_>, global: &mut GlobalState, threads: u64) -> Option<u64> {
    let writable = grid.launch.loans.iter().filter(|view| view.writable);
    let mut written: HashSet<_> =
        (writable.filter_map(|view| global.memory.start_of(view.address))).collect();
    for guess in 0..=GUESSES {
        let attempt = Attempt::new(grid.clusters(), threads);
        let expected = (guess < GUESSES).then_some(&written);
        let mut outcome = Outcome::default();
        for part in on_threads(threads, || speculate(grid, global, &attempt, expected)) {
            outcome.copies.extend(part.copies);
            outcome.read_in_place.extend(part.read_in_place);
            outcome.steps += part.steps;
        }
        written.extend(outcome.copies.iter().map(|copy| copy.start));
        if outcome.read_in_place.iter().any(|it| written.contains(it)) {
            continue;
        }
        outcome.copies.sort_by_key(|copy| copy.start);
        let allocations = || outcome.copies.chunk_by(|a, b| a.start == b.start);
        if attempt.is_abandoned() || allocations().any(PagedCopy::conflict) {
            break;
        }
        allocations().for_each(|copies| commit(copies, &mut global.memory, threads));
        return Some(outcome.steps);
    }
    None
}

/// Writes back the copies of one allocation.
fn commit(copies: &[PagedCopy], memory: &mut GlobalMemory, threads: u64) {
    let bytes: usize = copies.iter().map(PagedCopy::copied_bytes).sum();
    let threads = threads.min((bytes / BYTES_PER_THREAD) as u64);
    let jobs = Mutex::new(PagedCopy::commit(copies, memory));
    let next = || jobs.lock().expect("taking a job cannot panic").next();
    on_threads(threads, || iter::from_fn(next).for_each(|job| job()));
}

/// Runs `work` on this many threads, of which the caller's is one.
fn on_threads<T: Send>(threads: u64, work: impl Fn() -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let name = thread::current().name().unwrap_or("emulator").to_owned();
        // If the host refuses a thread, the others take its share.
        let spawn = |_| {
            thread::Builder::new()
                .name(name.clone())
                .spawn_scoped(scope, &work)
                .ok()
        };
        let others: Vec<_> = (1..threads).filter_map(spawn).collect();
        let mut results = vec![work()];
        for other in others {
            results.push(other.join().unwrap_or_else(|it| panic::resume_unwind(it)));
        }
        results
    })
}

/// One thread's part of an attempt.
fn speculate(
    grid: &Grid<'_>,
    global: &GlobalState,
    attempt: &Attempt,
    expected: Option<&HashSet<u64>>,
) -> Outcome {
    let mut limits_only = GlobalState::new(0);
    limits_only.resources = global.resources.clone();
    let overlay = Overlay::new(&global.memory, expected);
    let mut worker = Worker::speculative(grid, &mut limits_only, Speculation { attempt, overlay });
    let steps = schedule::run(&mut worker);
    let mut overlay = (worker.speculation.take())
        .expect("it was given one")
        .overlay;
    if steps.is_err() || overlay.has_mispredicted {
        attempt.abandon();
    }
    Outcome {
        read_in_place: std::mem::take(&mut overlay.read_in_place),
        copies: overlay.into_copies().collect(),
        steps: steps.unwrap_or(0),
    }
}
