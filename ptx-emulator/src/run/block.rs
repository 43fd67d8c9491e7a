//! A block: its warps take turns, and meet at barriers.

use super::Grid;
use super::barrier::Barriers;
use super::race::RaceDetector;
use super::warp::{Executor, Pause, Warp};
use crate::Fault;
use crate::memory::resize_poisoned;

/// How often its warps poll and then meet at a barrier before a block yields.
const POLLS_PER_TURN: u32 = 64;

pub(super) struct Block {
    state: BlockState,
    warps: Vec<Warp>,
    barriers: Barriers,
}

/// What a block's warps share.
pub(super) struct BlockState {
    pub(super) index: [u32; 3],
    pub(super) shared: Vec<u8>,
    pub(super) races: Option<RaceDetector>,
}

/// How a block's turn ended.
pub(super) enum Turn {
    Finished,
    /// It has looped for long; `polled` if it watched memory that another block could change.
    Yielded {
        polled: bool,
    },
}

impl Block {
    pub(super) fn new(grid: &Grid<'_>) -> Self {
        let threads = grid.launch.block_threads() as usize;
        let access_sizes = grid.launch.kernel.linked().shared_access_sizes;
        let races = (grid.settings.check_races && grid.shared_bytes > 0)
            .then(|| RaceDetector::new(threads, grid.shared_bytes, access_sizes));
        Self {
            state: BlockState {
                index: [0; 3],
                shared: Vec::new(),
                races,
            },
            warps: (0..threads.div_ceil(32))
                .map(|index| Warp::new(index, threads))
                .collect(),
            barriers: Barriers::default(),
        }
    }

    /// Puts every thread at the start of the kernel. A finished block can start again as another.
    pub(super) fn start(&mut self, index: [u32; 3], grid: &mut Grid<'_>) -> Result<(), Box<Fault>> {
        self.state.index = index;
        self.state.shared.clear();
        resize_poisoned(&mut self.state.shared, grid.shared_bytes);
        if let Some(races) = &mut self.state.races {
            races.order_all();
        }
        self.barriers.reset(self.warps.len());
        for warp in &mut self.warps {
            Executor {
                grid,
                block: &mut self.state,
                warp,
            }
            .start()?;
        }
        Ok(())
    }

    pub(super) fn run(&mut self, grid: &mut Grid<'_>) -> Result<Turn, Box<Fault>> {
        let mut polls = 0;
        loop {
            let (mut ran, mut yielded) = (false, false);
            for index in 0..self.warps.len() {
                let warp = &mut self.warps[index];
                if !warp.can_run() {
                    continue;
                }
                ran = true;
                let mut executor = Executor {
                    grid,
                    block: &mut self.state,
                    warp,
                };
                match executor.run()? {
                    Pause::Yielded => yielded = true,
                    Pause::AtBarrier => self.barriers.arrive(&mut executor)?,
                    Pause::Finished => self.barriers.leave(),
                }
                let warp = &mut self.warps[index];
                polls += u32::from(std::mem::take(&mut warp.polled) && warp.live != 0);
                self.barriers
                    .release(&mut self.warps, &mut self.state, grid.program);
            }
            if yielded || polls >= POLLS_PER_TURN {
                return Ok(Turn::Yielded { polled: polls > 0 });
            }
            if !ran {
                return match self.warps.iter_mut().find(|warp| warp.live != 0) {
                    None => Ok(Turn::Finished),
                    Some(warp) => {
                        let executor = Executor {
                            grid,
                            block: &mut self.state,
                            warp,
                        };
                        Err(self.barriers.deadlock(&executor))
                    }
                };
            }
        }
    }
}
