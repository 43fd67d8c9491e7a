//! Gives each assignment to a register a value of its own.
//!
//! Compilers and people reuse registers. Without this, a store through one pointer would be
//! credited to every other that the same register ever held.

use super::step::{NOTHING, Op, Program, Step, Value};

/// How many steps may be added for each that there is. Past that, the cost would not be linear.
const MAX_GROWTH: usize = 32;
const END_OF_LIST: usize = usize::MAX;

/// Renames the registers that are assigned more than once, unless that takes too long.
pub(super) fn rename(mut program: Program) -> Option<Program> {
    let mut registers = vec![Register::UNASSIGNED; program.values as usize].into_boxed_slice();
    let steps = &mut program.steps[..];
    let mut index = 0;
    while index < steps.len() {
        registers[steps[index].result as usize].assignments += 1;
        index += 1;
    }
    registers[NOTHING as usize].assignments = 0;

    let mut renaming = Renaming {
        registers,
        blocks: vec![Block::new(NOTHING, false)],
        block: 0,
        chain_start: 0,
        events: Vec::new(),
        values: program.values,
    };
    index = 0;
    while index < steps.len() {
        renaming.step(&mut steps[index]);
        index += 1;
    }
    let limit = (steps.len() + 1024) * MAX_GROWTH;
    program.values = renaming.connect(&mut program.steps, limit)?;
    Some(program)
}

#[derive(Clone, Copy)]
struct Register {
    assignments: u32,
    /// The head of its list in [`Renaming::events`]; for a label, of the jumps to it.
    last_event: usize,
    /// What it held at that event, and in which block.
    value: Value,
    block: u32,
}

impl Register {
    const UNASSIGNED: Self = Self {
        assignments: 0,
        last_event: END_OF_LIST,
        value: NOTHING,
        block: 0,
    };
}

/// A stretch of steps that control enters only at its start and leaves only at its end.
#[derive(Clone, Copy)]
struct Block {
    label: Value,
    /// Whether control can come from the block before it.
    follows_on: bool,
    /// The register that is being connected, and what it holds at the block's start and end.
    register: usize,
    on_entry: Value,
    on_exit: Value,
}

impl Block {
    fn new(label: Value, follows_on: bool) -> Self {
        Self {
            label,
            follows_on,
            register: NOTHING as usize,
            on_entry: NOTHING,
            on_exit: NOTHING,
        }
    }

    fn select(&mut self, register: usize) -> &mut Self {
        if self.register != register {
            (self.register, self.on_entry, self.on_exit) = (register, NOTHING, NOTHING);
        }
        self
    }
}

/// Something that happens to a register or label in a block.
#[derive(Clone, Copy)]
struct Event {
    kind: EventKind,
    block: u32,
    previous: usize,
}

#[derive(Clone, Copy)]
enum EventKind {
    Assigned(Value),
    /// It is read, and holds whatever earlier blocks left in it: this value.
    Inherited(Value),
    JumpedTo,
}

struct Renaming {
    registers: Box<[Register]>,
    blocks: Vec<Block>,
    block: u32,
    /// From this block to the current one, each can only be reached from the one before.
    chain_start: u32,
    events: Vec<Event>,
    values: Value,
}

impl Renaming {
    fn step(&mut self, step: &mut Step) {
        match step.op {
            Op::Label => self.start_block(step.left, true),
            Op::Stop => self.start_block(NOTHING, false),
            Op::Jump => {
                self.record(step.left, EventKind::JumpedTo, self.block);
                self.start_block(NOTHING, true);
            }
            _ => {
                if self.registers[step.left as usize].assignments > 1 {
                    step.left = self.read(step.left);
                }
                if self.registers[step.right as usize].assignments > 1 {
                    step.right = self.read(step.right);
                }
                if self.registers[step.result as usize].assignments > 1 {
                    step.result = self.new_value(step.result, EventKind::Assigned, self.block);
                }
            }
        }
    }

    fn start_block(&mut self, label: Value, follows_on: bool) {
        self.blocks.push(Block::new(label, follows_on));
        self.block += 1;
        if label != NOTHING || !follows_on {
            self.chain_start = self.block;
        }
    }

    fn read(&mut self, register: Value) -> Value {
        let Register { value, block, .. } = self.registers[register as usize];
        if value != NOTHING && block >= self.chain_start {
            return value;
        }
        self.new_value(register, EventKind::Inherited, self.chain_start)
    }

    fn new_value(&mut self, register: Value, kind: fn(Value) -> EventKind, block: u32) -> Value {
        let value = self.values;
        self.values += 1;
        self.record(register, kind(value), block);
        self.registers[register as usize].value = value;
        self.registers[register as usize].block = block;
        value
    }

    fn record(&mut self, register: Value, kind: EventKind, block: u32) {
        let last_event = &mut self.registers[register as usize].last_event;
        self.events.push(Event {
            kind,
            block,
            previous: *last_event,
        });
        *last_event = self.events.len() - 1;
    }

    /// Adds a move into each inherited value from every assignment that reaches it, and returns the
    /// number of values.
    fn connect(mut self, steps: &mut Vec<Step>, limit: usize) -> Option<Value> {
        let (blocks, events) = (&mut self.blocks[..], &self.events[..]);
        let mut unconnected = Vec::new();
        let mut register = 0;
        while register + 1 < self.registers.len() {
            register += 1;
            if self.registers[register].assignments <= 1 {
                continue;
            }
            let mut next = self.registers[register].last_event;
            while next != END_OF_LIST {
                let event = events[next];
                let block = blocks[event.block as usize].select(register);
                match event.kind {
                    // The list runs backwards, so the first that it gives is the block's last.
                    EventKind::Assigned(value) if block.on_exit == NOTHING => block.on_exit = value,
                    EventKind::Inherited(value) => {
                        block.on_entry = value;
                        unconnected.push(event.block as usize);
                    }
                    _ => {}
                }
                next = event.previous;
            }

            while let Some(index) = unconnected.pop() {
                let block = blocks[index];
                let mut inherit_from = |earlier: usize| {
                    let source = blocks[earlier].select(register);
                    if source.on_exit == NOTHING && source.on_entry == NOTHING {
                        source.on_entry = self.values;
                        self.values += 1;
                        unconnected.push(earlier);
                    }
                    steps.push(Step {
                        op: Op::Move,
                        result: block.on_entry,
                        left: if source.on_exit == NOTHING {
                            source.on_entry
                        } else {
                            source.on_exit
                        },
                        right: NOTHING,
                    });
                };
                if block.follows_on {
                    inherit_from(index - 1);
                }
                let mut jump = self.registers[block.label as usize].last_event;
                while block.label != NOTHING && jump != END_OF_LIST {
                    inherit_from(events[jump].block as usize);
                    jump = events[jump].previous;
                }
                if steps.len() > limit {
                    return None;
                }
            }
        }
        Some(self.values)
    }
}
