//! Gives each assignment to a register a value of its own.
//!
//! Compilers and people reuse registers. Without this, a store through one pointer would be
//! credited to every other that the same register ever held.

use super::step::{NOTHING, Op, Program, Step, Value};

/// How many blocks a register may be followed through for each step. Past that, the cost would not
/// be linear.
const MAX_CROSSINGS: usize = 32;
const END_OF_LIST: u32 = u32::MAX;

/// Renames the registers that are assigned more than once, unless that takes too long.
pub(super) fn rename(mut program: Program) -> Option<Program> {
    let registers = &mut vec![Register::UNASSIGNED; program.values as usize][..];
    let mut steps = &program.steps[..];
    while let [step, rest @ ..] = steps {
        registers[step.result as usize].assignments += 1;
        steps = rest;
    }
    registers[NOTHING as usize].assignments = 0;

    let mut renaming = Renaming {
        registers,
        blocks: vec![Block::new(NOTHING, false)],
        block: 0,
        is_block_empty: true,
        chain_start: 0,
        events: Vec::new(),
        values: program.values,
    };
    let mut steps = &mut program.steps[..];
    while let [step, rest @ ..] = steps {
        renaming.step(step);
        steps = rest;
    }

    let mut connecting = Connecting {
        blocks: &mut renaming.blocks,
        registers: renaming.registers,
        events: &renaming.events,
        values: renaming.values,
        crossings_left: (program.steps.len() + 1024) * MAX_CROSSINGS,
        steps: &mut program.steps,
        unconnected: Vec::new(),
    };
    let mut register = 1;
    while register < program.values {
        if connecting.registers[register as usize].assignments > 1 {
            connecting.connect(register)?;
        }
        register += 1;
    }
    program.values = connecting.values;
    Some(program)
}

#[derive(Clone, Copy)]
struct Register {
    assignments: u32,
    /// The head of its list of [`Event`]s; for a label, of the jumps to it.
    last_event: u32,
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
    register: Value,
    on_entry: Value,
    on_exit: Value,
}

impl Block {
    fn new(label: Value, follows_on: bool) -> Self {
        Self {
            label,
            follows_on,
            register: NOTHING,
            on_entry: NOTHING,
            on_exit: NOTHING,
        }
    }

    /// Whether it can be reached from the block before it, and from no other.
    #[inline(always)]
    fn continues_chain(&self) -> bool {
        self.label == NOTHING && self.follows_on
    }

    #[inline(always)]
    fn select(&mut self, register: Value) -> &mut Self {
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
    previous: u32,
}

#[derive(Clone, Copy)]
enum EventKind {
    Assigned(Value),
    /// It is read, and holds whatever earlier blocks left in it: this value.
    Inherited(Value),
    JumpedTo,
}

/// Goes through the steps in order, so it knows a register's value only within a chain of blocks.
struct Renaming<'r> {
    registers: &'r mut [Register],
    blocks: Vec<Block>,
    block: u32,
    is_block_empty: bool,
    /// From this block to the current one, each can only be reached from the one before.
    chain_start: u32,
    events: Vec<Event>,
    values: Value,
}

impl Renaming<'_> {
    #[inline]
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
                    step.result =
                        self.new_value(step.result, EventKind::Assigned(self.values), self.block);
                }
            }
        }
    }

    fn start_block(&mut self, label: Value, mut follows_on: bool) {
        // A block with no label and no event need not be crossed, so the new one takes its place.
        let is_needless = |block: &mut Block| self.is_block_empty && block.label == NOTHING;
        match self.blocks.pop_if(is_needless) {
            Some(needless) => follows_on &= needless.follows_on,
            None => self.block += 1,
        }
        let block = Block::new(label, follows_on);
        if !block.continues_chain() {
            self.chain_start = self.block;
        }
        self.blocks.push(block);
        self.is_block_empty = true;
    }

    fn read(&mut self, register: Value) -> Value {
        let Register { value, block, .. } = self.registers[register as usize];
        if value != NOTHING && block >= self.chain_start {
            return value;
        }
        self.new_value(
            register,
            EventKind::Inherited(self.values),
            self.chain_start,
        )
    }

    /// Takes the next value, which `event` names.
    fn new_value(&mut self, register: Value, event: EventKind, block: u32) -> Value {
        self.record(register, event, block);
        let register = &mut self.registers[register as usize];
        (register.value, register.block) = (self.values, block);
        self.values += 1;
        register.value
    }

    fn record(&mut self, register: Value, kind: EventKind, block: u32) {
        let last_event = &mut self.registers[register as usize].last_event;
        let previous = *last_event;
        *last_event = self.events.len() as u32;
        self.events.push(Event {
            kind,
            block,
            previous,
        });
        self.is_block_empty &= block != self.block;
    }
}

/// Adds a move into each inherited value from every assignment that reaches it.
struct Connecting<'c> {
    blocks: &'c mut [Block],
    registers: &'c [Register],
    events: &'c [Event],
    steps: &'c mut Vec<Step>,
    values: Value,
    /// The blocks whose value on entry has no moves yet.
    unconnected: Vec<usize>,
    crossings_left: usize,
}

impl Connecting<'_> {
    #[inline(never)]
    fn connect(&mut self, register: Value) -> Option<()> {
        let mut next = self.registers[register as usize].last_event;
        while next != END_OF_LIST {
            let event = self.events[next as usize];
            let block = self.blocks[event.block as usize].select(register);
            match event.kind {
                // The list runs backwards, so the first that it gives is the block's last.
                EventKind::Assigned(value) if block.on_exit == NOTHING => block.on_exit = value,
                EventKind::Inherited(value) => {
                    block.on_entry = value;
                    self.unconnected.push(event.block as usize);
                }
                _ => {}
            }
            next = event.previous;
        }

        while let Some(index) = self.unconnected.pop() {
            let Block {
                label,
                follows_on,
                on_entry,
                ..
            } = self.blocks[index];
            let mut step = Step {
                op: Op::Move,
                result: on_entry,
                left: NOTHING,
                right: NOTHING,
            };
            if follows_on {
                step.left = self.value_on_exit(index - 1, register)?;
            }
            let mut jump = self.registers[label as usize].last_event;
            while label != NOTHING && jump != END_OF_LIST {
                let Event {
                    block, previous, ..
                } = self.events[jump as usize];
                let value = self.value_on_exit(block as usize, register)?;
                if step.right != NOTHING {
                    self.steps.push(step);
                    (step.left, step.right) = (NOTHING, NOTHING);
                }
                if step.left == NOTHING {
                    step.left = value;
                } else if step.left != value {
                    step.right = value;
                }
                jump = previous;
            }
            self.steps.push(step);
        }
        Some(())
    }

    /// What a register holds at the end of a block, unless too many blocks have been crossed.
    fn value_on_exit(&mut self, last: usize, register: Value) -> Option<Value> {
        let mut index = last;
        let value = loop {
            if self.crossings_left == 0 {
                return None;
            }
            self.crossings_left -= 1;
            let block = self.blocks[index].select(register);
            if block.on_exit != NOTHING {
                break block.on_exit;
            }
            if !block.continues_chain() {
                if block.on_entry == NOTHING {
                    block.on_entry = self.values;
                    self.values += 1;
                    self.unconnected.push(index);
                }
                break block.on_entry;
            }
            index -= 1;
        };
        while index <= last {
            self.blocks[index].on_exit = value;
            index += 1;
        }
        Some(value)
    }
}
