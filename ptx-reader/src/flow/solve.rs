//! Spreads facts over a program until nothing changes.
//!
//! Ranks and types are settled first. They then decide which operand each use passes back to.
//! A value's facts only grow, a bounded number of times, so the cost is linear.

use super::Summary;
use super::element::element;
use super::facts::{Facts, Rank, types, uses};
use super::step::{NOTHING, Op, Program, Step, Value};

pub(super) struct Solution {
    pub(super) summary: Summary,
    /// Whether an address was the sum of two values that might each be the pointer.
    pub(super) met_ambiguous_sum: bool,
}

/// Solves a program whose parameters start with these facts.
pub(super) fn solve(program: &Program, params: &[Facts]) -> Solution {
    let (steps, values) = (&program.steps[..], program.values as usize);
    let mut solver = Solver {
        steps,
        facts: vec![Facts::NONE; values].into_boxed_slice(),
        last_mention: vec![0; values].into_boxed_slice(),
        earlier_mention: vec![0; steps.len() * 3 + 1].into_boxed_slice(),
        changed: Vec::new(),
        computed: 0,
        met_ambiguous_sum: false,
    };
    solver.facts[1..=params.len()].copy_from_slice(params);

    let mut index = 0;
    while index < steps.len() {
        solver.describe(steps[index]);
        solver.link(index);
        index += 1;
    }
    solver.settle(|solver, step, _| solver.describe(step));
    index = 0;
    while index < steps.len() {
        solver.find_uses(&steps[index]);
        index += 1;
    }
    solver.settle(|solver, step, changed| {
        if step.result == changed {
            solver.pass_uses_back(step);
        }
    });

    let mut returned = Facts::NONE;
    for &value in &program.returned {
        returned.rank = returned.rank.or(solver.facts[value as usize].rank);
        returned.types |= solver.facts[value as usize].types;
    }
    let params = solver.facts[1..=params.len()].to_vec();
    Solution {
        summary: Summary { params, returned },
        met_ambiguous_sum: solver.met_ambiguous_sum,
    }
}

struct Solver<'p> {
    steps: &'p [Step],
    facts: Box<[Facts]>,
    /// For each value, a linked list of the steps that pass its facts on. Step `n` owns the three
    /// nodes from `3 * n + 1`, and 0 ends a list.
    last_mention: Box<[u32]>,
    earlier_mention: Box<[u32]>,
    changed: Vec<Value>,
    /// The types of all the arithmetic in the body.
    computed: u8,
    met_ambiguous_sum: bool,
}

