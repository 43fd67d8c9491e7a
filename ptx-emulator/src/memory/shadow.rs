//! Which bytes of some memory are undefined.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::undefined::{Origin, Undefined, low_bytes};

/// The shadow of an allocation, a block's shared memory or a thread's stack.
#[derive(Clone, Default)]
pub(crate) struct MemoryShadow {
    /// A bit for each byte, set if it is not wholly defined. The bytes past its end are defined.
    marks: Vec<u64>,
    /// How many of those bits are set.
    count: usize,
    /// The undefined values that have been stored, by their offset divided by eight. A marked byte
    /// that has no bits here was never written, and one that is not marked is defined regardless.
    stored: BTreeMap<usize, Undefined>,
}

/// Splits a range at the multiples of `size`: the index of each piece, its start there, its length.
#[inline(always)]
fn pieces(mut range: Range<usize>, size: usize) -> impl Iterator<Item = (usize, usize, usize)> {
    std::iter::from_fn(move || {
        let (index, start) = (range.start / size, range.start % size);
        let length = range.len().min(size - start);
        range.start += length;
        (length > 0).then_some((index, start, length))
    })
}

/// Each word of marks that a range of bytes has, with their bits in it.
#[inline(always)]
pub(super) fn words(range: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    pieces(range, 64).map(|(index, start, length)| (index, u64::MAX >> (64 - length) << start))
}

impl MemoryShadow {
    /// With room to mark this many bytes. The host gives it memory only where some are marked.
    pub(super) fn defined(bytes: usize) -> Self {
        Self {
            marks: vec![0; bytes.div_ceil(64)],
            ..Self::default()
        }
    }

    #[inline(always)]
    pub(crate) fn any(&self) -> bool {
        self.count != 0
    }

    #[inline(always)]
    pub(crate) fn any_in(&self, range: Range<usize>) -> bool {
        let is_marked =
            |(index, bits)| self.marks.get(index).is_some_and(|it: &u64| it & bits != 0);
        self.any() && words(range).any(is_marked)
    }

    #[inline(always)]
    pub(crate) fn define(&mut self, range: Range<usize>) {
        for (index, bits) in words(range) {
            let Some(word) = self.marks.get_mut(index) else {
                return;
            };
            if *word & bits != 0 {
                self.count -= (*word & bits).count_ones() as usize;
                *word &= !bits;
            }
        }
    }

    /// Defines some ranges, and frees the shadow's own memory if no mark is left.
    pub(super) fn overwrite(&mut self, ranges: impl IntoIterator<Item = Range<usize>>) {
        ranges.into_iter().for_each(|range| self.define(range));
        if !self.any() {
            *self = Self::default();
        }
    }

    fn mark(&mut self, range: Range<usize>) {
        let length = self.marks.len().max(range.end.div_ceil(64));
        self.marks.resize(length, 0);
        for (index, bits) in words(range) {
            self.count += (bits & !self.marks[index]).count_ones() as usize;
            self.marks[index] |= bits;
        }
    }

    /// Makes it as if these bytes had never been written.
    pub(crate) fn discard(&mut self, range: Range<usize>) {
        for (index, stored) in self
            .stored
            .range_mut(range.start / 8..range.end.div_ceil(8))
        {
            let within = range.start.max(8 * index)..range.end.min(8 * index + 8);
            for (_, start, length) in pieces(within, 8) {
                *stored = stored.map(|bits| bits & !(low_bytes(length) << (8 * start)));
            }
        }
        self.mark(range);
    }

    /// What a read of up to eight bytes gives. `read` is the origin of those never written.
    pub(crate) fn load(&self, offset: usize, bytes: usize, read: Origin) -> Undefined {
        let marked = (offset..offset + bytes).filter(|&at| self.any_in(at..at + 1));
        marked.fold(Undefined::default(), |value, at| {
            let stored = self.stored.get(&(at / 8));
            let stored = stored.map(|word| word.field(at % 8 * 8, 1));
            let byte = stored.filter(|it| it.any());
            let byte = byte.unwrap_or(Undefined::copied(0xff, read));
            value.union(byte.map(|bits| bits << (8 * (at - offset))))
        })
    }

    /// Records a write of up to eight bytes.
    pub(crate) fn store(&mut self, offset: usize, bytes: usize, value: Undefined) {
        self.define(offset..offset + bytes);
        for at in offset..offset + bytes {
            let (byte, shift) = (value.field(8 * (at - offset), 1), at % 8 * 8);
            if byte.any() {
                self.mark(at..at + 1);
                let word = self.stored.entry(at / 8).or_default();
                let others = word.map(|bits| bits & !(0xff << shift));
                *word = byte.map(|bits| bits << shift).union(others);
            }
        }
    }

    /// The runs of undefined bytes in a range.
    pub(crate) fn runs(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let marks = words(range.clone()).zip(self.marks.iter().skip(range.start / 64));
        runs(marks.map(|((index, bits), word)| (index, word & bits)))
    }
}

/// The runs of bytes whose bits are set in some words, each of which comes with its index.
pub(super) fn runs(words: impl Iterator<Item = (usize, u64)>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (index, mut marked) in words {
        while marked != 0 {
            let start = marked.trailing_zeros();
            let end = start + (marked >> start).trailing_ones();
            marked &= u64::MAX.unbounded_shl(end);
            let run = 64 * index + start as usize..64 * index + end as usize;
            match runs.last_mut() {
                Some(last) if last.end == run.start => last.end = run.end,
                _ => runs.push(run),
            }
        }
    }
    runs
}
