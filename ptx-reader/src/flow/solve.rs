//! Spreads facts over a program until nothing changes.
//!
//! Most steps only state facts, and are seen once. The others are flows, which pass facts on: ranks
//! and types first, which then decide which operand each use passes back to. A value's facts only
//! grow, a bounded number of times, so the cost is linear.

use super::Summary;
use super::element::element;
use super::facts::rank::{self, ADDRESS, CONSTANT, DIFFERENCE, NUMBER, UNKNOWN};
use super::facts::{Facts, HALVES, Rank, types, uses};
use super::step::{NOTHING, Op, Program, Step, Value};

pub(super) struct Solution {
    pub(super) summary: Summary,
    /// Whether an address was the sum of two values that might each be the pointer.
    pub(super) met_ambiguous_sum: bool,
}

/// Solves a program whose parameters start with these facts.
pub(super) fn solve(program: &Program, params: &[Facts]) -> Solution {
    let mut facts = vec![Facts::NONE; program.values as usize];
    facts[1..=params.len()].copy_from_slice(params);
    let mut stated = state(&program.steps, &mut facts);
    let mut solver = Solver {
        lists: &mut vec![Lists::EMPTY; facts.len()],
        facts: &mut facts,
        flows: &mut stated.flows,
        changed: Vec::new(),
        met_ambiguous_sum: false,
    };
    solver.spread_kinds();
    for step in &stated.accesses {
        solver.find_uses(step, stated.computed);
    }
    solver.spread_uses();

    let met_ambiguous_sum = solver.met_ambiguous_sum;
    let mut returned = Facts::NONE;
    for &value in &program.returned {
        returned.kind |= facts[value as usize].kind;
    }
    let params = facts[1..=params.len()].to_vec();
    Solution {
        summary: Summary { params, returned },
        met_ambiguous_sum,
    }
}

/// What is left of a program once its steps have stated their facts.
struct Stated {
    /// They are numbered from 1, so the first is a filler.
    flows: Vec<Flow>,
    /// The steps whose uses depend on ranks and types.
    accesses: Vec<Step>,
    /// The types of all the arithmetic in the body.
    computed: u8,
}

/// A step that passes facts on, and the flows before it in the [`Lists`] of its three values.
struct Flow {
    step: Step,
    earlier_writer: u32,
    earlier_of_left: u32,
    earlier_of_right: u32,
}

impl Flow {
    #[inline(always)]
    fn of(step: Step) -> Self {
        Self {
            step,
            earlier_writer: 0,
            earlier_of_left: 0,
            earlier_of_right: 0,
        }
    }
}

/// The last flows that write and read a value. Each links to the one before it, and 0 ends a list.
#[derive(Clone, Copy)]
struct Lists {
    writer: u32,
    reader: u32,
}

impl Lists {
    const EMPTY: Self = Self {
        writer: 0,
        reader: 0,
    };
}

/// Notes the facts that steps show whatever else is known.
fn state(mut steps: &[Step], facts: &mut [Facts]) -> Stated {
    let (mut flows, mut accesses, mut computed) =
        (Vec::with_capacity(steps.len() / 2), Vec::new(), 0);
    flows.push(Flow::of(Step::STOP));
    while let [step, ref rest @ ..] = *steps {
        steps = rest;
        let (result, left, right) = (
            step.result as usize,
            step.left as usize,
            step.right as usize,
        );
        let (yields, takes) = match step.op {
            Op::Compute { yields, takes } => {
                computed |= yields | takes;
                (yields, takes)
            }
            Op::Add | Op::Subtract | Op::Scale => {
                flows.push(Flow::of(step));
                (types::INTEGER, types::INTEGER)
            }
            Op::Blend => {
                flows.push(Flow::of(step));
                (types::BITS, types::BITS)
            }
            Op::Move | Op::Pack => {
                flows.push(Flow::of(step));
                continue;
            }
            Op::Define(rank) => {
                facts[result].kind |= rank;
                continue;
            }
            Op::Use(uses) => {
                facts[left].uses |= uses;
                facts[right].uses |= uses;
                continue;
            }
            Op::Load(access) => {
                facts[result].kind |= access.rank();
                accesses.push(step);
                continue;
            }
            Op::Store(_) | Op::Compare => {
                accesses.push(step);
                continue;
            }
            Op::Label | Op::Jump | Op::Stop => continue,
        };
        facts[result].kind |= NUMBER | yields as u16;
        facts[left].kind |= takes as u16;
        facts[right].kind |= takes as u16;
    }
    facts[NOTHING as usize] = Facts::NONE;
    Stated {
        flows,
        accesses,
        computed,
    }
}

