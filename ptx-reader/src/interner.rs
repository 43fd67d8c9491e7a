//! Numbers distinct names.
//!
//! Unoptimised, a `HashMap` would take as long as all the rest of the reader.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use crate::scan::window;

/// Random, so that no file can be made to collide.
static MULTIPLIER: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(0) | 1);

/// An open-addressed table from a name to its number. Names are numbered from 0 as they come.
pub(crate) struct Interner<'a> {
    slots: Box<[Slot<'a>]>,
    count: usize,
    multiplier: u64,
}

#[derive(Clone, Copy)]
struct Slot<'a> {
    name: &'a [u8],
    hash: u32,
    number: u32,
}

const VACANT: Slot<'static> = Slot {
    name: &[],
    hash: 0,
    number: u32::MAX,
};

impl<'a> Interner<'a> {
    pub(crate) fn with_capacity(names: usize) -> Self {
        Self {
            slots: vec![VACANT; (2 * names + 2).next_power_of_two()].into_boxed_slice(),
            count: 0,
            multiplier: *MULTIPLIER,
        }
    }

    /// The number of `name`, which it is given now if it has none.
    pub(crate) fn number(&mut self, name: &'a [u8]) -> usize {
        let hash = self.hash(name);
        let index = self.index_of(name, hash);
        if self.slots[index].number != VACANT.number {
            return self.slots[index].number as usize;
        }
        let number = self.count as u32;
        self.slots[index] = Slot { name, hash, number };
        self.count += 1;
        if self.count * 2 > self.slots.len() {
            self.grow();
        }
        number as usize
    }

    /// Adds `name`, and tells whether it is new.
    pub(crate) fn insert(&mut self, name: &'a [u8]) -> bool {
        self.count == self.number(name)
    }

    pub(crate) fn contains(&self, name: &[u8]) -> bool {
        self.count > 0 && self.slots[self.index_of(name, self.hash(name))].number != VACANT.number
    }

    fn hash(&self, name: &[u8]) -> u32 {
        let mix = |state: u64, bytes: u64| {
            let product = ((state ^ bytes) as u128).wrapping_mul(self.multiplier as u128);
            product as u64 ^ (product >> 64) as u64
        };
        let (mut state, (mut words, tail)) = (self.multiplier, name.as_chunks());
        while let [word, rest @ ..] = words {
            (state, words) = (mix(state, u64::from_le_bytes(*word)), rest);
        }
        (mix(state, window(tail)).wrapping_mul(self.multiplier) >> 32) as u32
    }

    /// The slot that holds `name`, or else the vacant one that would.
    fn index_of(&self, name: &[u8], hash: u32) -> usize {
        let mask = self.slots.len() - 1;
        let mut index = hash as usize & mask;
        loop {
            let slot = &self.slots[index];
            if slot.number == VACANT.number || (slot.hash == hash && *slot.name == *name) {
                return index;
            }
            index = (index + 1) & mask;
        }
    }

    fn grow(&mut self) {
        let larger = vec![VACANT; self.slots.len() * 4].into_boxed_slice();
        for slot in std::mem::replace(&mut self.slots, larger) {
            if slot.number != VACANT.number {
                self.slots[self.index_of(slot.name, slot.hash)] = slot;
            }
        }
    }
}
