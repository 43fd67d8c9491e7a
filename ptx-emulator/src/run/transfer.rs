//! The loops that move each lane's data between a [`Region`] and a register or a function.
//!
//! Each takes a batch of lanes whose first is valid, and stops before the first lane that is
//! misaligned or leaves the region. With the size known, a lane takes a few instructions. No
//! loop is inlined into the one over regions, which would have all 32 addresses spilled ahead of it.

use super::access::WarpAccess;
use super::region::Region;
use crate::alu::{Lanes, vectorized};
use crate::code::Access;
use crate::lanes::{self, Mask, Registers};

/// Moves one lane's data. It is given the lane and the bytes that its address points to.
pub(super) trait Transfer: FnMut(usize, &mut [u8]) {}
impl<F: FnMut(usize, &mut [u8])> Transfer for F {}

/// The lanes that a loop has served.
pub(super) struct Moved {
    pub(super) lanes: Mask,
    /// Those of them that changed memory.
    pub(super) changed: Mask,
}

impl Region<'_> {
    /// Loads each element of a vector, and extends it with zeros.
    #[inline(always)]
    pub(super) fn load(
        self,
        load: &Access,
        access: &WarpAccess,
        batch: Mask,
        registers: &mut Registers,
    ) -> Moved {
        let (start, mut lanes) = (self.start, self.whole_vectors(load, access, batch));
        let mut bytes = self.bytes.for_reading();
        for &to in &load.values {
            let to = &mut registers[to];
            lanes = match load.element.bytes {
                4 => load_element::<4>(start, bytes, access, lanes, to),
                8 => load_element::<8>(start, bytes, access, lanes, to),
                2 => load_element::<2>(start, bytes, access, lanes, to),
                _ => load_element::<1>(start, bytes, access, lanes, to),
            };
            bytes = &bytes[load.element.bytes..];
        }
        Moved { lanes, changed: 0 }
    }

    #[inline(always)]
    pub(super) fn store(
        self,
        store: &Access,
        access: &WarpAccess,
        batch: Mask,
        registers: &Registers,
    ) -> Moved {
        let (start, mut lanes) = (self.start, self.whole_vectors(store, access, batch));
        let (mut bytes, mut changed) = (self.bytes.for_writing(), 0);
        for &from in &store.values {
            let from = &registers[from];
            let moved = match store.element.bytes {
                4 => store_element::<4>(start, bytes, access, lanes, from),
                8 => store_element::<8>(start, bytes, access, lanes, from),
                2 => store_element::<2>(start, bytes, access, lanes, from),
                _ => store_element::<1>(start, bytes, access, lanes, from),
            };
            (lanes, changed) = (moved.lanes, changed | moved.changed);
            bytes = &mut bytes[store.element.bytes..];
        }
        Moved { lanes, changed }
    }

    /// Calls `transfer` on the `BYTES` that each lane accesses.
    #[inline(never)]
    pub(super) fn transfer<const BYTES: usize>(
        self,
        access: &WarpAccess,
        batch: Mask,
        transfer: &mut dyn Transfer,
    ) -> Moved {
        let units = Units::<BYTES>::new(self.start, access);
        if access.writes() {
            let (memory, _) = self.bytes.for_writing()[units.skipped..].as_chunks_mut();
            return units.write(memory, batch, |lane, unit| transfer(lane, unit));
        }
        let (memory, _) = self.bytes[units.skipped..].as_chunks();
        let lanes = units.read(memory, batch, |lane, mut unit| transfer(lane, &mut unit));
        Moved { lanes, changed: 0 }
    }

    /// A vector is moved one element at a time, so it is first checked as a whole.
    #[inline(always)]
    fn whole_vectors(&self, vector: &Access, access: &WarpAccess, batch: Mask) -> Mask {
        match vector.values.len() {
            1 => batch,
            _ => valid_lanes(self.start, self.bytes.len(), access, batch),
        }
    }
}

/// The lanes of `batch` up to the first that is misaligned, or leaves the `length` bytes at `start`.
#[inline(never)]
fn valid_lanes(start: u64, length: usize, access: &WarpAccess, batch: Mask) -> Mask {
    let last = (length - access.bytes) as u64;
    lanes::take_while(batch, |lane| {
        access.is_aligned(lane) && access.addresses[lane].wrapping_sub(start) <= last
    })
}

/// Loads from `bytes`, which has the address `start`.
#[inline(never)]
fn load_element<const BYTES: usize>(
    start: u64,
    bytes: &[u8],
    access: &WarpAccess,
    batch: Mask,
    to: &mut Lanes,
) -> Mask {
    let units = Units::<BYTES>::new(start, access);
    let (memory, _) = bytes[units.skipped..].as_chunks();
    if batch == Mask::MAX && (units.coalesce::<1>(memory, to) || units.coalesce::<16>(memory, to)) {
        return batch;
    }
    units.read(memory, batch, |lane, unit| {
        to[lane] = lanes::from_bytes(&unit)
    })
}

