//! Sets of a warp's lanes, and the registers that they work on.

use std::ops::{Deref, DerefMut, Index, IndexMut};

use crate::alu::{Lanes, vectorized};
use crate::undefined::Undefined;

/// A set of lanes, one bit each.
pub(crate) type Mask = u32;

/// The lanes of `mask`, lowest first.
#[inline(always)]
pub(crate) fn each(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| first(mask));
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The lowest lane of a mask that is not empty.
#[inline(always)]
pub(crate) fn first(mask: Mask) -> usize {
    // The remainder tells the optimiser that the lane indexes a register.
    mask.trailing_zeros() as usize % 32
}

pub(crate) fn contains(mask: Mask, lane: usize) -> bool {
    mask >> lane & 1 == 1
}

/// The lanes of `mask` that pass `test`.
#[inline]
pub(crate) fn filter(mask: Mask, mut test: impl FnMut(usize) -> bool) -> Mask {
    each(mask).fold(0, |kept, lane| kept | Mask::from(test(lane)) << lane)
}

/// The lowest lanes of `mask` that pass `test`, up to the first that fails.
#[inline(always)]
pub(crate) fn take_while(mask: Mask, mut test: impl FnMut(usize) -> bool) -> Mask {
    // Plain loops, since `find` is not always inlined. A whole warp needs no search for the next lane.
    if mask == Mask::MAX {
        // The optimiser unrolls a loop of eight, but not one of 32.
        for octet in 0..4 {
            for lane in 8 * octet..8 * octet + 8 {
                if !test(lane) {
                    return !(Mask::MAX << lane);
                }
            }
        }
    } else {
        for lane in each(mask) {
            if !test(lane) {
                return mask & !(Mask::MAX << lane);
            }
        }
    }
    mask
}

/// The lanes that pass `test`, which is asked of all 32 so that it can run in vector registers.
#[inline(always)]
pub(crate) fn mask_of(test: impl Fn(usize) -> bool) -> Mask {
    let mut mask = 0;
    for lane in 0..32 {
        mask |= Mask::from(test(lane)) << lane;
    }
    mask
}

/// The lanes in which a predicate is true.
#[inline]
pub(crate) fn true_lanes(predicate: &Lanes) -> Mask {
    vectorized(
        #[inline(always)]
        || mask_of(|lane| predicate[lane] & 1 == 1),
    )
}

/// The lanes whose value plus `step` is that of the next lane.
#[inline]
pub(crate) fn followed<T: Copy + Into<u64>>(values: &[T; 32], step: u64) -> Mask {
    let is_followed = |lane: usize| {
        lane < 31 && values[lane].into().wrapping_add(step) == values[lane + 1].into()
    };
    vectorized(
        #[inline(always)]
        || mask_of(is_followed),
    )
}

/// The low `bytes` bytes of `value`, widened to 64 bits.
#[inline(always)]
pub(crate) fn extend(value: u64, bytes: usize, signed: bool) -> u64 {
    let unused = 64 - 8 * bytes;
    if signed {
        ((value << unused).cast_signed() >> unused).cast_unsigned()
    } else {
        value << unused >> unused
    }
}

/// Reads a little-endian number of at most eight bytes.
#[inline(always)]
pub(crate) fn from_bytes(bytes: &[u8]) -> u64 {
    // A copy whose length is not a constant is a call.
    match *bytes {
        [a] => a.into(),
        [a, b] => u16::from_le_bytes([a, b]).into(),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => {
            let mut word = [0; 8];
            word[..bytes.len()].copy_from_slice(bytes);
            u64::from_le_bytes(word)
        }
    }
}

/// A register's index in its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Register(pub(crate) u32);

/// A register that starts at a cache line, so that no vector load or store straddles two.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Aligned(pub(crate) Lanes);

impl Deref for Aligned {
    type Target = Lanes;

    #[inline(always)]
    fn deref(&self) -> &Lanes {
        &self.0
    }
}

impl DerefMut for Aligned {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Lanes {
        &mut self.0
    }
}

/// One warp's registers for one function.
#[derive(Default)]
pub(crate) struct Registers {
    pub(crate) values: Vec<Aligned>,
    pub(crate) undefined: RegisterShadow,
}

