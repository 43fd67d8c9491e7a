//! Tells whether unwritten bytes lie in a struct that is otherwise set, by the memory around them.
//!
//! Threads that copy structs word by word store padding just as they would an array's elements. But
//! padding is shorter than the alignment that it ends at, and each struct of an array has the same.

use std::ops::Range;

use crate::memory::{MemoryShadow, Space};
use crate::run::executor::Executor;
use crate::undefined::Origin;

/// The widest alignment of a scalar. A variable that is aligned to more may hold anything.
const SCALAR_ALIGNMENT: usize = 8;
/// Holes that are this far apart are more likely the ends of a tile's rows.
const ROW_BYTES: usize = 64;
/// How many structs on each side are searched for a field that is set.
const STRUCTS: usize = 256;

impl Executor<'_, '_> {
    /// `struct_bytes` is present if each thread seems to store a whole struct.
    pub(super) fn is_hole_in_struct(
        &mut self,
        origin: Origin,
        struct_bytes: Option<usize>,
        lane: usize,
    ) -> bool {
        let Origin::Read { address, .. } = origin else {
            return false;
        };
        if self.is_partly_copied(address) {
            return false;
        }
        let alignment = self.declared_alignment(address);
        self.surroundings(address, lane).is_some_and(|around| {
            around.is_padding(alignment) || struct_bytes.is_some_and(|it| around.is_optional(it))
        })
    }

    /// Whether one element of a vector is neither padding nor a union's. Padding lies beside a field, and
    /// no other lane has a value there.
    pub(super) fn is_missing_element(
        &mut self,
        origin: Origin,
        others_have_it: bool,
        struct_bytes: usize,
        lane: usize,
    ) -> bool {
        let Origin::Read { address, .. } = origin else {
            return false;
        };
        let is_alone = |it: Surroundings<'_>| it.others(1, ROW_BYTES).all(|at| it.is_undefined(at));
        // A thread's stack has too few structs to tell.
        Space::of(address) != Space::Local
            && (self.is_partly_copied(address)
                || self.surroundings(address, lane).is_some_and(is_alone)
                || others_have_it && !self.is_hole_in_struct(origin, Some(struct_bytes), lane))
    }

    /// A speculative worker has only part of global memory. Its report makes the grid run in order.
    fn is_partly_copied(&self, address: u64) -> bool {
        Space::of(address) == Space::Global && self.worker.speculation.is_some()
    }

    /// That of the static shared variable at an address.
    fn declared_alignment(&self, address: u64) -> Option<usize> {
        let grid = self.grid;
        let is_shared = Space::of(address) == Space::Shared;
        let (segment, _) = grid.shared_variable(address).filter(|_| is_shared)?;
        let functions = [grid.launch.kernel.function()].into_iter();
        let mut variables = (functions.chain(grid.linked.callees.iter().copied()))
            .flat_map(|id| &grid.program.functions[id].needs.shared);
        Some(variables.find(|it| it.slot == segment.slot)?.align)
    }

    fn surroundings(&mut self, address: u64, lane: usize) -> Option<Surroundings<'_>> {
        let region = self.locate(address, 1, lane, false)?;
        let (shadow, origin) = region.shadow?;
        let [start, read] = [region.start, address].map(|it| it.wrapping_sub(origin) as usize);
        // The read may have been wider than the store.
        let at = (read..read + 8).find(|&at| shadow.any_in(at..at + 1))?;
        Some(Surroundings {
            shadow,
            bounds: start..start + region.bytes.len(),
            at,
        })
    }
}

/// The variable or buffer around the undefined byte `at`.
struct Surroundings<'a> {
    shadow: &'a MemoryShadow,
    bounds: Range<usize>,
    at: usize,
}

impl Surroundings<'_> {
    fn is_padding(&self, alignment: Option<usize>) -> bool {
        let Some(own) = self.hole(self.at) else {
            return false;
        };
        if let Some(alignment @ ..=SCALAR_ALIGNMENT) = alignment {
            return self.at < own.start.next_multiple_of(alignment);
        }
        // Its own end tells nothing, since the rest of the array may be unwritten.
        self.others(1, ROW_BYTES - 1).any(|other| {
            let period = other.abs_diff(self.at);
            self.hole(other).is_some_and(|hole| {
                let alignment = (hole.len() + 1).next_power_of_two();
                // Every second word is no struct.
                let alternates = hole.len() == 4
                    && (hole.start.checked_sub(8)).is_some_and(|it| self.is_undefined(it));
                other - hole.start == self.at - own.start
                    && (hole.end | period).is_multiple_of(alignment)
                    && !alternates
            })
        })
    }

    /// Whether it is in a field that only some structs set, such as a tagged union's.
    fn is_optional(&self, struct_bytes: usize) -> bool {
        let is_in_struct = |at| {
            (self.hole(at)).is_some_and(|it| it.len() < struct_bytes && it.end < self.bounds.end)
        };
        let others = || self.others(struct_bytes, STRUCTS);
        // An array that is one short has such a hole too, but only one, and at its end.
        others().any(|at| !self.is_undefined(at))
            && (is_in_struct(self.at) || others().any(is_in_struct))
    }

    /// The bytes that are up to `count` strides away, nearest first.
    fn others(&self, stride: usize, count: usize) -> impl Iterator<Item = usize> {
        let pair = move |index| {
            [
                self.at.wrapping_sub(index * stride),
                self.at + index * stride,
            ]
        };
        (1..=count)
            .flat_map(pair)
            .filter(|at| self.bounds.contains(at))
    }

    /// The run of undefined bytes that holds `at`, if a defined one comes shortly before. A long run
    /// is cut short.
    fn hole(&self, at: usize) -> Option<Range<usize>> {
        let mut before = (self.bounds.start..=at).rev().take(ROW_BYTES);
        let start = before.find(|&it| !self.is_undefined(it))? + 1;
        let after = (at..self.bounds.end).take(4 * ROW_BYTES);
        let end = at + after.take_while(|&it| self.is_undefined(it)).count();
        (start <= at).then_some(start..end)
    }

    fn is_undefined(&self, at: usize) -> bool {
        self.shadow.any_in(at..at + 1)
    }
}
