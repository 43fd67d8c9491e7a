//! Numbers the distinct words of a module.
//!
//! Unoptimised, a `HashMap` would take as long as all the rest of the reader.

use std::hash::{BuildHasher, RandomState};

/// An open-addressed table from a word to its number. Words are numbered from 0 as they come.
pub(super) struct Names<'a> {
    slots: Box<[Slot<'a>]>,
    count: usize,
    /// Random, so that no file can be made to collide.
    multiplier: u64,
}

#[derive(Clone, Copy)]
struct Slot<'a> {
    word: &'a [u8],
    hash: u32,
    number: u32,
}

const VACANT: Slot<'static> = Slot {
    word: &[],
    hash: 0,
    number: u32::MAX,
};

impl<'a> Names<'a> {
    pub(super) fn new() -> Self {
        Self {
            slots: Box::new([VACANT; 64]),
            count: 0,
            multiplier: RandomState::new().hash_one(0) | 1,
        }
    }

    /// The number of the word `text[start..end]`.
    pub(super) fn number(&mut self, text: &'a [u8], start: usize, end: usize) -> usize {
        let (mut state, mut position) = (0_u64, start);
        while position < end {
            state = (state ^ (state >> 32) ^ text[position] as u64).wrapping_mul(self.multiplier);
            position += 1;
        }
        let hash = (state >> 32) as u32;
        let mask = self.slots.len() - 1;
        let mut index = hash as usize & mask;
        while self.slots[index].number != VACANT.number {
            let slot = &self.slots[index];
            if slot.hash == hash && slot.word.len() == end - start {
                position = start;
                while position < end && text[position] == slot.word[position - start] {
                    position += 1;
                }
                if position == end {
                    return slot.number as usize;
                }
            }
            index = (index + 1) & mask;
        }
        self.slots[index] = Slot {
            word: &text[start..end],
            hash,
            number: self.count as u32,
        };
        self.count += 1;
        if self.count * 2 > self.slots.len() {
            self.grow();
        }
        self.count - 1
    }

    fn grow(&mut self) {
        let mut slots = vec![VACANT; self.slots.len() * 2].into_boxed_slice();
        let mask = slots.len() - 1;
        for slot in self
            .slots
            .iter()
            .filter(|slot| slot.number != VACANT.number)
        {
            let mut index = slot.hash as usize & mask;
            while slots[index].number != VACANT.number {
                index = (index + 1) & mask;
            }
            slots[index] = *slot;
        }
        self.slots = slots;
    }
}
