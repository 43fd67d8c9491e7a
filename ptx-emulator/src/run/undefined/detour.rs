//! Branches that only choose between computations.
//!
//! `sinf`, a 64-bit division and many a `?:` compile to branches whose arms meet again with no effect
//! but on registers. Such a branch is a selection: if its condition is undefined, so are those registers.

use std::collections::VecDeque;

use foldhash::HashSet;

use super::report::Use;
use crate::code::{Access, Action, Call, Control, Function, Instruction, Preset, Program};
use crate::lanes::{self, Mask, Register, Registers};
use crate::memory::{Space, function_at};
use crate::run::executor::Executor;
use crate::run::warp::Path;
use crate::undefined::{Origin, Undefined};

/// The most instructions that the arms of a branch have, and that a warp runs in them.
const INSTRUCTIONS: usize = 512;

/// Lanes that are between such a branch and the instruction at which its arms meet.
pub(in crate::run) struct Detour {
    lanes: Mask,
    /// The depth in calls, and the instruction.
    end: (usize, usize),
    steps: usize,
    /// The branch's line, and where its condition came from.
    line: u32,
    origin: Origin,
}

impl Executor<'_, '_> {
    /// Follows the branch that a path is at, whose condition is undefined in some lanes, if it is a selection.
    pub(super) fn start_detour(
        &mut self,
        path: Path,
        unsure: &[(usize, Undefined)],
        registers: &mut Registers,
    ) -> bool {
        // After a report, no other matters.
        let Some((_, condition)) = unsure.first().filter(|_| self.cluster.undefined.is_none())
        else {
            return false;
        };
        let program = self.grid.program;
        let function = &program.functions[path.function];
        let Some((end, written)) = (Arms { program, function }).selection(path.pc) else {
            return false;
        };
        (written.into_iter()).for_each(|to| select(registers, to, unsure));
        self.warp.detours.push(Detour {
            lanes: unsure.iter().fold(0, |lanes, (lane, _)| lanes | 1 << lane),
            end: (path.depth, end),
            steps: 0,
            line: function.code[path.pc].line,
            origin: condition.origin,
        });
        true
    }

    /// Follows a load at an undefined address, if that is in a table of CUDA's math library. Its `sin`
    /// for doubles chooses coefficients so, which is a selection too.
    pub(super) fn looks_up(&self, load: &Access, lanes: Mask, registers: &mut Registers) -> bool {
        let unsure = Vec::from_iter(registers.undefined.in_lanes(load.base, lanes, u64::MAX));
        let is_in_table = |&(lane, _): &(usize, Undefined)| {
            let address = registers[load.base][lane].wrapping_add(load.offset);
            (self.grid.program.variables.iter()).any(|it| {
                address.wrapping_sub(it.address) < it.bytes as u64
                    && it.name.starts_with("__cudart_")
            })
        };
        if unsure.is_empty() || !unsure.iter().all(is_in_table) {
            return false;
        }
        for &to in &load.values {
            registers.undefined.define(to, lanes);
            select(registers, to, &unsure);
        }
        true
    }

    /// The lanes of a path whose next instruction is in an arm, and so needs no tracking.
    ///
    /// An arm that does access memory or loop could fault or hang, so its branch is reported after all.
    pub(super) fn lanes_on_detours(&mut self, path: Path, action: &Action) -> Mask {
        let (mut inside, mut stray) = (0, None);
        self.warp.detours.retain_mut(|detour| {
            let lanes = detour.lanes & path.lanes;
            detour.steps += usize::from(lanes != 0);
            if (path.depth, path.pc) == detour.end {
                detour.lanes &= !lanes;
            } else if detour.steps <= INSTRUCTIONS
                && !matches!(action, Action::Load(_) | Action::Store(_))
            {
                inside |= lanes;
            } else if lanes != 0 {
                stray = Some((detour.origin, lanes::first(lanes), detour.line));
                return false;
            }
            detour.lanes != 0
        });
        if let Some((origin, lane, line)) = stray {
            self.report_use(Use::Branch, origin, lane, line);
        }
        inside
    }
}

/// Makes a register undefined in the lanes where an undefined value has chosen it.
pub(super) fn select(registers: &mut Registers, to: Register, unsure: &[(usize, Undefined)]) {
    for &(lane, Undefined { origin, .. }) in unsure {
        let value = Undefined::computed(u64::MAX, origin);
        registers.undefined.set(to, lane, value);
    }
}

/// Looks at the arms of a function's branches.
#[derive(Clone, Copy)]
struct Arms<'a> {
    program: &'a Program,
    function: &'a Function,
}

