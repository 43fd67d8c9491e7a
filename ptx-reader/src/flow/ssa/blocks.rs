//! Cuts a body into blocks.
//!
//! A block is a stretch of steps that control enters only at its start and leaves only at its end.

use super::control_flow::ControlFlow;
use crate::flow::step::{NOTHING, Value};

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
        ControlFlow::new(&self.entrances, &self.jumps, values)
    }
}
