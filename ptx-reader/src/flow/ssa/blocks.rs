//! Where control can go in a body.
//!
//! A block is a stretch of steps that control enters only at its start and leaves only at its end.

use crate::flow::step::{NOTHING, Value};

pub(super) const NO_BLOCK: u32 = u32::MAX;

/// How many blocks the search for regions may look at for each that there is.
const REGION_EFFORT: usize = 8;

/// The blocks so far, as the steps of a body come.
pub(super) struct Blocks {
    /// For each, its label or [`NOTHING`], and whether control can come from the block before it.
    entrances: Vec<(Value, bool)>,
    /// The block that each leaves, and its label.
    jumps: Vec<(u32, Value)>,
    pub(super) current: u32,
    /// From this block to the current one, each can only be reached from the one before.
    pub(super) chain_start: u32,
    /// If the current block has no label and nothing happens in it, the next takes its place.
    is_needed: bool,
}

impl Blocks {
    pub(super) fn with_capacity(blocks: usize) -> Self {
        let mut entrances = Vec::with_capacity(blocks);
        entrances.push((NOTHING, false));
        Self {
            entrances,
            jumps: Vec::with_capacity(blocks),
            current: 0,
            chain_start: 0,
            is_needed: true,
        }
    }

    pub(super) fn label(&mut self, label: Value) {
        self.start(label, true);
    }

    pub(super) fn jump(&mut self, label: Value) {
        self.jumps.push((self.current, label));
        self.is_needed = true;
        self.start(NOTHING, true);
    }

    pub(super) fn stop(&mut self) {
        self.start(NOTHING, false);
    }

    /// Notes that something happens in a block.
    #[inline(always)]
    pub(super) fn keep(&mut self, block: u32) {
        self.is_needed |= block == self.current;
    }

    fn start(&mut self, label: Value, mut follows_on: bool) {
        if self.is_needed {
            self.current += 1;
        } else {
            follows_on &= matches!(self.entrances.pop(), Some((_, true)));
        }
        self.entrances.push((label, follows_on));
        self.is_needed = label != NOTHING;
        if label != NOTHING || !follows_on {
            self.chain_start = self.current;
        }
    }

    /// Joins the blocks of a body that has this many values.
    pub(super) fn finish(self, values: Value) -> ControlFlow {
        let mut last_jumps = vec![NO_BLOCK; values as usize].into_boxed_slice();
        let jumps = (0..).zip(self.jumps).map(|(index, (from, label))| Jump {
            from,
            previous: std::mem::replace(&mut last_jumps[label as usize], index),
        });
        let jumps = jumps.collect();
        last_jumps[NOTHING as usize] = NO_BLOCK;
        let blocks = self.entrances.iter().map(|&(label, follows_on)| Block {
            follows_on,
            last_jump: last_jumps[label as usize],
            region_start: NO_BLOCK,
            enclosing: NO_BLOCK,
        });
        let mut control = ControlFlow {
            blocks: blocks.collect(),
            jumps,
        };
        control.find_regions();
        control
    }
}

pub(super) struct ControlFlow {
    pub(super) blocks: Box<[Block]>,
    jumps: Box<[Jump]>,
}

#[derive(Clone, Copy)]
pub(super) struct Block {
    follows_on: bool,
    /// The head of the list of jumps to it.
    last_jump: u32,
    /// An earlier block from which every way to this one leads through none but the blocks between
    /// them. Those are a region, such as the arms of an `if`, and most registers cross it unchanged.
    pub(super) region_start: u32,
    /// The block that ends the innermost region around this one.
    pub(super) enclosing: u32,
}

struct Jump {
    from: u32,
    /// The jump to the same label before this one.
    previous: u32,
}

impl ControlFlow {
    /// Calls `visit` on each block that control can come to this one from, until it gives `None`.
    #[inline]
    pub(super) fn each_predecessor(
        &self,
        block: u32,
        mut visit: impl FnMut(u32) -> Option<()>,
    ) -> Option<()> {
        let Block {
            follows_on,
            mut last_jump,
            ..
        } = self.blocks[block as usize];
        if follows_on {
            visit(block - 1)?;
        }
        while last_jump != NO_BLOCK {
            let jump = &self.jumps[last_jump as usize];
            visit(jump.from)?;
            last_jump = jump.previous;
        }
        Some(())
    }

    /// Regions only save time, so the search ends where it would take too much.
    fn find_regions(&mut self) -> Option<()> {
        let mut effort_left = (self.blocks.len() + self.jumps.len()) * REGION_EFFORT;
        // The blocks in no region yet, each with the first and last that it can be reached from.
        let mut outermost = vec![(0, 0, 0)];
        for end in 1..self.blocks.len() as u32 {
            let (mut first, mut last) = (end, 0);
            self.each_predecessor(end, |from| {
                if from < first {
                    first = from
                }
                if from > last {
                    last = from
                }
                effort_left = effort_left.checked_sub(1)?;
                Some(())
            })?;
            let (mut start, mut latest, mut outside) = (first, last, &outermost[..]);
            while let [before @ .., (block, first, last)] = outside
                && *block > start
                && latest < end
            {
                if *first < start {
                    start = *first
                }
                if *last > latest {
                    latest = *last
                }
                outside = before;
                effort_left = effort_left.checked_sub(1)?;
            }
            if let [.., (start, _, _)] = *outside
                && first < end
                && latest < end
            {
                self.blocks[end as usize].region_start = start;
                while let Some((inner, ..)) = outermost.pop_if(|(block, ..)| *block > start) {
                    self.blocks[inner as usize].enclosing = end;
                }
                first = start;
            }
            outermost.push((end, first, last));
        }
        Some(())
    }
}
