//! Loads, stores and atomics.

use super::race::{Conflict, Touch};
use super::region::{Region, Request, Verb};
use super::warp::Executor;
use crate::FaultKind;
use crate::code::{Access, Atomic, Element, Update};
use crate::fault::{Finding, Index};
use crate::lanes::{self, Mask, Registers};
use crate::memory::Space;

impl Executor<'_, '_> {
    pub(super) fn load(
        &mut self,
        access: &Access,
        line: u32,
        active: Mask,
        registers: &mut Registers,
    ) -> Result<(), Box<Finding>> {
        let element = access.element;
        let read =
            |bytes: &[u8]| lanes::extend(lanes::from_bytes(bytes), bytes.len(), element.signed);
        let sweep = Sweep::new(access, Verb::Read, line, active, registers);
        // A size that the optimiser can see turns a copy into one instruction.
        match (&access.values[..], element.bytes) {
            (&[to], 4) => {
                let to = &mut registers[to];
                self.sweep(&sweep, 4, |lane, _, bytes| to[lane] = read(bytes))
            }
            (&[to], 8) => {
                let to = &mut registers[to];
                self.sweep(&sweep, 8, |lane, _, bytes| to[lane] = read(bytes))
            }
            (values, _) => self.sweep(&sweep, sweep.bytes, |lane, _, bytes| {
                for (&to, bytes) in values.iter().zip(bytes.chunks(element.bytes)) {
                    registers[to][lane] = read(bytes);
                }
            }),
        }
    }

    pub(super) fn store(
        &mut self,
        access: &Access,
        line: u32,
        active: Mask,
        registers: &Registers,
    ) -> Result<(), Box<Finding>> {
        let sweep = Sweep::new(access, Verb::Write, line, active, registers);
        match (&access.values[..], access.element.bytes) {
            (&[from], 4) => self.sweep(&sweep, 4, |lane, _, bytes| {
                write(bytes, registers[from][lane])
            }),
            (&[from], 8) => self.sweep(&sweep, 8, |lane, _, bytes| {
                write(bytes, registers[from][lane])
            }),
            (values, size) => self.sweep(&sweep, sweep.bytes, |lane, _, bytes| {
                for (&from, bytes) in values.iter().zip(bytes.chunks_mut(size)) {
                    write(bytes, registers[from][lane]);
                }
            }),
        }
    }

    pub(super) fn atomic(
        &mut self,
        atomic: &Atomic,
        line: u32,
        active: Mask,
        registers: &mut Registers,
    ) -> Result<(), Box<Finding>> {
        let size = atomic.access.element.bytes;
        let sweep = Sweep::new(&atomic.access, Verb::Update, line, active, registers);
        self.sweep(&sweep, sweep.bytes, |lane, space, bytes| {
            let mut before = [0; 8];
            let value = |register| lanes::extend(registers[register][lane], size, false);
            for ((bytes, &operand), old) in bytes
                .chunks_mut(size)
                .zip(&atomic.operands)
                .zip(&mut before)
            {
                let operand = value(operand);
                *old = lanes::from_bytes(bytes);
                let new = match &atomic.update {
                    Update::Exchange => operand,
                    &Update::ExchangeIfEqual(expected) if *old == value(expected) => operand,
                    Update::ExchangeIfEqual(_) => *old,
                    Update::Increment if *old >= operand => 0,
                    Update::Increment => *old + 1,
                    Update::Decrement if *old == 0 || *old > operand => operand,
                    Update::Decrement => *old - 1,
                    Update::Compute { global, shared } => {
                        let operation = if space == Space::Shared {
                            shared
                        } else {
                            global
                        };
                        operation.apply_one([*old, operand, 0, 0])
                    }
                };
                write(bytes, new);
            }
            for (&to, old) in atomic.access.values.iter().zip(before) {
                registers[to][lane] = old;
            }
        })
    }

    /// Reads a naturally aligned number on behalf of a lane.
    pub(super) fn read(
        &mut self,
        address: u64,
        bytes: usize,
        lane: usize,
        line: u32,
    ) -> Result<u64, Box<Finding>> {
        let sweep = Sweep {
            space: None,
            addresses: [address; 32],
            bytes,
            verb: Verb::Read,
            strong: false,
            line,
            active: 1 << lane,
        };
        let mut value = 0;
        self.sweep(&sweep, bytes, |_, _, bytes| {
            value = lanes::from_bytes(bytes)
        })?;
        Ok(value)
    }

