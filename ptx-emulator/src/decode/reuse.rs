//! Lets short-lived registers share storage.
//!
//! Compilers give nearly every value a register of its own, and one takes 256 bytes a warp here.
//! With storage shared, a function's registers mostly fit in the host's L1 cache.

use crate::code::usage::Usage;
use crate::code::{Action, Control, Function, Instruction, StackAction};
use crate::lanes::Register;

/// A register's live range.
#[derive(Clone, Copy, Default)]
pub(super) struct LiveRange {
    /// The instruction that mentions it last.
    end: usize,
    /// The extended basic block that mentions it first, counted from 1.
    block: usize,
    /// Its first mention overwrites it and dominates the others, so it is dead outside the range.
    pub(super) is_short: bool,
}

pub(super) fn share_registers(function: &mut Function) {
    let ranges = live_ranges(function);
    let mut places: Vec<Option<Register>> = vec![None; function.registers];
    let (mut count, mut free, mut ended) = (0, Vec::new(), Vec::new());
    let mut place = |register: &mut Register, free: &mut Vec<Register>| {
        let index = register.0 as usize;
        *register = *places[index].get_or_insert_with(|| {
            free.pop_if(|_| ranges[index].is_short).unwrap_or_else(|| {
                count += 1;
                Register(count - 1)
            })
        });
    };
    for (at, instruction) in function.code.iter_mut().enumerate() {
        visit(instruction, &mut |register, _| {
            let range = ranges[register.0 as usize];
            place(register, &mut free);
            if range.is_short && range.end == at && !ended.contains(register) {
                ended.push(*register);
            }
        });
        free.append(&mut ended);
    }
    interface(function).for_each(|register| place(register, &mut free));
    function.registers = count as usize;
    let mut is_preset = vec![false; function.registers];
    function
        .presets
        .iter()
        .for_each(|(register, _)| is_preset[register.0 as usize] = true);
    let long_lived = places
        .iter()
        .zip(ranges)
        .filter_map(|(place, range)| place.filter(|_| !range.is_short));
    function.maybe_unwritten = long_lived.filter(|it| !is_preset[it.0 as usize]).collect();
}

pub(super) fn live_ranges(function: &mut Function) -> Vec<LiveRange> {
    let mut is_entry = vec![false; function.code.len()];
    is_entry[function.entry] = true;
    for target in function
        .code
        .iter_mut()
        .flat_map(|it| it.action.targets_mut())
    {
        is_entry[*target] = true;
    }
    let (mut ranges, mut block) = (vec![LiveRange::default(); function.registers], 1);
    for (at, instruction) in function.code.iter_mut().enumerate() {
        block += usize::from(is_entry[at]);
        visit(instruction, &mut |register, overwrites| {
            let range = &mut ranges[register.0 as usize];
            if range.block == 0 {
                (range.block, range.is_short) = (block, overwrites);
            }
            range.is_short &= range.block == block;
            range.end = at;
        });
    }
    interface(function).for_each(|register| ranges[register.0 as usize].is_short = false);
    ranges
}

/// The registers that are used from outside the function's code.
pub(super) fn interface(function: &mut Function) -> impl Iterator<Item = &mut Register> {
    let presets = function.presets.iter_mut().map(|(register, _)| register);
    presets
        .chain(&mut function.params)
        .chain(&mut function.returns)
        .chain(&mut function.frame_pointer)
}

/// Visits each register of an instruction, sources first, and tells whether it is sure to be
/// overwritten. Saying that it is not is always safe.
pub(super) fn visit(instruction: &mut Instruction, visit: &mut dyn FnMut(&mut Register, bool)) {
    let is_unconditional = instruction.guard.is_none();
    let mut read = |register: &mut Register| visit(register, false);
    instruction
        .guard
        .iter_mut()
        .for_each(|guard| read(&mut guard.predicate));
    let overwritten: &mut [Register] = match &mut instruction.action {
        Action::Compute {
            sources,
            to,
            second,
            ..
        } => {
            sources.iter_mut().chain(second).for_each(read);
            std::slice::from_mut(to)
        }
        Action::Move { from, to } => {
            read(from);
            std::slice::from_mut(to)
        }
        Action::Load(access) => {
            read(&mut access.base);
            access
                .usage
                .iter_mut()
                .flat_map(Usage::registers)
                .for_each(read);
            &mut access.values
        }
        Action::Store(access) => {
            read(&mut access.base);
            return access.values.iter_mut().for_each(read);
        }
        Action::Atomic(atomic) => {
            let others = atomic.expected.iter_mut().chain([&mut atomic.access.base]);
            atomic.operands.iter_mut().chain(others).for_each(read);
            &mut atomic.access.values
        }
        Action::Control(Control::Collective(collective)) => {
            let others = collective
                .predicate_to
                .iter_mut()
                .chain([&mut collective.members]);
            collective.sources.iter_mut().chain(others).for_each(read);
            std::slice::from_mut(&mut collective.to)
        }
        Action::Control(Control::Call(call)) => {
            let passed = call.arguments.iter_mut().chain(&mut call.results);
            return passed.chain([&mut call.callee]).for_each(read);
        }
        Action::Control(Control::Barrier(barrier)) => {
            let votes = barrier
                .reduction
                .iter_mut()
                .flat_map(|it| [&mut it.predicate, &mut it.to]);
            return votes
                .chain(&mut barrier.threads)
                .chain([&mut barrier.id])
                .for_each(read);
        }
        Action::Stack(StackAction::Allocate { bytes, to, .. }) => {
            return [bytes, to].into_iter().for_each(read);
        }
        Action::ActiveMask(register)
        | Action::Clock(register)
        | Action::BranchTable {
            index: register, ..
        }
        | Action::Stack(StackAction::Save(register) | StackAction::Restore(register)) => {
            return read(register);
        }
        Action::Matrix(matrix) => {
            return matrix
                .visit_registers(&mut |it, overwrites| visit(it, overwrites && is_unconditional));
        }
        Action::Texture(texture) => {
            texture.sources().for_each(read);
            &mut texture.results
        }
        Action::Asynchronous(work) => return work.registers().into_iter().for_each(read),
        Action::Tensor(tensor) => return tensor.visit_registers(&mut |it, _| read(it)),
        Action::Fence(_)
        | Action::ProxyFence
        | Action::Sleep
        | Action::Yield
        | Action::Trap
        | Action::Branch(_)
        | Action::Control(Control::Return | Control::Exit | Control::Converge) => return,
    };
    overwritten
        .iter_mut()
        .for_each(|register| visit(register, is_unconditional));
}
