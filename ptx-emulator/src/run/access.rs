//! A warp's access to memory, as a value.

use crate::FaultKind;
use crate::alu::{Lanes, each_lane, vectorized};
use crate::code::{Access, Semantics};
use crate::fault::LaneFault;
use crate::lanes::{self, Mask, Registers};
use crate::memory::Space;

/// The accesses of one instruction in one warp. It refers to no register, so it can be carried out
/// and checked at any time after it was issued.
pub(super) struct WarpAccess {
    pub(super) kind: AccessKind,
    pub(super) semantics: Semantics,
    /// The space that the instruction names, if any.
    pub(super) space: Option<Space>,
    /// Each lane's generic address.
    pub(super) addresses: Lanes,
    /// The size of each lane's access: a power of two.
    pub(super) bytes: usize,
    pub(super) lanes: Mask,
    pub(super) line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AccessKind {
    Read,
    Write,
    /// Any atomic but a compare-and-swap.
    Update,
    CompareAndSwap,
}

impl AccessKind {
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Update | Self::CompareAndSwap => "atomic update",
        }
    }
}

impl WarpAccess {
    #[inline(always)]
    pub(super) fn issue(
        access: &Access,
        kind: AccessKind,
        line: u32,
        lanes: Mask,
        registers: &Registers,
    ) -> Self {
        let (mask, window) = access.space.unwrap_or(Space::Global).mask_and_window();
        let bases = &registers[access.base];
        let address = |lane: usize| (bases[lane].wrapping_add(access.offset) & mask) + window;
        Self {
            kind,
            semantics: access.semantics,
            space: access.space,
            addresses: each_lane(address),
            bytes: access.element.bytes * access.values.len(),
            lanes,
            line,
        }
    }

    pub(super) fn reads(&self) -> bool {
        self.kind != AccessKind::Write
    }

    pub(super) fn writes(&self) -> bool {
        self.kind != AccessKind::Read
    }

    /// The addresses and sizes of what some lanes access. Neighbours in both lane and address, and
    /// lanes that repeat the address before them, make one run.
    #[inline(always)]
    pub(super) fn runs(&self, mut remaining: Mask) -> impl Iterator<Item = (u64, usize)> {
        let (addresses, size) = (&self.addresses, self.bytes as u64);
        std::iter::from_fn(move || {
            let first = addresses[lanes::each(remaining).next()?];
            if remaining == Mask::MAX && self.has_stride(self.bytes) {
                remaining = 0;
                return Some((first, 32 * self.bytes));
            }
            let mut last = first;
            for lane in lanes::each(remaining) {
                if addresses[lane] != last && addresses[lane] != last.wrapping_add(size) {
                    break;
                }
                (last, remaining) = (addresses[lane], remaining & !(1 << lane));
            }
            Some((first, last.wrapping_sub(first) as usize + self.bytes))
        })
    }

    /// Whether each of the 32 addresses is `bytes` after the one before, which is a power of two.
    #[inline(always)]
    pub(super) fn has_stride(&self, bytes: usize) -> bool {
        let (addresses, shift) = (&self.addresses, bytes.trailing_zeros());
        let first = addresses[0];
        let error = move |lane: usize| addresses[lane].wrapping_sub((lane as u64) << shift) ^ first;
        // The last lane alone rules out most other patterns.
        error(31) == 0
            && vectorized(
                #[inline(always)]
                move || {
                    let mut errors = 0;
                    for lane in 0..32 {
                        errors |= error(lane);
                    }
                    errors
                },
            ) == 0
    }

    pub(super) fn is_aligned(&self, lane: usize) -> bool {
        self.addresses[lane] & (self.bytes as u64 - 1) == 0
    }

    /// Whether the instruction can be used on this space. No atomic can on local memory.
    #[inline]
    pub(super) fn reaches(&self, space: Space) -> bool {
        let named = matches!(space, Space::Global | Space::Const)
            || self.space.is_none_or(|named| named.contains(space));
        named && !(space == Space::Local && self.reads() && self.writes())
    }

    /// Reports a lane's access. `place` describes its address.
    #[cold]
    pub(super) fn fault(&self, lane: usize, kind: FaultKind, place: &str) -> Box<LaneFault> {
        let mut fault = kind.in_lane(
            lane,
            format!("{}-byte {} {place}", self.bytes, self.kind.noun()),
        );
        fault.address = Some(self.addresses[lane]);
        fault
    }
}