struct Solver<'s> {
    facts: &'s mut [Facts],
    flows: &'s mut [Flow],
    lists: &'s mut [Lists],
    /// The values that have changed since a flow that needs them was visited.
    changed: Vec<Value>,
    met_ambiguous_sum: bool,
}

impl Solver<'_> {
    /// Visits the flows in order, and again each that a later one has changed a value of.
    fn spread_kinds(&mut self) {
        let mut index = 1;
        while index < self.flows.len() {
            self.pass_kinds(self.flows[index].step);
            self.link(index);
            index += 1;
        }
        while let Some(value) = self.changed.pop() {
            let Lists {
                mut writer,
                mut reader,
            } = self.lists[value as usize];
            while writer != 0 {
                let flow = &self.flows[writer as usize];
                writer = flow.earlier_writer;
                self.pass_kinds(flow.step);
            }
            while reader != 0 {
                let flow = &self.flows[reader as usize];
                reader = if flow.step.left == value {
                    flow.earlier_of_left
                } else {
                    flow.earlier_of_right
                };
                self.pass_kinds(flow.step);
            }
        }
    }

    #[inline]
    fn link(&mut self, index: usize) {
        let flow = &mut self.flows[index];
        let (result, left, right) = (
            flow.step.result as usize,
            flow.step.left as usize,
            flow.step.right as usize,
        );
        // Both are read first, since the two operands may be one value.
        flow.earlier_of_left = self.lists[left].reader;
        flow.earlier_of_right = self.lists[right].reader;
        flow.earlier_writer = self.lists[result].writer;
        self.lists[left].reader = index as u32;
        self.lists[right].reader = index as u32;
        self.lists[result].writer = index as u32;
    }

    #[inline]
    fn pass_kinds(&mut self, step: Step) {
        let (left, right) = (
            self.facts[step.left as usize],
            self.facts[step.right as usize],
        );
        let kind = match step.op {
            Op::Move => return self.pass_through_move(step, left, right),
            Op::Pack => {
                // The upper half of an `f64` is often compared as an `f32`, so that takes both.
                let (left, right) = (left.types(), right.types());
                let halves = (left & right) | ((left | right) & !types::F32);
                UNKNOWN | (halves as u16) << HALVES
            }
            Op::Subtract if right.rank() >= UNKNOWN => DIFFERENCE,
            Op::Add | Op::Subtract => left.rank() | right.rank(),
            Op::Blend => (left.rank() | right.rank()) & UNKNOWN,
            _ => return,
        };
        self.learn(step.result, kind);
    }

    /// Types pass both ways through a move, but not through a constant: one zero serves all types.
    #[inline]
    fn pass_through_move(&mut self, step: Step, left: Facts, right: Facts) {
        let left = if left.kind >= NUMBER { left.kind } else { 0 };
        let right = if right.kind >= NUMBER { right.kind } else { 0 };
        self.learn(step.result, left | right);
        let types = self.facts[step.result as usize].kind & !rank::ALL;
        if types & !left != 0 && left != 0 {
            self.learn(step.left, types);
        }
        if types & !right != 0 && right != 0 {
            self.learn(step.right, types);
        }
    }

    #[inline(always)]
    fn learn(&mut self, value: Value, kind: u16) {
        let facts = &mut self.facts[value as usize];
        if kind & !facts.kind != 0 && value != NOTHING {
            facts.kind |= kind;
            let lists = self.lists[value as usize];
            if lists.writer | lists.reader != 0 {
                self.changed.push(value);
            }
        }
    }

    /// Learns the uses that an access or a comparison makes, in a body that has `computed` types.
    fn find_uses(&mut self, step: &Step, computed: u8) {
        let (left, right) = match step.op {
            Op::Load(access) => {
                let element = element(access, self.facts[step.result as usize], computed);
                (uses::ADDRESS | element, 0)
            }
            Op::Store(access) => {
                let element = element(access, self.facts[step.right as usize], computed);
                (uses::STORED_THROUGH | element, uses::ESCAPES)
            }
            _ if self.rank(step.left) == NUMBER || self.rank(step.right) == NUMBER => {
                (uses::COUNT, uses::COUNT)
            }
            _ => return,
        };
        self.facts[step.left as usize].uses |= left;
        self.facts[step.right as usize].uses |= right;
    }

    /// Visits the flows backwards, and again each whose result an earlier one has found a use of.
    fn spread_uses(&mut self) {
        let mut index = self.flows.len() - 1;
        while index > 0 {
            self.pass_uses_back(self.flows[index].step, index as u32);
            index -= 1;
        }
        while let Some(value) = self.changed.pop() {
            let mut writer = self.lists[value as usize].writer;
            while writer != 0 {
                let flow = &self.flows[writer as usize];
                writer = flow.earlier_writer;
                self.pass_uses_back(flow.step, 0);
            }
        }
    }

    /// Passes the uses of a step's result to its operands. Flows from `visited` on have been seen.
    #[inline]
    fn pass_uses_back(&mut self, step: Step, visited: u32) {
        let all = if step.result == NOTHING {
            0
        } else {
            self.facts[step.result as usize].uses
        };
        let (doubts, count) = (all & uses::DOUBTS, all & uses::COUNT);
        let (left, right) = match step.op {
            Op::Move => (all, all),
            Op::Add | Op::Subtract => self.uses_of_terms(step, all),
            // A product with a literal proves nothing: `(p & 3) * 4` becomes `(p << 2) & 12`.
            Op::Scale if step.right == NOTHING => (doubts | count, 0),
            Op::Scale => (doubts | uses::COUNT, doubts | uses::COUNT),
            _ => (doubts, doubts),
        };
        self.used(step.left, left, visited);
        self.used(step.right, right, visited);
    }

    /// The uses of the two terms of a sum or difference that has `all` these.
    #[inline]
    fn uses_of_terms(&mut self, step: Step, all: u16) -> (u16, u16) {
        let (doubts, count) = (all & uses::DOUBTS, all & uses::COUNT);
        let is_address = all & uses::ADDRESS != 0;
        let offset = if is_address {
            uses::COUNT
        } else {
            doubts | count
        };
        match (step.op, self.rank(step.left), self.rank(step.right)) {
            (_, CONSTANT | NUMBER, CONSTANT | NUMBER) => (doubts | count, doubts | count),
            (_, _, CONSTANT | NUMBER) | (Op::Add, ADDRESS, UNKNOWN) => (all, offset),
            (Op::Add, CONSTANT | NUMBER, _) | (Op::Add, UNKNOWN, ADDRESS) => (offset, all),
            (Op::Add, UNKNOWN, UNKNOWN) => {
                self.met_ambiguous_sum |= is_address;
                (doubts | count, doubts | count)
            }
            _ => {
                self.met_ambiguous_sum |= is_address;
                (doubts, doubts)
            }
        }
    }

    #[inline(always)]
    fn used(&mut self, value: Value, uses: u16, visited: u32) {
        let facts = &mut self.facts[value as usize];
        let is_news = uses & !facts.uses != 0;
        facts.uses |= uses;
        if is_news & (self.lists[value as usize].writer >= visited) {
            self.changed.push(value);
        }
    }

    #[inline(always)]
    fn rank(&self, value: Value) -> Rank {
        self.facts[value as usize].rank()
    }
}