impl Arms<'_> {
    /// Where the arms of a branch first meet, and the registers that they write, if they do nothing else.
    fn selection(self, branch: usize) -> Option<(usize, Vec<Register>)> {
        let code = &self.function.code;
        // They meet at some branch's target. Breadth first, the nearest comes first.
        let reached = std::iter::once(branch).chain(self.reachable(branch, None));
        let targets: HashSet<_> = reached.filter_map(|at| target(&code[at])).collect();
        let mut ends = self
            .reachable(branch, None)
            .filter(|at| targets.contains(at));
        let (end, arms) = ends.find_map(|end| {
            let mut arms = Vec::new();
            for at in self.reachable(branch, Some(end)) {
                if at == branch || self.results(at).is_none() {
                    return None;
                }
                arms.push(at);
            }
            (arms.len() < INSTRUCTIONS).then_some((end, arms))
        })?;
        let written = arms.iter().filter_map(|&at| self.results(at));
        (!changes_stack(code, &arms)).then(|| (end, written.flatten().collect()))
    }

    /// The instructions after a branch, breadth first. It stops before `end`, and after one with an effect.
    fn reachable(self, branch: usize, end: Option<usize>) -> impl Iterator<Item = usize> {
        let code = &self.function.code;
        let mut seen: HashSet<_> = end.into_iter().collect();
        let mut pending: VecDeque<_> = successors(code, branch).collect();
        let next = move || {
            let at = std::iter::from_fn(|| pending.pop_front()).find(|&at| seen.insert(at))?;
            if self.results(at).is_some() {
                pending.extend(successors(code, at));
            }
            Some(at)
        };
        std::iter::from_fn(next).take(INSTRUCTIONS)
    }

    /// The registers that an instruction writes, if an arm may have it.
    fn results(self, at: usize) -> Option<Vec<Register>> {
        match &self.function.code[at].action {
            Action::Control(Control::Call(call)) if self.only_computes(call) => {
                Some(call.results.clone())
            }
            action => results(action),
        }
    }

    /// Whether the callee could itself be an arm, as the helpers of `sin` and `pow` for doubles could.
    fn only_computes(self, call: &Call) -> bool {
        let callee = self
            .function
            .presets
            .iter()
            .find_map(|&preset| match preset {
                (register, Preset::Constant(address)) if register == call.callee => {
                    self.program.functions.get(function_at(address)?)
                }
                _ => None,
            });
        callee.is_some_and(|Function { code, builtin, .. }| {
            let computes = |it: &Instruction| {
                matches!(it.action, Action::Control(Control::Return))
                    || results(&it.action).is_some()
            };
            builtin.is_none()
                && code.len() < INSTRUCTIONS
                && code.iter().all(computes)
                && !changes_stack(code, &Vec::from_iter(0..code.len()))
        })
    }
}

/// Whether some arms store to the stack for later code. The slow path of `sinf` only keeps an array
/// of its own there, which it fills from a table in a loop.
fn changes_stack(code: &[Instruction], arms: &[usize]) -> bool {
    let stores = |&at: &usize| matches!(code[at].action, Action::Store(_));
    let reads_table = |at: usize| matches!(&code[at].action, Action::Load(load) if load.space == Some(Space::Global));
    let fills_array = |&end: &usize| {
        target(&code[end]).is_some_and(|start| {
            (start..end).all(|at| target(&code[at]).is_none())
                && (start..end).any(reads_table)
                && (start..end).any(|at| stores(&at))
        })
    };
    arms.iter().any(stores) && !arms.iter().any(fills_array)
}

fn successors(code: &[Instruction], at: usize) -> impl Iterator<Item = usize> + use<> {
    let target = target(&code[at]);
    let falls_through = target.is_none() || code[at].guard.is_some();
    target.into_iter().chain(falls_through.then_some(at + 1))
}

fn target(instruction: &Instruction) -> Option<usize> {
    match instruction.action {
        Action::Branch(target) => Some(target),
        _ => None,
    }
}

/// As [`Arms::results`], for anything but a call.
fn results(action: &Action) -> Option<Vec<Register>> {
    match action {
        Action::Compute { to, second, .. } => Some(second.iter().chain([to]).copied().collect()),
        Action::Move { to, .. } => Some(vec![*to]),
        Action::Load(load) if !load.semantics.is_strong() => Some(load.values.clone()),
        Action::Store(store) if store.space == Some(Space::Local) => Some(Vec::new()),
        Action::Branch(_) => Some(Vec::new()),
        _ => None,
    }
}
