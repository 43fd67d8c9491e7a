//! Tells `volatile` data from `volatile` flags.
//!
//! The ISA lets `volatile` accesses race. A flag needs that, but data still needs a barrier or a fence
//! between warps. A flag is what a thread tests, so these are data:
//!
//! - Each read of shared memory, in a kernel that has no flag or atomic there.
//! - A constant that is stored to shared memory before any barrier, in a kernel that has a flag there.
//!   That sets one up, and no other flag can order it yet.
//! - A read of global memory that is not tested, if a flag or a ticket is there to publish it, or if
//!   the thread writes its location back.

use std::ops::Range;

use foldhash::HashSet;
use ptx_reader::ir::Ordering;

use super::dependence::Dependence;
use super::usage::{Gate, Mentions};
use crate::code::{Access, Action, Control, Function, Instruction, Preset};
use crate::lanes::Register;
use crate::memory::Space;

/// How many instructions after a read the write of its location is looked for.
const WRITE_BACK: usize = 16;

pub(super) fn mark_data(kernel: &mut Function, gates: &[(usize, Gate)], mentions: &Mentions) {
    let code = &kernel.code;
    let calls = |it: &Instruction| matches!(it.action, Action::Control(Control::Call(_)));
    // A callee may wait for a flag.
    if !code.iter().any(|it| volatile(it).is_some()) || code.iter().any(calls) {
        return;
    }
    let graph = Dependence::of(kernel, mentions);
    let tested = graph.sources_of(conditions(code, gates, &graph));
    let flags: Vec<_> = (code.iter().enumerate())
        .filter_map(|(at, it)| Some((at, strong_read(it)?)))
        .filter(|(_, read)| tested.has_any(&read.values))
        .collect();
    let has_shared_flag = flags.iter().any(|it| it.1.space != Some(Space::Global));
    let has_shared_atomic = code.iter().any(
        |it| matches!(&it.action, Action::Atomic(atomic) if atomic.access.space != Some(Space::Global)),
    );
    let flags: Vec<_> = flags.iter().map(|&(at, _)| at).collect();
    let polling = loops_around(code, &flags);
    let first_barrier = code.iter().position(synchronizes).unwrap_or(code.len());

    let is_constant = |&register: &Register| {
        let copied = graph.definition(register).map(|at| &code[at].action);
        let source = match copied {
            Some(&Action::Move { from, .. }) => from,
            _ => register,
        };
        matches!(graph.preset(source), Some(Preset::Constant(_)))
    };
    let is_data = |at: usize, access: &Access| match (&code[at].action, access.space) {
        (Action::Load(_), Some(Space::Shared)) => !has_shared_flag && !has_shared_atomic,
        (Action::Store(_), Some(Space::Shared)) => {
            has_shared_flag && at < first_barrier && access.values.iter().all(is_constant)
        }
        // A loop that polls may read data ahead of its flag, and then read it again.
        (Action::Load(_), Some(Space::Global)) => {
            !tested.has_any(&access.values)
                && !polling.iter().any(|it| it.contains(&at))
                && (!flags.is_empty() || is_written_back(access, &code[at + 1..]))
        }
        _ => false,
    };
    let data: Vec<_> = (0..code.len())
        .filter(|&at| volatile(&code[at]).is_some_and(|access| is_data(at, access)))
        .collect();
    for at in data {
        if let Action::Load(access) | Action::Store(access) = &mut kernel.code[at].action {
            access.semantics.is_data = true;
        }
    }
}

fn volatile(instruction: &Instruction) -> Option<&Access> {
    let (Action::Load(access) | Action::Store(access)) = &instruction.action else {
        return None;
    };
    (access.semantics.ordering == Ordering::Volatile).then_some(access)
}

fn strong_read(instruction: &Instruction) -> Option<&Access> {
    match &instruction.action {
        Action::Load(load) if load.semantics.scope.is_some() => Some(load),
        Action::Atomic(atomic) => Some(&atomic.access),
        _ => None,
    }
}

fn synchronizes(instruction: &Instruction) -> bool {
    use Action::{Asynchronous, Fence};
    strong_read(instruction).is_some()
        || matches!(
            instruction.action,
            Fence(_) | Asynchronous(_) | Action::Control(Control::Barrier(_))
        )
}

/// The registers that decide what a thread does, which value it selects, or whether it swaps.
fn conditions(code: &[Instruction], gates: &[(usize, Gate)], graph: &Dependence) -> Vec<Register> {
    let mut conditions = Vec::new();
    for Instruction { guard, action, .. } in code {
        conditions.extend(guard.map(|it| it.predicate));
        conditions.extend(match action {
            Action::Atomic(atomic) => atomic.expected,
            Action::BranchTable { index, .. } => Some(*index),
            Action::Control(Control::Barrier(barrier)) => barrier.reduction.map(|it| it.predicate),
            _ => None,
        });
    }
    let sources = |at: usize| match code[at].action {
        Action::Compute {
            sources: [a, b, c, _],
            ..
        } => Some([a, b, c]),
        _ => None,
    };
    let selects = gates
        .iter()
        .filter(|(_, gate)| matches!(gate, Gate::Select));
    let selects: Vec<_> = selects.filter_map(|&(at, _)| sources(at)).collect();
    // A choice between the two values that were compared is a minimum or a maximum, and tests no flag.
    let is_extremum = |&&[a, b, predicate]: &&[Register; 3]| {
        let compared = graph.definition(predicate).and_then(sources);
        compared.is_some_and(|[x, y, _]| [x, y] == [a, b] || [y, x] == [a, b])
    };
    let extrema: HashSet<_> = selects
        .iter()
        .filter(is_extremum)
        .map(|it| it[2].0)
        .collect();
    conditions.extend((selects.iter().map(|it| it[2])).filter(|it| !extrema.contains(&it.0)));
    conditions
}

/// The loops that hold any of some instructions, whose positions are sorted.
fn loops_around(code: &[Instruction], positions: &[usize]) -> Vec<Range<usize>> {
    let loops = code
        .iter()
        .enumerate()
        .filter_map(|(at, it)| match it.action {
            Action::Branch(start) if start <= at => Some(start..at),
            _ => None,
        });
    let holds_any = |body: &Range<usize>| {
        let first = positions.partition_point(|&at| at < body.start);
        positions.get(first).is_some_and(|at| body.contains(at))
    };
    loops.filter(holds_any).collect()
}

fn is_written_back(read: &Access, later: &[Instruction]) -> bool {
    later.iter().take(WRITE_BACK).any(|it| {
        matches!(&it.action, Action::Store(store) if (store.base, store.offset) == (read.base, read.offset))
    })
}
