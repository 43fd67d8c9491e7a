//! The registers that are declared by the hundred, as `%r<100>`.
//!
//! Nearly every operand is one of these, so it is read and found with no loop over its bytes.

use crate::flow::step::{NOTHING, Value};
use crate::scan::{before_first, splat, window};

/// How many ranges can be in scope at once.
const CAPACITY: usize = 32;
const BUCKET_BITS: u32 = 6;

#[derive(Clone, Copy)]
struct Range {
    /// The bytes of `%r`.
    stem: u64,
    first: Value,
    count: u32,
    /// The range that headed this one's bucket before it.
    outer: u8,
}

/// The ranges in scope, in the order of their declarations. They are numbered from 1.
pub(super) struct Ranges {
    ranges: [Range; CAPACITY + 1],
    count: usize,
    /// The innermost range whose stem has each hash, or 0.
    buckets: [u8; 1 << BUCKET_BITS],
}

#[inline(always)]
fn bucket(stem: u64) -> usize {
    (stem.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - BUCKET_BITS)) as usize
}

impl Ranges {
    pub(super) const EMPTY: Self = Self {
        ranges: [Range {
            stem: 0,
            first: NOTHING,
            count: 0,
            outer: 0,
        }; CAPACITY + 1],
        count: 0,
        buckets: [0; 1 << BUCKET_BITS],
    };

    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// Binds `count` registers to the values from `first` on, or all to [`NOTHING`], unless
    /// their names would not fit a [`window`].
    pub(super) fn declare(&mut self, stem: &[u8], first: Value, count: u32) -> bool {
        let fits = self.count < CAPACITY
            && stem.len() + (count.max(1).ilog10() as usize) < 8
            && !matches!(stem, [.., b'0'..=b'9']);
        if fits {
            let stem = window(stem);
            self.count += 1;
            self.ranges[self.count] = Range {
                stem,
                first,
                count,
                outer: std::mem::replace(&mut self.buckets[bucket(stem)], self.count as u8),
            };
        }
        fits
    }

    /// Forgets all but the first `count` ranges.
    pub(super) fn truncate(&mut self, count: usize) {
        while self.count > count {
            let range = &self.ranges[self.count];
            self.buckets[bucket(range.stem)] = range.outer;
            self.count -= 1;
        }
    }

    /// The register that a [`window`] starts with, and the length of its name. That is taken to end
    /// with its first run of digits.
    #[inline(always)]
    pub(super) fn find(&self, bytes: u64) -> Option<(Value, usize)> {
        const TOP_BITS: u64 = splat(0x80);
        // A digit becomes its value, and any other byte 10 or more, which the sum takes to its top bit.
        let digits = bytes ^ const { splat(b'0') };
        let not_digits = (digits.wrapping_add(const { splat(0x80 - 10) }) | digits) & TOP_BITS;
        if not_digits == TOP_BITS {
            return None;
        }
        let in_stem = before_first(not_digits ^ TOP_BITS);
        let length = (not_digits & !in_stem).trailing_zeros() >> 3;
        let index = decimal((digits & !in_stem) << (64 - (length << 3)));
        if let Some(value) = self.register(bytes & in_stem, index) {
            return Some((value, length as usize));
        }
        None
    }

    /// The register with exactly this name, whose stem may have digits of its own.
    pub(super) fn find_word(&self, name: &[u8]) -> Option<Value> {
        let (mut stem, mut index, mut unit) = (name, 0, 1);
        while let [before @ .., digit @ b'0'..=b'9'] = stem
            && name.len() <= 8
        {
            (stem, index, unit) = (before, index + unit * (digit - b'0') as u32, unit * 10);
        }
        if unit == 1 {
            None
        } else {
            self.register(window(stem), index)
        }
    }

    #[inline(always)]
    fn register(&self, stem: u64, index: u32) -> Option<Value> {
        let mut candidate = self.buckets[bucket(stem)];
        while candidate != 0 {
            let range = &self.ranges[candidate as usize];
            if range.stem == stem && index < range.count {
                return Some(if range.first == NOTHING {
                    NOTHING
                } else {
                    range.first + index
                });
            }
            candidate = range.outer;
        }
        None
    }
}

/// The number with these eight digits, the most significant in the lowest byte.
#[inline(always)]
fn decimal(digits: u64) -> u32 {
    let pairs = (digits.wrapping_mul(const { 1 + (10 << 8) }) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(const { 1 + (100 << 16) }) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(const { 1 + (10_000 << 32) }) >> 32) as u32
}
