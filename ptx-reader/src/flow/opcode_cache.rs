//! Sorts each opcode once: a module uses a few hundred, over and over.

use super::opcode::Opcode;
use crate::scan::{splat, window};
use crate::syntax::lexer::IN_WORD;

/// Holds the latest opcode for each hash, so that no file can make a lookup slow.
pub(super) struct OpcodeCache<'a>(Box<[Entry<'a>]>);

#[derive(Clone, Copy)]
struct Entry<'a> {
    /// The first two windows of `text`, which tell most opcodes apart.
    head: (u64, u64),
    text: &'a [u8],
    opcode: Opcode,
}

const HEAD_LENGTH: usize = 16;

/// What is read of the text up to a blank, in order to look it up.
struct Key {
    head: (u64, u64),
    length: usize,
    hash: u64,
}

impl<'a> OpcodeCache<'a> {
    /// A cache in proportion to a module of this many bytes.
    pub(super) fn new(module_size: usize) -> Self {
        let vacant = Entry {
            head: (0, 0),
            text: &[],
            opcode: Opcode::UNKNOWN,
        };
        let entries = (module_size / 512).clamp(16, 2048).next_power_of_two();
        Self(vec![vacant; entries].into())
    }

    /// The opcode of exactly this text.
    pub(super) fn get(&mut self, word: &'a str) -> Opcode {
        let text = word.as_bytes();
        let Key { head, hash, .. } = Key::at(text, 0);
        let entry = &mut self.0[hash as usize & (self.0.len() - 1)];
        if *entry.text != *text {
            let opcode = Opcode::of(word);
            *entry = Entry { head, text, opcode };
        }
        entry.opcode
    }

    /// The opcode that lies between `position` and a blank, and its end, if it is in the cache.
    #[inline(always)]
    pub(super) fn find(&self, text: &[u8], position: usize) -> Option<(Opcode, usize)> {
        let Key { head, length, hash } = Key::at(text, position);
        let (entry, end) = (
            &self.0[hash as usize & (self.0.len() - 1)],
            position + length,
        );
        let is_same = entry.head.0 == head.0
            && entry.head.1 == head.1
            && length > 0
            && (length < HEAD_LENGTH
                || (*entry.text == text[position..end] && text.get(end) <= Some(&b' ')));
        if is_same {
            Some((entry.opcode, end))
        } else {
            None
        }
    }
}

impl Key {
    #[inline(always)]
    fn at(text: &[u8], position: usize) -> Self {
        const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
        let (first, mut length) = until_blank(window(text, position));
        let mut second = 0;
        if length == 8 {
            (second, length) = until_blank(window(text, position + 8));
            length += 8;
        }
        let mut hash = first ^ second.wrapping_mul(MULTIPLIER);
        if length == HEAD_LENGTH {
            length = IN_WORD.skip_few(text, position + length) - position;
            hash ^= window(text, position + length - 8) >> 1;
        }
        Self {
            head: (first, second),
            length,
            hash: hash.wrapping_mul(MULTIPLIER) >> 53,
        }
    }
}

/// The bytes before the first blank or control character, and how many they are.
#[inline(always)]
fn until_blank(bytes: u64) -> (u64, usize) {
    let is_blank = (!bytes.wrapping_add(const { splat(0x7f - b' ') }) & const { splat(0x80) }) >> 7;
    let kept = is_blank.wrapping_sub(1) & !is_blank;
    (bytes & kept, (is_blank.trailing_zeros() >> 3) as usize)
}
