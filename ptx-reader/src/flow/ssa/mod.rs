//! Gives each assignment to a register a value of its own.
//!
//! Compilers and people reuse registers. Without this, a store through one pointer would be
//! credited to every other that the same register ever held.

mod blocks;
mod connect;
mod control_flow;

use self::blocks::Blocks;
use self::connect::Connecting;
use super::graph::Graph;
use super::step::{NOTHING, Op, Program, Step, Value};

const END_OF_LIST: u32 = u32::MAX;

/// The graph of a program, with new values for the registers that are assigned more than once;
/// unless that takes too long.
pub(super) fn graph_of(program: &Program) -> Option<Graph> {
    let is_reassigned = &mut vec![false; program.values as usize][..];
    let is_assigned = &mut vec![false; program.values as usize][..];
    let mut steps = &program.steps[..];
    while let [step, rest @ ..] = steps {
        is_reassigned[step.result as usize] = is_assigned[step.result as usize];
        is_assigned[step.result as usize] = true;
        steps = rest;
    }
    is_reassigned[NOTHING as usize] = false;

    let mut renaming = Renaming {
        last_events: &mut vec![END_OF_LIST; is_reassigned.len()],
        is_reassigned,
        reassigned: Vec::with_capacity(program.steps.len() / 8),
        blocks: Blocks::with_capacity(program.steps.len() / 8),
        events: Vec::with_capacity(program.steps.len() / 4),
        first_value: program.values,
        graph: Graph::for_program(program),
    };
    steps = &program.steps;
    while let [step, rest @ ..] = steps {
        renaming.step(*step);
        steps = rest;
    }

    let Renaming {
        mut graph, events, ..
    } = renaming;
    if !renaming.reassigned.is_empty() {
        let control = renaming.blocks.finish(program.values);
        let mut connecting = Connecting::new(program, &mut graph, &control, &events);
        for register in renaming.reassigned {
            connecting.connect(renaming.last_events[register as usize])?;
        }
    }
    Some(graph)
}

/// A register comes to hold a new value. Values and events are numbered in step.
#[derive(Clone, Copy)]
struct Event {
    /// If not, the register is read, and holds whatever earlier blocks left in it.
    is_assignment: bool,
    block: u32,
    /// The register's event before this one.
    previous: u32,
}

/// Goes through the steps in order, so it knows a register's value only within a chain of blocks.
struct Renaming<'r> {
    is_reassigned: &'r [bool],
    reassigned: Vec<Value>,
    /// By register.
    last_events: &'r mut [u32],
    events: Vec<Event>,
    /// The value of the first event.
    first_value: Value,
    blocks: Blocks,
    graph: Graph,
}

impl Renaming<'_> {
    #[inline]
    fn step(&mut self, mut step: Step) {
        match step.op {
            Op::Label => self.blocks.label(step.left),
            Op::Jump => self.blocks.jump(step.left),
            Op::Stop => self.blocks.stop(),
            _ => {
                if self.is_reassigned[step.left as usize] {
                    step.left = self.read(step.left);
                }
                if self.is_reassigned[step.right as usize] {
                    step.right = self.read(step.right);
                }
                if self.is_reassigned[step.result as usize] {
                    step.result = self.record(step.result, true, self.blocks.current);
                }
                self.graph.add(step);
            }
        }
    }

    fn read(&mut self, register: Value) -> Value {
        let (event, chain_start) = (self.last_events[register as usize], self.blocks.chain_start);
        if event != END_OF_LIST && self.events[event as usize].block >= chain_start {
            return self.first_value + event;
        }
        self.record(register, false, chain_start)
    }

    fn record(&mut self, register: Value, is_assignment: bool, block: u32) -> Value {
        let (event, previous) = (
            self.events.len() as u32,
            self.last_events[register as usize],
        );
        if previous == END_OF_LIST {
            self.reassigned.push(register);
        }
        self.last_events[register as usize] = event;
        self.events.push(Event {
            is_assignment,
            block,
            previous,
        });
        self.blocks.keep(block);
        self.graph.new_value()
    }
}