#[inline(never)]
fn store_element<const BYTES: usize>(
    start: u64,
    bytes: &mut [u8],
    access: &WarpAccess,
    batch: Mask,
    from: &Lanes,
) -> Moved {
    let units = Units::<BYTES>::new(start, access);
    let (memory, _) = bytes[units.skipped..].as_chunks_mut();
    units.write(memory, batch, |lane, unit| {
        unit.copy_from_slice(&from[lane].to_le_bytes()[..BYTES])
    })
}

/// Divides a region into aligned units of `BYTES`, and finds the unit of each lane of an access.
struct Units<'a, const BYTES: usize> {
    access: &'a WarpAccess,
    /// The address of the first unit, and how many bytes of the region lie before it.
    origin: u64,
    skipped: usize,
}

impl<'a, const BYTES: usize> Units<'a, BYTES> {
    #[inline(always)]
    fn new(start: u64, access: &'a WarpAccess) -> Self {
        let origin = start.next_multiple_of(BYTES as u64);
        Self {
            access,
            origin,
            skipped: (origin - start) as usize,
        }
    }

    #[inline(always)]
    fn index(&self, lane: usize) -> usize {
        let offset = self.access.addresses[lane].wrapping_sub(self.origin);
        // Rotating makes a misaligned offset huge, so that the bounds check catches that too.
        usize::try_from(offset.rotate_right(BYTES.ilog2())).unwrap_or(usize::MAX)
    }

    /// Loads for a whole warp if each half of it reads `COUNT` units in a row, and tells whether it
    /// does. Most loads read one or 16 so, since GPUs reward it. After any other, `to` holds anything.
    #[inline(always)]
    fn coalesce<const COUNT: usize>(&self, memory: &[[u8; BYTES]], to: &mut Lanes) -> bool {
        let addresses = &self.access.addresses;
        let offset = |lane: usize| (lane % COUNT * BYTES) as u64;
        // The last lane of a half rules out most other patterns.
        if addresses[15].wrapping_sub(addresses[0]) != offset(15) {
            return false;
        }
        let half = |lane| {
            let units = memory.get(self.index(lane)..)?.first_chunk::<COUNT>()?;
            Some((addresses[lane], units))
        };
        let (Some(low), Some(high)) = (half(0), half(16)) else {
            return false;
        };
        // Tested outside, or the optimiser would turn the loop into 32 comparisons.
        let errors = vectorized(
            #[inline(always)]
            move || {
                let mut errors = 0;
                for (start, (first, units)) in [(0, low), (16, high)] {
                    for lane in 0..16 {
                        errors |= addresses[start + lane].wrapping_sub(offset(lane)) ^ first;
                    }
                    let units = *units;
                    for lane in 0..16 {
                        to[start + lane] = lanes::from_bytes(&units[lane % COUNT]);
                    }
                }
                errors
            },
        );
        errors == 0
    }

    /// The index of the first unit, if a whole warp accesses 32 in a row.
    #[inline(always)]
    fn row(&self, batch: Mask) -> Option<usize> {
        (batch == Mask::MAX && self.access.has_stride(BYTES)).then(|| self.index(0))
    }

    #[inline(always)]
    fn read(
        &self,
        memory: &[[u8; BYTES]],
        batch: Mask,
        mut read: impl FnMut(usize, [u8; BYTES]),
    ) -> Mask {
        if let Some(first) = self.row(batch)
            && let Some(row) = memory[first..].first_chunk::<32>()
        {
            (0..32).for_each(|lane| read(lane, row[lane]));
            return batch;
        }
        lanes::take_while(
            batch,
            #[inline(always)]
            |lane| {
                let unit = memory.get(self.index(lane));
                unit.map(|&unit| read(lane, unit)).is_some()
            },
        )
    }

    #[inline(always)]
    fn write(
        &self,
        memory: &mut [[u8; BYTES]],
        batch: Mask,
        mut write: impl FnMut(usize, &mut [u8; BYTES]),
    ) -> Moved {
        if let Some(first) = self.row(batch)
            && let Some(row) = memory[first..].first_chunk_mut::<32>()
        {
            let mut after = *row;
            (0..32).for_each(|lane| write(lane, &mut after[lane]));
            let before = std::mem::replace(row, after);
            let changed = lanes::mask_of(|lane| before[lane] != after[lane]);
            return Moved {
                lanes: batch,
                changed,
            };
        }
        let mut changed = 0;
        let lanes = lanes::take_while(
            batch,
            #[inline(always)]
            |lane| {
                let Some(unit) = memory.get_mut(self.index(lane)) else {
                    return false;
                };
                let before = *unit;
                write(lane, unit);
                changed |= Mask::from(before != *unit) << lane;
                true
            },
        );
        Moved { lanes, changed }
    }
}