    /// Checks each lane's access and hands `visit` its bytes. Neighbouring lanes mostly use one
    /// region, which is then looked up once.
    #[inline(always)]
    fn sweep(
        &mut self,
        sweep: &Sweep,
        bytes: usize,
        mut visit: impl FnMut(usize, Space, &mut [u8]),
    ) -> Result<(), Box<Finding>> {
        let request = |lane: usize| Request {
            space: sweep.space,
            address: sweep.addresses[lane],
            bytes,
            verb: sweep.verb,
            lane,
        };
        let first_thread = 32 * self.warp.index;
        let mut remaining = sweep.active;
        while remaining != 0 {
            let first = request(lanes::first(remaining));
            let signals = sweep.strong && self.block.races.is_some();
            if signals
                && let Some(races) = &mut self.block.races
                && sweep.verb != Verb::Write
            {
                races.acquire(first_thread + first.lane, first.address);
            }
            let Some(mut region) = self.region(first) else {
                return Err(self.refuse(first));
            };
            // Each lane has its own local memory, and each signal orders the next lane's access.
            let batch = if signals || region.space == Space::Local {
                1 << first.lane
            } else {
                remaining
            };
            let mut missed = 0;
            for lane in lanes::each(batch) {
                let Some(offset) = request(lane).offset_in(region.start, region.bytes.len()) else {
                    missed = Mask::MAX << lane;
                    break;
                };
                if region.races.is_none() {
                    visit(lane, region.space, &mut region.bytes[offset..][..bytes]);
                    continue;
                }
                let touch = Touch::new(first_thread + lane, sweep.line, sweep.strong);
                let visit = |bytes: &mut [u8]| visit(lane, Space::Shared, bytes);
                if let Err(conflict) = watch(
                    &mut region,
                    offset..offset + bytes,
                    sweep.verb,
                    touch,
                    visit,
                ) {
                    return Err(self.race(request(lane), conflict));
                }
            }
            remaining &= !batch | missed;
            if signals
                && let Some(races) = &mut self.block.races
                && sweep.verb != Verb::Read
            {
                races.release(first_thread + first.lane, first.address);
            }
        }
        Ok(())
    }

    #[cold]
    fn race(&mut self, request: Request, Conflict { earlier, wrote }: Conflict) -> Box<Finding> {
        let (_, place) = self.place(request);
        let place = format!(
            "{place}, with nothing to order it after the {} by thread {} at {}",
            if wrote { "write" } else { "read" },
            Index(self.grid.thread_index(earlier.thread.into())),
            self.grid.program.position(earlier.line),
        );
        request.finding(FaultKind::Race, &place)
    }
}

/// One instruction's accesses, over all lanes.
struct Sweep {
    space: Option<Space>,
    addresses: [u64; 32],
    bytes: usize,
    verb: Verb,
    strong: bool,
    line: u32,
    active: Mask,
}

impl Sweep {
    #[inline(always)]
    fn new(access: &Access, verb: Verb, line: u32, active: Mask, registers: &Registers) -> Self {
        let (keep, window) = access.space.unwrap_or(Space::Global).keep_and_window();
        let bases = &registers[access.base];
        Self {
            space: access.space,
            addresses: std::array::from_fn(|lane| {
                bases[lane].wrapping_add(access.offset) & keep | window
            }),
            bytes: access.element.bytes * access.values.len(),
            verb,
            strong: access.strong,
            line,
            active,
        }
    }
}

/// Lets `visit` access shared memory, and tells the race detector what it did.
#[inline(always)]
fn watch(
    region: &mut Region<'_>,
    range: std::ops::Range<usize>,
    verb: Verb,
    touch: Touch,
    visit: impl FnOnce(&mut [u8]),
) -> Result<(), Conflict> {
    let offset = region.shared_offset + range.start;
    let bytes = &mut region.bytes[range];
    let Some(races) = &mut region.races else {
        return Ok(());
    };
    if verb == Verb::Read {
        visit(bytes);
        return races.read(offset, bytes.len(), touch);
    }
    let before = &mut [0; Element::WIDEST_VECTOR][..bytes.len()];
    before.copy_from_slice(bytes);
    visit(bytes);
    if verb == Verb::Update {
        races.read(offset, bytes.len(), touch)?;
    }
    races.write(offset, before, bytes, touch)
}

#[inline(always)]
fn write(bytes: &mut [u8], value: u64) {
    bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
}
