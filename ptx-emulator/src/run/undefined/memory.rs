//! Undefined values in loads, stores, atomics and copies.
//!
//! Shared and local memory keep what is stored in them. In global memory an undefined value is
//! reported, or else counts as defined from then on.

use super::compute::updated;
use super::padding::Site;
use super::report::Use;
use crate::code::{Access, AsyncStore, Atomic};
use crate::lanes::{self, Mask, Register, Registers};
use crate::memory::{MemoryShadow, Space};
use crate::run::access::{AccessKind, WarpAccess};
use crate::run::executor::Executor;
use crate::undefined::{Origin, Undefined, low_bytes};

/// A bulk copy to global memory is reported for this many undefined bytes in a row. Fewer may be padding.
const LONGER_THAN_PADDING: usize = 16;

/// A thread that executes an instruction, by its lane and the PTX line.
pub(in crate::run) type Issuer = (usize, u32);

/// Some bytes that are copied, by their generic addresses.
pub(in crate::run) struct Piece {
    pub(in crate::run) from: u64,
    pub(in crate::run) to: u64,
    pub(in crate::run) bytes: usize,
}

impl Piece {
    pub(in crate::run) fn reversed(self) -> Self {
        Self {
            from: self.to,
            to: self.from,
            ..self
        }
    }

    /// Splits a copy into pieces of at most eight bytes.
    fn split(from: u64, to: u64, bytes: usize) -> impl Iterator<Item = Self> {
        (0..bytes).step_by(8).map(move |at| Self {
            from: from + at as u64,
            to: to + at as u64,
            bytes: (bytes - at).min(8),
        })
    }
}

impl MemoryShadow {
    /// Notes the accesses of `lanes`, and returns those that read undefined bytes. `start` is the
    /// address of the shadow's first byte.
    #[inline(never)]
    pub(in crate::run) fn access(
        &mut self,
        access: &WarpAccess,
        lanes: Mask,
        start: u64,
        is_tracked: bool,
    ) -> Mask {
        let range = |(address, bytes): (u64, usize)| {
            let offset = address.wrapping_sub(start) as usize;
            offset..offset + bytes
        };
        let mut runs = access.runs(lanes).map(range);
        if access.kind.defines(is_tracked) {
            runs.for_each(|run| self.define(run));
        } else if is_tracked && runs.any(|run| self.any_in(run)) {
            return lanes::filter(lanes, |lane| {
                self.any_in(range((access.addresses[lane], access.bytes)))
            });
        }
        0
    }
}

impl AccessKind {
    /// Whether it leaves its bytes defined. The result of an update is found later, if at all.
    pub(in crate::run) fn defines(self, is_tracked: bool) -> bool {
        self == Self::Write || self != Self::Read && !is_tracked
    }
}

impl Executor<'_, '_> {
    /// The shadow of some bytes, and their offset in it.
    fn shadow_at(
        &mut self,
        address: u64,
        bytes: usize,
        lane: usize,
    ) -> Option<(&mut MemoryShadow, usize)> {
        let (shadow, start) = self.locate(address, bytes, lane, false)?.shadow?;
        Some((shadow, address.wrapping_sub(start) as usize))
    }

    pub(in crate::run) fn has_undefined(
        &mut self,
        address: u64,
        bytes: usize,
        lane: usize,
    ) -> bool {
        self.grid.tracks_undefined
            && (self.shadow_at(address, bytes, lane))
                .is_some_and(|(shadow, offset)| shadow.any_in(offset..offset + bytes))
    }

    pub(super) fn load_shadow(
        &mut self,
        address: u64,
        bytes: usize,
        (lane, line): Issuer,
    ) -> Undefined {
        let read = Origin::Read { line, address };
        (self.shadow_at(address, bytes, lane)).map_or_else(Undefined::default, |(shadow, at)| {
            shadow.load(at, bytes, read)
        })
    }

    pub(super) fn store_shadow(
        &mut self,
        address: u64,
        bytes: usize,
        lane: usize,
        value: Undefined,
    ) {
        match self.shadow_at(address, bytes, lane) {
            Some((shadow, at)) if Space::of(address) == Space::Global => {
                shadow.define(at..at + bytes)
            }
            Some((shadow, at)) => shadow.store(at, bytes, value),
            None => {}
        }
    }

    pub(super) fn report_store(&mut self, value: Undefined, (lane, line): Issuer) {
        let usage = match value.computed {
            0 => Use::Store,
            _ => Use::ComputedStore,
        };
        self.report_use(usage, value.origin, lane, line);
    }

    /// Follows a load, of which `lanes` have read undefined bytes.
    #[cold]
    pub(in crate::run) fn track_load(
        &mut self,
        load: &Access,
        access: &WarpAccess,
        lanes: Mask,
        registers: &mut Registers,
    ) {
        let element = load.element;
        for lane in lanes::each(lanes) {
            for (address, &to) in addresses(access, lane, element.bytes).zip(&load.values) {
                let value = self.load_shadow(address, element.bytes, (lane, access.line));
                let value = value.map(|bits| lanes::extend(bits, element.bytes, element.signed));
                registers.undefined.set(to, lane, value);
            }
        }
    }

