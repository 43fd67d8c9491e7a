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
pub(super) fn solve(mut program: Program, params: &[Facts]) -> Solution {
    let nodes = &mut vec![Node::NONE; program.values as usize][..];
    for (node, facts) in nodes[1..].iter_mut().zip(params) {
        node.facts = *facts;
    }
    let Stated {
        flows,
        accesses,
        computed,
    } = state(&mut program.steps, nodes);
    let mut solver = Solver {
        nodes,
        flows,
        links: &mut vec![Links::NONE; flows.len()],
        changed: Vec::new(),
        met_ambiguous_sum: false,
    };
    solver.spread_kinds();
    for step in &accesses {
        solver.find_uses(step, computed);
    }
    solver.spread_uses();

    let mut returned = Facts::NONE;
    for &value in &program.returned {
        returned.kind |= solver.facts(value).kind;
    }
    let params = (1..)
        .zip(params)
        .map(|(value, _)| solver.facts(value))
        .collect();
    Solution {
        summary: Summary { params, returned },
        met_ambiguous_sum: solver.met_ambiguous_sum,
    }
}

/// What is left of a program once its steps have stated their facts.
struct Stated<'p> {
    flows: &'p [Step],
    /// The steps whose uses depend on ranks and types.
    accesses: Vec<Step>,
    /// The types of all the arithmetic in the body.
    computed: u8,
}

/// A value, with the last flows that write and read it.
#[derive(Clone, Copy)]
struct Node {
    facts: Facts,
    writer: i32,
    reader: i32,
}

/// The flows before one in the lists of its three values.
#[derive(Clone, Copy)]
struct Links {
    writer: i32,
    of_left: i32,
    of_right: i32,
}

/// Ends a list, and comes before every flow.
const END: i32 = -1;

impl Node {
    const NONE: Self = Self {
        facts: Facts::NONE,
        writer: END,
        reader: END,
    };
}

impl Links {
    const NONE: Self = Self {
        writer: END,
        of_left: END,
        of_right: END,
    };
}

/// Notes the facts that steps show whatever else is known, and gathers the flows at the front.
fn state<'p>(steps: &'p mut [Step], nodes: &mut [Node]) -> Stated<'p> {
    let (mut accesses, mut computed) = (Vec::with_capacity(steps.len() / 8), 0);
    let (mut index, mut flows) = (0, 0);
    while index < steps.len() {
        let step = steps[index];
        index += 1;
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
            Op::Add | Op::Subtract | Op::Scale | Op::Blend => {
                steps[flows] = step;
                flows += 1;
                let ty = if let Op::Blend = step.op {
                    types::BITS
                } else {
                    types::INTEGER
                };
                (ty, ty)
            }
            Op::Move | Op::Pack => {
                steps[flows] = step;
                flows += 1;
                continue;
            }
            Op::Define(rank) => {
                nodes[result].facts.kind |= rank;
                continue;
            }
            Op::Use(uses) => {
                nodes[left].facts.uses |= uses;
                nodes[right].facts.uses |= uses;
                continue;
            }
            Op::Load(access) => {
                nodes[result].facts.kind |= access.rank();
                accesses.push(step);
                continue;
            }
            Op::Store(_) | Op::Compare => {
                accesses.push(step);
                continue;
            }
            Op::Label | Op::Jump | Op::Stop => continue,
        };
        nodes[result].facts.kind |= NUMBER | yields as u16;
        nodes[left].facts.kind |= takes as u16;
        nodes[right].facts.kind |= takes as u16;
    }
    nodes[NOTHING as usize] = Node::NONE;
    Stated {
        flows: &steps[..flows],
        accesses,
        computed,
    }
}

struct Solver<'s> {
    nodes: &'s mut [Node],
    flows: &'s [Step],
    links: &'s mut [Links],
    /// The values that have changed since a flow that needs them was visited.
    changed: Vec<Value>,
    met_ambiguous_sum: bool,
}

