//! Copy propagation: a register that only ever holds a preset gives way to it.
//!
//! Compilers move each argument and special register into a register first, and `cvta.to.global`
//! moves it again. That is nearly half of a short kernel's instructions.

use super::reuse::{interface, live_ranges, visit};
use crate::code::{Action, Function};
use crate::lanes::Register;

pub(super) fn forward_presets(function: &mut Function) {
    let mut is_candidate = candidates(function);
    let mut presets = vec![None; function.registers];
    for &(register, _) in &function.presets {
        presets[register.0 as usize] = Some(register);
    }
    let mut positions = Vec::new();
    for mut instruction in std::mem::take(&mut function.code) {
        positions.push(function.code.len());
        visit_reads(&mut instruction.action, |register| {
            // A read that comes before the move may see it in a loop, so that move must stay.
            is_candidate[register.0 as usize] = false;
            *register = presets[register.0 as usize].unwrap_or(*register);
        });
        match instruction.action {
            Action::Move { from, to }
                if is_candidate[to.0 as usize] && presets[from.0 as usize].is_some() =>
            {
                presets[to.0 as usize] = Some(from);
            }
            _ => function.code.push(instruction),
        }
    }
    function.entry = positions[function.entry];
    for target in function
        .code
        .iter_mut()
        .flat_map(|it| it.action.targets_mut())
    {
        *target = positions[*target];
    }
}

/// For each register, whether one move is sure to set it, and all else that mentions it can be replaced.
fn candidates(function: &mut Function) -> Vec<bool> {
    let ranges = live_ranges(function);
    let mut is_set = vec![false; function.registers];
    let mut irreplaceable = vec![0; function.registers];
    interface(function).for_each(|register| irreplaceable[register.0 as usize] += 1);
    let mut has_branched = false;
    for instruction in &mut function.code {
        visit(instruction, &mut |register, _| {
            irreplaceable[register.0 as usize] += 1
        });
        visit_reads(&mut instruction.action, |register| {
            irreplaceable[register.0 as usize] -= 1
        });
        has_branched |= !instruction.action.targets_mut().is_empty();
        if let (
            None,
            &Action::Move {
                to: Register(to), ..
            },
        ) = (instruction.guard, &instruction.action)
        {
            is_set[to as usize] = !has_branched || ranges[to as usize].is_short;
        }
    }
    (is_set.into_iter().zip(irreplaceable))
        .map(|(is_set, count)| is_set && count == 1)
        .collect()
}

/// Visits the sources of the commonest instructions.
fn visit_reads(action: &mut Action, mut visit: impl FnMut(&mut Register)) {
    match action {
        Action::Compute { sources, .. } => sources.iter_mut().for_each(visit),
        Action::Move { from, .. } => visit(from),
        Action::Load(load) => visit(&mut load.base),
        Action::Store(store) => store
            .values
            .iter_mut()
            .chain([&mut store.base])
            .for_each(visit),
        _ => {}
    }
}