    #[cold]
    pub(in crate::run) fn track_store(
        &mut self,
        site @ Site { store, .. }: Site<'_>,
        access: &WarpAccess,
        registers: &Registers,
    ) {
        let (bytes, shadow) = (store.element.bytes, &registers.undefined);
        let undefined = store
            .values
            .iter()
            .fold(0, |all, &it| all | shadow.lanes(it));
        let (mut is_padding, mut struct_bytes) = (None, None);
        for lane in lanes::each(access.lanes & undefined) {
            let value = |&from: &Register| shadow.get(from, lane).field(0, bytes);
            if Space::of(access.addresses[lane]) != Space::Global {
                for (address, from) in addresses(access, lane, bytes).zip(&store.values) {
                    self.store_shadow(address, bytes, lane, value(from));
                }
                continue;
            }
            // A narrower value that was extended with zeros is as undefined as it was.
            let has_no_field = |from: &Register| {
                let bits = value(from).bits;
                bits & 1 == 1 && registers[*from][lane] & !bits & low_bytes(bytes) == 0
            };
            let all = (store.values.iter().map(value)).fold(Undefined::default(), Undefined::union);
            let struct_bytes = *struct_bytes.get_or_insert_with(|| site.struct_bytes(access));
            let issuer = (lane, access.line);
            if all.computed != 0 {
                self.report_store(all, issuer);
            } else if store.values.iter().all(has_no_field) {
                if !*is_padding.get_or_insert_with(|| site.may_be_padding(access, registers))
                    && !self.is_hole_in_struct(all.origin, struct_bytes, lane)
                {
                    self.report_store(all, issuer);
                }
            } else {
                let struct_bytes = struct_bytes.unwrap_or(access.bytes);
                for from in store.values.iter().filter(|it| has_no_field(it)) {
                    let others_have_it = access.lanes & !shadow.lanes(*from) != 0;
                    if self.is_missing_element(
                        value(from).origin,
                        others_have_it,
                        struct_bytes,
                        lane,
                    ) {
                        self.report_store(value(from), issuer);
                    }
                }
            }
        }
    }

    /// Follows an atomic, with the lanes in the order in which they took effect.
    #[cold]
    pub(in crate::run) fn track_atomic(
        &mut self,
        atomic: &Atomic,
        access: &WarpAccess,
        registers: &mut Registers,
    ) {
        let bytes = atomic.access.element.bytes;
        let is_meaningless = |it: Undefined| it.computed != 0 || it.bits == low_bytes(bytes);
        for lane in lanes::each(access.lanes) {
            let elements = atomic.operands.iter().zip(&atomic.access.values);
            for (address, (&operand, &to)) in addresses(access, lane, bytes).zip(elements) {
                let mut old = self.load_shadow(address, bytes, (lane, access.line));
                let mut new = registers.undefined.get(operand, lane).field(0, bytes);
                match atomic.expected {
                    Some(_) if is_meaningless(old) => {
                        new = Undefined::computed(low_bytes(bytes), old.origin)
                    }
                    // It swaps part of a word, or a padded struct, and its loop compares the rest too.
                    Some(expected) => {
                        registers.undefined.define(expected, 1 << lane);
                        old = Undefined::default();
                    }
                    None if atomic.replaces => {}
                    None => {
                        let values = [to, operand]
                            .map(|it| lanes::extend(registers[it][lane], bytes, false));
                        new = updated(&atomic.update, values, [old, new]).field(0, bytes);
                    }
                }
                if Space::of(address) == Space::Global && is_meaningless(new) {
                    self.report_use(Use::Atomic, new.origin, lane, access.line);
                }
                self.store_shadow(address, bytes, lane, new);
                registers.undefined.set(to, lane, old);
            }
        }
    }

    /// Follows `st.async`.
    pub(in crate::run) fn track_async_store(
        &mut self,
        store: &AsyncStore,
        by: Issuer,
        registers: &Registers,
    ) {
        let (bytes, start) = (store.element_bytes, store.to.address(registers, by.0));
        for (address, &from) in (start..).step_by(bytes).zip(&store.values) {
            let value = registers.undefined.get(from, by.0).field(0, bytes);
            if value.any() {
                self.write_piece(address, bytes, value, store.combiner.is_some(), by);
            }
        }
    }

    /// Follows a copy of adjacent bytes, which `reduces` or replaces its destination.
    pub(in crate::run) fn track_copy(
        &mut self,
        from: u64,
        to: u64,
        bytes: usize,
        reduces: bool,
        by: Issuer,
    ) {
        if self.has_undefined(from, bytes, by.0) || reduces && self.has_undefined(to, bytes, by.0) {
            self.track_pieces(Piece::split(from, to, bytes), reduces, by);
        }
    }

    #[cold]
    pub(in crate::run) fn track_pieces(
        &mut self,
        pieces: impl Iterator<Item = Piece>,
        reduces: bool,
        by: Issuer,
    ) {
        let mut in_a_row = 0;
        for Piece { from, to, bytes } in pieces {
            let value = self.load_shadow(from, bytes, by);
            let value = self.write_piece(to, bytes, value, reduces, by);
            in_a_row = if value.bits == low_bytes(bytes) {
                in_a_row + bytes
            } else {
                0
            };
            if Space::of(to) == Space::Global
                && (value.computed != 0 || in_a_row >= LONGER_THAN_PADDING)
            {
                self.report_store(value, by);
            }
        }
    }

    /// Returns what the memory then holds.
    fn write_piece(
        &mut self,
        to: u64,
        bytes: usize,
        mut value: Undefined,
        reduces: bool,
        by: Issuer,
    ) -> Undefined {
        if reduces {
            value = value.union(self.load_shadow(to, bytes, by));
            value.computed = value.bits;
        }
        self.store_shadow(to, bytes, by.0, value);
        value
    }
}

/// The address of each element of a lane's access.
fn addresses(access: &WarpAccess, lane: usize, bytes: usize) -> impl Iterator<Item = u64> + use<> {
    (access.addresses[lane]..).step_by(bytes)
}
