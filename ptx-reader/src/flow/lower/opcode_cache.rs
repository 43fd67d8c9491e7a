//! Sorts each opcode once: a module uses a few hundred, over and over.

use super::opcode::Opcode;
use crate::scan::{before_first, splat};
use crate::syntax::lexer::IN_WORD;

/// Holds the latest opcode for each hash, so that no file can make a lookup slow.
pub(super) struct OpcodeCache<'a>(Box<[Entry<'a>]>);

#[derive(Clone, Copy)]
struct Entry<'a> {
    head: Head,
    text: &'a [u8],
    opcode: Opcode,
}

/// The first 16 bytes of an opcode, which are the whole of most, and NULs after it.
type Head = (u64, u64);

impl<'a> OpcodeCache<'a> {
    /// A cache in proportion to a module of this many bytes.
    pub(super) fn new(module_size: usize) -> Self {
        let vacant = Entry {
            head: (u64::MAX, 0),
            text: &[],
            opcode: Opcode::UNKNOWN,
        };
        let entries = (module_size / 256).clamp(16, 2048).next_power_of_two();
        Self(vec![vacant; entries].into())
    }

    /// The opcode of exactly this text.
    pub(super) fn get(&mut self, word: &'a str) -> Opcode {
        let (text, mut padded) = (word.as_bytes(), [0; 16]);
        let length = text.len().min(padded.len());
        padded[..length].copy_from_slice(&text[..length]);
        let head = head_of(&padded).0;
        let index = self.index(head, if length < 16 { &[] } else { text });
        let entry = &mut self.0[index];
        if *entry.text != *text {
            let opcode = Opcode::of(word);
            *entry = Entry { head, text, opcode };
        }
        entry.opcode
    }

    /// The opcode that `text` has before a blank, if it is in the cache, and the text after it.
    #[inline(always)]
    pub(super) fn find<'t>(&self, text: &'t [u8]) -> Option<(&Opcode, &'t [u8])> {
        let (head, length) = head_of(text.first_chunk()?);
        if length == 16 {
            return self.find_long(head, text);
        }
        let entry = &self.0[self.index(head, &[])];
        if entry.head.0 == head.0 && entry.head.1 == head.1 {
            return Some((&entry.opcode, &text[length..]));
        }
        None
    }

    fn find_long<'t>(&self, head: Head, text: &'t [u8]) -> Option<(&Opcode, &'t [u8])> {
        let (word, rest) = IN_WORD.split(text);
        let entry = &self.0[self.index(head, word)];
        (*entry.text == *word && matches!(rest, [..=b' ', ..])).then_some((&entry.opcode, rest))
    }

    /// Long opcodes often differ only in the types at their end, so that counts too.
    #[inline(always)]
    fn index(&self, head: Head, long: &[u8]) -> usize {
        const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
        let mut hash = head.0 ^ (head.1 << 1);
        if let [.., a, b, c, d, e, f, g, h] = *long {
            hash ^= u64::from_le_bytes([a, b, c, d, e, f, g, h]).wrapping_mul(MULTIPLIER);
        }
        (hash.wrapping_mul(MULTIPLIER) >> 53) as usize & (self.0.len() - 1)
    }
}

/// The bytes before the first blank or control character, and how many they are.
#[inline(always)]
fn head_of(bytes: &[u8; 16]) -> (Head, usize) {
    let bytes = u128::from_le_bytes(*bytes);
    match until_blank(bytes as u64) {
        (first, 8) => {
            let (second, length) = until_blank((bytes >> 64) as u64);
            ((first, second), 8 + length)
        }
        (first, length) => ((first, 0), length),
    }
}

#[inline(always)]
fn until_blank(bytes: u64) -> (u64, usize) {
    // The sum sets the top bit of each byte past a space.
    match !bytes.wrapping_add(const { splat(0x7f - b' ') }) & const { splat(0x80) } {
        0 => (bytes, 8),
        is_blank => (
            bytes & before_first(is_blank),
            (is_blank.trailing_zeros() >> 3) as usize,
        ),
    }
}
