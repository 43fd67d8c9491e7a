//! Tracks undefined values bit by bit, as MemorySanitizer does. It changes no result.
//!
//! Registers and memory each have a shadow. Every write to memory first counts as defined, so what
//! is not followed here gives no report. While a warp's registers are all defined, an instruction
//! costs one test, and a load or store looks at a bit for each byte.
//!
//! - [`compute`] finds which bits of a result are undefined, and [`exchange`] does so across lanes.
//! - [`detour`] takes a branch that only chooses between computations for a selection.
//! - [`memory`] follows loads, stores, atomics and copies. [`padding`] and [`hole`] tell which stores
//!   may be of a struct's padding, by the code and by the memory that was read.
//! - [`matrix`] follows the instructions of tensor cores, and [`texture`] fetches.
//! - [`report`] describes a use.

mod compute;
mod detour;
mod exchange;
mod hole;
mod matrix;
mod memory;
mod padding;
mod report;
mod texture;

pub(super) use self::detour::Detour;
pub(super) use self::memory::Piece;
pub(super) use self::padding::Site;
pub(super) use self::report::Report;
use self::report::Use;
use super::executor::Executor;
use super::warp::Path;
use crate::code::{Action, Asynchronous, Control, Instruction, MbarrierOp, StackAction};
use crate::lanes::{self, Mask, Register, Registers};
use crate::undefined::Undefined;

impl Executor<'_, '_> {
    /// Checks an instruction's operands and sets the shadows of its results, before it runs.
    /// The path has the `active` lanes, and those that its guard turns off.
    #[inline(never)]
    pub(super) fn track(
        &mut self,
        code: &[Instruction],
        path: Path,
        active: Mask,
        registers: &mut Registers,
    ) {
        let instruction @ Instruction { line, action, .. } = &code[path.pc];
        let reached = path.lanes & !self.lanes_on_detours(path, action);
        let active = active & reached;
        let mut unsure = Vec::new();
        if let Some(guard) = instruction.guard {
            unsure.extend(registers.undefined.in_lanes(guard.predicate, reached, 1));
        }
        let results = match *action {
            Action::Compute { to, second, .. } => [Some(to), second],
            Action::Move { to, .. } => [Some(to), None],
            Action::Branch(_) if self.start_detour(path, &unsure, registers) => return,
            Action::Load(ref load)
                if unsure.is_empty() && self.looks_up(load, active, registers) =>
            {
                return;
            }
            _ => {
                if let Some(&(lane, guard)) = unsure.first() {
                    self.report_use(Use::Branch, guard.origin, lane, *line);
                }
                return self.track_operands(action, active, *line, registers);
            }
        };
        compute::track(action, active, registers);
        // A guard on a computation only selects between two values.
        for to in results.into_iter().flatten() {
            detour::select(registers, to, &unsure);
        }
    }

    /// Checks the operands that must be defined, and counts the results as defined.
    fn track_operands(
        &mut self,
        action: &Action,
        lanes: Mask,
        line: u32,
        registers: &mut Registers,
    ) {
        let mut require = |register, bits, usage| {
            let mut undefined = registers.undefined.in_lanes(register, lanes, bits);
            if let Some((lane, value)) = undefined.next() {
                self.report_use(usage, value.origin, lane, line);
            }
        };
        // The bits above a register's type mean nothing, and no type here has fewer than these.
        let word = u32::MAX.into();
        let mut address = |register| require(register, word, Use::Address);
        let results: &[Register] = match action {
            Action::Load(load) => {
                address(load.base);
                &load.values
            }
            Action::Store(store) => return address(store.base),
            Action::Atomic(atomic) => return address(atomic.access.base),
            Action::Asynchronous(work) => match &**work {
                Asynchronous::Copy(copy) => {
                    address(copy.to.base);
                    return require(copy.source_bytes, word, Use::Operand);
                }
                Asynchronous::Bulk(copy) => {
                    [copy.to.base, copy.from.base].into_iter().for_each(address);
                    return require(copy.bytes, word, Use::Operand);
                }
                Asynchronous::Store(store) => return address(store.to.base),
                Asynchronous::Mbarrier(pointer, op) => {
                    address(pointer.base);
                    match op {
                        MbarrierOp::Arrive(arrival) => &[arrival.state],
                        MbarrierOp::Wait { to, .. } => &[*to],
                        _ => &[],
                    }
                }
                _ => &[],
            },
            Action::Texture(texture) => return self.track_texture(texture, lanes, line, registers),
            Action::BranchTable { index, .. } => return require(*index, word, Use::Branch),
            Action::Control(Control::Call(call)) => return require(call.callee, word, Use::Branch),
            Action::Control(Control::Collective(collective)) => {
                return require(collective.members, word, Use::Operand);
            }
            Action::Control(Control::Barrier(barrier)) => {
                let Some(reduction) = barrier.reduction else {
                    return;
                };
                require(reduction.predicate, 1, Use::Operand);
                &[reduction.to]
            }
            &Action::Stack(StackAction::Allocate { bytes, to, .. }) => {
                require(bytes, word, Use::Operand);
                &[to]
            }
            Action::ActiveMask(to) | Action::Clock(to) | Action::Stack(StackAction::Save(to)) => {
                &[*to]
            }
            _ => &[],
        };
        for &result in results {
            registers.undefined.define(result, lanes);
        }
    }
}

/// The shadows of some registers of a call, to be given to [`pass`].
pub(super) fn passed(registers: &Registers, from: &[Register], lanes: Mask) -> Vec<Passed> {
    let undefined = from.iter().enumerate().flat_map(|(index, &register)| {
        let values = registers.undefined.in_lanes(register, lanes, u64::MAX);
        values.map(move |(lane, value)| (index, lane, value))
    });
    undefined.collect()
}

/// An undefined argument or result: its position, its lane and its shadow.
type Passed = (usize, usize, Undefined);

/// Sets the shadows of the registers that receive a call's arguments or results.
pub(super) fn pass(values: &[Passed], registers: &mut Registers, to: &[Register], lanes: Mask) {
    to.iter()
        .for_each(|&to| registers.undefined.define(to, lanes));
    for &(index, lane, value) in values {
        if let Some(&to) = to.get(index).filter(|_| lanes::contains(lanes, lane)) {
            registers.undefined.set(to, lane, value);
        }
    }
}