impl Registers {
    /// Writes the lanes of `mask` and leaves the others.
    #[inline(always)]
    pub(crate) fn merge(&mut self, register: Register, mask: Mask, values: &Lanes) {
        let lanes = &mut self[register];
        if mask == Mask::MAX {
            *lanes = *values;
        } else {
            each(mask).for_each(|lane| lanes[lane] = values[lane]);
        }
    }

    /// Copies the lanes of `mask`.
    #[inline(always)]
    pub(crate) fn copy(&mut self, from: Register, to: Register, mask: Mask) {
        match self
            .values
            .get_disjoint_mut([from.0 as usize, to.0 as usize])
        {
            Ok([from, to]) if mask == Mask::MAX => *to = *from,
            _ => each(mask).for_each(|lane| self[to][lane] = self[from][lane]),
        }
    }
}

impl Index<Register> for Registers {
    type Output = Lanes;

    #[inline(always)]
    fn index(&self, register: Register) -> &Lanes {
        &self.values[register.0 as usize]
    }
}

impl IndexMut<Register> for Registers {
    #[inline(always)]
    fn index_mut(&mut self, register: Register) -> &mut Lanes {
        &mut self.values[register.0 as usize]
    }
}

impl Register {
    /// The register that lies `distance` after this one.
    pub(crate) fn plus(self, distance: usize) -> Self {
        Self(self.0 + distance as u32)
    }

    /// `count` registers, from this one on.
    pub(crate) fn sequence(self, count: usize) -> Vec<Self> {
        (0..count).map(|distance| self.plus(distance)).collect()
    }
}

/// Which bits of a warp's registers are undefined.
#[derive(Default)]
pub(crate) struct RegisterShadow {
    /// For each register, the lanes that have any. The registers past its end have none.
    lanes: Vec<Mask>,
    /// What those lanes hold. A register that has always been defined has nothing here.
    values: Vec<Option<Box<[Undefined; 32]>>>,
    /// How many registers have such lanes.
    count: usize,
}

impl RegisterShadow {
    #[inline(always)]
    pub(crate) fn any(&self) -> bool {
        self.count != 0
    }

    #[inline]
    pub(crate) fn lanes(&self, register: Register) -> Mask {
        self.lanes.get(register.0 as usize).copied().unwrap_or(0)
    }

    #[inline]
    pub(crate) fn get(&self, register: Register, lane: usize) -> Undefined {
        match self.values.get(register.0 as usize) {
            Some(Some(values)) if contains(self.lanes(register), lane) => values[lane],
            _ => Undefined::default(),
        }
    }

    /// The lanes of `mask` in which any of `bits` is undefined.
    #[inline]
    pub(crate) fn in_lanes(
        &self,
        register: Register,
        mask: Mask,
        bits: u64,
    ) -> impl Iterator<Item = (usize, Undefined)> {
        let values =
            each(mask & self.lanes(register)).map(move |lane| (lane, self.get(register, lane)));
        values.filter(move |(_, value)| value.bits & bits != 0)
    }

    #[inline]
    pub(crate) fn define(&mut self, register: Register, mask: Mask) {
        if let Some(lanes @ 1..) = self.lanes.get_mut(register.0 as usize) {
            *lanes &= !mask;
            self.count -= usize::from(*lanes == 0);
        }
    }

    /// Defines these lanes of every register.
    #[inline]
    pub(crate) fn clear(&mut self, mask: Mask) {
        if self.any() {
            (0..self.lanes.len() as u32).for_each(|index| self.define(Register(index), mask));
        }
    }

    pub(crate) fn set(&mut self, register: Register, lane: usize, value: Undefined) {
        if !value.any() {
            return self.define(register, 1 << lane);
        }
        let index = register.0 as usize;
        if index >= self.lanes.len() {
            self.lanes.resize(index + 1, 0);
            self.values.resize(index + 1, None);
        }
        self.count += usize::from(self.lanes[index] == 0);
        self.lanes[index] |= 1 << lane;
        self.values[index].get_or_insert_default()[lane] = value;
    }

    pub(crate) fn merge(&mut self, register: Register, mask: Mask, values: &[Undefined; 32]) {
        each(mask).for_each(|lane| self.set(register, lane, values[lane]));
    }

    pub(crate) fn copy(&mut self, from: Register, to: Register, mask: Mask) {
        let undefined = mask & self.lanes(from);
        each(undefined).for_each(|lane| self.set(to, lane, self.get(from, lane)));
        self.define(to, mask & !undefined);
    }
}