impl Solver<'_> {
    fn link(&mut self, index: usize) {
        let step = &self.steps[index];
        if let Op::Move | Op::Add | Op::Subtract | Op::Scale | Op::Blend | Op::Pack = step.op {
            let (values, mut slot) = ([step.result, step.left, step.right], 0);
            while slot < 3 {
                let (value, node) = (values[slot] as usize, 3 * index + slot + 1);
                self.earlier_mention[node] = self.last_mention[value];
                self.last_mention[value] = node as u32;
                slot += 1;
            }
        }
    }

    /// Revisits the steps that mention each changed value.
    fn settle(&mut self, visit: impl Fn(&mut Self, Step, Value)) {
        while let Some(value) = self.changed.pop() {
            let mut node = self.last_mention[value as usize] as usize;
            while node != 0 {
                visit(self, self.steps[(node - 1) / 3], value);
                node = self.earlier_mention[node] as usize;
            }
        }
    }

    /// Learns the ranks and types that a step shows.
    fn describe(&mut self, step: Step) {
        let (left, right) = (
            self.facts[step.left as usize],
            self.facts[step.right as usize],
        );
        let (rank, yields, takes) = match step.op {
            Op::Compute { yields, takes } => {
                self.computed |= yields | takes;
                (Rank::Number, yields, takes)
            }
            Op::Define(rank) => (rank, 0, 0),
            Op::Load(access) => (access.rank(), 0, 0),
            Op::Move => return self.describe_move(step, left, right),
            Op::Pack => {
                // The upper half of an `f64` is often compared as an `f32`, so that takes both.
                let half_types =
                    (left.types & right.types) | ((left.types | right.types) & !types::F32);
                return self.learn(step.result, Rank::Unknown, 0, half_types);
            }
            Op::Scale => (Rank::Number, types::INTEGER, types::INTEGER),
            Op::Subtract if right.rank.may_be_pointer() => {
                (Rank::Difference, types::INTEGER, types::INTEGER)
            }
            Op::Add | Op::Subtract => (
                left.rank.or(right.rank).or(Rank::Number),
                types::INTEGER,
                types::INTEGER,
            ),
            Op::Blend if left.rank.or(right.rank).may_be_pointer() => {
                (Rank::Unknown, types::BITS, types::BITS)
            }
            Op::Blend => (Rank::Number, types::BITS, types::BITS),
            Op::Label | Op::Jump | Op::Stop | Op::Use(_) | Op::Compare | Op::Store(_) => return,
        };
        self.learn(step.result, rank, yields, 0);
        if takes & !left.types != 0 {
            self.learn(step.left, Rank::Constant, takes, 0);
        }
        if takes & !right.types != 0 {
            self.learn(step.right, Rank::Constant, takes, 0);
        }
    }

    /// Types pass both ways through a move, but not through a constant: one zero serves all types.
    fn describe_move(&mut self, step: Step, left: Facts, right: Facts) {
        if !matches!(left.rank, Rank::Constant) {
            self.unify(step.result, step.left);
        }
        if !matches!(right.rank, Rank::Constant) {
            self.unify(step.result, step.right);
        }
    }

    fn unify(&mut self, result: Value, source: Value) {
        let (old, new) = (self.facts[source as usize], self.facts[result as usize]);
        self.learn(result, old.rank, old.types, old.half_types);
        if new.types & !old.types != 0 || new.half_types & !old.half_types != 0 {
            self.learn(source, Rank::Constant, new.types, new.half_types);
        }
    }

    fn learn(&mut self, value: Value, rank: Rank, types: u8, half_types: u8) {
        let facts = &mut self.facts[value as usize];
        let rises = rank as u8 > facts.rank as u8;
        if value != NOTHING
            && (rises || types & !facts.types != 0 || half_types & !facts.half_types != 0)
        {
            if rises {
                facts.rank = rank;
            }
            facts.types |= types;
            facts.half_types |= half_types;
            if self.last_mention[value as usize] != 0 {
                self.changed.push(value);
            }
        }
    }

    /// Learns the uses that a step itself makes.
    fn find_uses(&mut self, step: &Step) {
        match step.op {
            Op::Use(uses) => {
                self.used(step.left, uses);
                self.used(step.right, uses);
            }
            Op::Load(access) => {
                let element = element(access, self.facts[step.result as usize], self.computed);
                self.used(step.left, uses::ADDRESS | element);
            }
            Op::Store(access) => {
                let element = element(access, self.facts[step.right as usize], self.computed);
                self.used(step.left, uses::STORED_THROUGH | element);
                self.used(step.right, uses::ESCAPES);
            }
            Op::Compare => match (self.rank(step.left), self.rank(step.right)) {
                (Rank::Number, _) | (_, Rank::Number) => {
                    self.used(step.left, uses::COUNT);
                    self.used(step.right, uses::COUNT);
                }
                _ => {}
            },
            // A product with a literal proves nothing: `(p & 3) * 4` becomes `(p << 2) & 12`.
            Op::Scale if step.right != NOTHING => {
                self.used(step.left, uses::COUNT);
                self.used(step.right, uses::COUNT);
            }
            _ => {}
        }
    }

    /// Passes the uses of a step's result to its operands.
    fn pass_uses_back(&mut self, step: Step) {
        let all = self.facts[step.result as usize].uses;
        let (doubts, count) = (all & uses::DOUBTS, all & uses::COUNT);
        let offset = if all & uses::ADDRESS == 0 {
            doubts | count
        } else {
            uses::COUNT
        };
        let (left, right) = match (step.op, self.rank(step.left), self.rank(step.right)) {
            (Op::Move, ..) => (all, all),
            (Op::Scale, ..) => (doubts | count, doubts | count),
            (
                Op::Add | Op::Subtract,
                Rank::Constant | Rank::Number,
                Rank::Constant | Rank::Number,
            ) => (doubts | count, doubts | count),
            (Op::Add | Op::Subtract, _, Rank::Constant | Rank::Number)
            | (Op::Add, Rank::Address, Rank::Unknown) => (all, offset),
            (Op::Add, Rank::Constant | Rank::Number, _)
            | (Op::Add, Rank::Unknown, Rank::Address) => (offset, all),
            (Op::Add, Rank::Unknown, Rank::Unknown) => {
                self.met_ambiguous_sum |= all & uses::ADDRESS != 0;
                (doubts | count, doubts | count)
            }
            (Op::Add | Op::Subtract, ..) => {
                self.met_ambiguous_sum |= all & uses::ADDRESS != 0;
                (doubts, doubts)
            }
            _ => (doubts, doubts),
        };
        self.used(step.left, left);
        self.used(step.right, right);
    }

    fn used(&mut self, value: Value, uses: u16) {
        let facts = &mut self.facts[value as usize];
        if value != NOTHING && uses & !facts.uses != 0 {
            facts.uses |= uses;
            self.changed.push(value);
        }
    }

    fn rank(&self, value: Value) -> Rank {
        self.facts[value as usize].rank
    }
}