impl Solver<'_> {
    /// Visits the flows in order, and again each that a later one has changed a value of.
    fn spread_kinds(&mut self) {
        let mut index = 0;
        while index < self.flows.len() {
            self.pass_kinds(self.flows[index]);
            self.link(index);
            index += 1;
        }
        while let Some(value) = self.changed.pop() {
            let Node {
                mut writer,
                mut reader,
                ..
            } = self.nodes[value as usize];
            while writer != END {
                self.pass_kinds(self.flows[writer as usize]);
                writer = self.links[writer as usize].writer;
            }
            while reader != END {
                let (flow, links) = (self.flows[reader as usize], self.links[reader as usize]);
                self.pass_kinds(flow);
                reader = if flow.left == value {
                    links.of_left
                } else {
                    links.of_right
                };
            }
        }
    }

    #[inline(always)]
    fn link(&mut self, index: usize) {
        let flow = self.flows[index];
        let (result, left, right) = (
            flow.result as usize,
            flow.left as usize,
            flow.right as usize,
        );
        // Both are read first, since the two operands may be one value.
        self.links[index] = Links {
            writer: self.nodes[result].writer,
            of_left: self.nodes[left].reader,
            of_right: self.nodes[right].reader,
        };
        self.nodes[result].writer = index as i32;
        self.nodes[left].reader = index as i32;
        self.nodes[right].reader = index as i32;
    }

    #[inline(always)]
    fn pass_kinds(&mut self, step: Step) {
        let (left, right) = (self.facts(step.left), self.facts(step.right));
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
    #[inline(always)]
    fn pass_through_move(&mut self, step: Step, left: Facts, right: Facts) {
        let left = if left.kind >= NUMBER { left.kind } else { 0 };
        let right = if right.kind >= NUMBER { right.kind } else { 0 };
        self.learn(step.result, left | right);
        let types = self.facts(step.result).kind & !rank::ALL;
        if types & !left != 0 && left != 0 {
            self.learn(step.left, types);
        }
        if types & !right != 0 && right != 0 {
            self.learn(step.right, types);
        }
    }

    #[inline(always)]
    fn learn(&mut self, value: Value, kind: u16) {
        let node = &mut self.nodes[value as usize];
        if kind & !node.facts.kind != 0 && value != NOTHING {
            node.facts.kind |= kind;
            if node.writer != END || node.reader != END {
                self.changed.push(value);
            }
        }
    }

    /// Learns the uses that an access or a comparison makes, in a body that has `computed` types.
    fn find_uses(&mut self, step: &Step, computed: u8) {
        let (left, right) = match step.op {
            Op::Load(access) => {
                let element = element(access, self.facts(step.result), computed);
                (uses::ADDRESS | element, 0)
            }
            Op::Store(access) => {
                let element = element(access, self.facts(step.right), computed);
                (uses::STORED_THROUGH | element, uses::ESCAPES)
            }
            _ if self.rank(step.left) == NUMBER || self.rank(step.right) == NUMBER => {
                (uses::COUNT, uses::COUNT)
            }
            _ => return,
        };
        self.nodes[step.left as usize].facts.uses |= left;
        self.nodes[step.right as usize].facts.uses |= right;
    }

    /// Visits the flows backwards, and again each whose result an earlier one has found a use of.
    fn spread_uses(&mut self) {
        let mut index = self.flows.len();
        while index > 0 {
            index -= 1;
            self.pass_uses_back(self.flows[index], index as i32);
        }
        while let Some(value) = self.changed.pop() {
            let mut writer = self.nodes[value as usize].writer;
            while writer != END {
                self.pass_uses_back(self.flows[writer as usize], 0);
                writer = self.links[writer as usize].writer;
            }
        }
    }

    /// Passes the uses of a step's result to its operands. Flows from `visited` on have been seen.
    #[inline(always)]
    fn pass_uses_back(&mut self, step: Step, visited: i32) {
        let all = if step.result == NOTHING {
            0
        } else {
            self.facts(step.result).uses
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
    #[inline(always)]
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
    fn used(&mut self, value: Value, uses: u16, visited: i32) {
        let node = &mut self.nodes[value as usize];
        if node.writer >= visited && uses & !node.facts.uses != 0 {
            self.changed.push(value);
        }
        node.facts.uses |= uses;
    }

    #[inline(always)]
    fn facts(&self, value: Value) -> Facts {
        self.nodes[value as usize].facts
    }

    #[inline(always)]
    fn rank(&self, value: Value) -> Rank {
        self.facts(value).rank()
    }
}
