//! Adds a move into each inherited value from every assignment that reaches it.

use super::control_flow::{ControlFlow, NO_BLOCK};
use super::{END_OF_LIST, Event};
use crate::flow::graph::Graph;
use crate::flow::step::{NOTHING, Op, Program, Step, Value};

/// How many blocks a register may be followed through for each instruction. Past that, the cost
/// would not be linear.
const MAX_CROSSINGS: usize = 32;

pub(super) struct Connecting<'c> {
    graph: &'c mut Graph,
    control: &'c ControlFlow,
    events: &'c [Event],
    /// The value of the first event.
    first_value: Value,
    /// That of the register which is being connected.
    last_event: u32,
    /// By block.
    holdings: Box<[Holding]>,
    /// The blocks whose value on entry has no moves yet.
    unconnected: Vec<u32>,
    crossings_left: usize,
}

/// What a register holds at the start and end of a block, as far as that is known.
#[derive(Clone, Copy)]
struct Holding {
    /// Tells which register this is about.
    last_event: u32,
    on_entry: Value,
    on_exit: Value,
    /// Whether it is assigned in the region that this block ends.
    changes_in_region: bool,
}

impl Holding {
    const STALE: Self = Self {
        last_event: END_OF_LIST,
        on_entry: NOTHING,
        on_exit: NOTHING,
        changes_in_region: false,
    };
}

impl<'c> Connecting<'c> {
    pub(super) fn new(
        program: &Program,
        graph: &'c mut Graph,
        control: &'c ControlFlow,
        events: &'c [Event],
    ) -> Self {
        Self {
            crossings_left: (program.instructions + 1024) * MAX_CROSSINGS,
            graph,
            control,
            events,
            first_value: program.values,
            last_event: END_OF_LIST,
            holdings: vec![Holding::STALE; control.blocks.len()].into(),
            unconnected: Vec::new(),
        }
    }

    /// Connects the register with this last event, unless too many blocks have been crossed.
    pub(super) fn connect(&mut self, last_event: u32) -> Option<()> {
        self.last_event = last_event;
        let mut next = last_event;
        while next != END_OF_LIST {
            let (event, value) = (self.events[next as usize], self.first_value + next);
            let holding = self.holding(event.block);
            if !event.is_assignment {
                holding.on_entry = value;
                self.unconnected.push(event.block);
            } else if holding.on_exit == NOTHING {
                // The list runs backwards, so the first that it gives is the block's last.
                holding.on_exit = value;
                self.mark_regions_around(event.block)?;
            }
            next = event.previous;
        }
        while let Some(block) = self.unconnected.pop() {
            self.inherit(block)?;
        }
        Some(())
    }

    fn mark_regions_around(&mut self, mut block: u32) -> Option<()> {
        loop {
            block = self.control.blocks[block as usize].enclosing;
            if block == NO_BLOCK || self.holding(block).changes_in_region {
                return Some(());
            }
            self.holding(block).changes_in_region = true;
            self.cross()?;
        }
    }

    /// Adds the moves into a block's value on entry, with two sources to each.
    fn inherit(&mut self, block: u32) -> Option<()> {
        let mut step = Step {
            op: Op::Move,
            result: self.holding(block).on_entry,
            left: NOTHING,
            right: NOTHING,
        };
        match self.same_as_after(block) {
            NO_BLOCK => self.control.each_predecessor(block, |from| {
                let value = self.value_on_exit(from)?;
                if step.right != NOTHING {
                    self.graph.flows.push(step);
                    (step.left, step.right) = (NOTHING, NOTHING);
                }
                if step.left == NOTHING {
                    step.left = value;
                } else if step.left != value {
                    step.right = value;
                }
                Some(())
            })?,
            earlier => step.left = self.value_on_exit(earlier)?,
        }
        self.graph.flows.push(step);
        Some(())
    }

    fn value_on_exit(&mut self, last: u32) -> Option<Value> {
        let mut block = last;
        let value = loop {
            self.cross()?;
            let Holding {
                on_entry, on_exit, ..
            } = *self.holding(block);
            match (on_exit, on_entry, self.same_as_after(block)) {
                (NOTHING, NOTHING, NO_BLOCK) => break self.new_value_on_entry(block),
                (NOTHING, NOTHING, earlier) => block = earlier,
                (NOTHING, value, _) | (value, ..) => break value,
            }
        };
        // The next search that comes this way ends here.
        let mut crossed = last;
        while crossed != block {
            self.holdings[crossed as usize].on_exit = value;
            crossed = self.control.blocks[crossed as usize].region_start;
        }
        Some(value)
    }

    fn new_value_on_entry(&mut self, block: u32) -> Value {
        let value = self.graph.new_value();
        self.holdings[block as usize].on_entry = value;
        self.unconnected.push(block);
        value
    }

    /// The block whose value on exit is this one's on entry, or [`NO_BLOCK`]. Its holding is current.
    #[inline(always)]
    fn same_as_after(&self, block: u32) -> u32 {
        if self.holdings[block as usize].changes_in_region {
            return NO_BLOCK;
        }
        self.control.blocks[block as usize].region_start
    }

    #[inline(always)]
    fn holding(&mut self, block: u32) -> &mut Holding {
        let holding = &mut self.holdings[block as usize];
        if holding.last_event != self.last_event {
            *holding = Holding {
                last_event: self.last_event,
                ..Holding::STALE
            };
        }
        holding
    }

    #[inline(always)]
    fn cross(&mut self) -> Option<()> {
        self.crossings_left = self.crossings_left.checked_sub(1)?;
        Some(())
    }
}
