//! Sorts each opcode once: a module uses a few hundred, over and over.

use super::opcode::Opcode;

const INDEX_BITS: u32 = 10;

/// Holds the latest opcode for each hash, so that no file can make a lookup slow.
pub(super) struct OpcodeCache<'a>(Box<[(&'a [u8], Opcode)]>);

impl<'a> OpcodeCache<'a> {
    pub(super) fn new() -> Self {
        Self(vec![(&[][..], Opcode::UNKNOWN); 1 << INDEX_BITS].into())
    }

    /// The opcode of this text, whose lexer key is `key`.
    pub(super) fn get(&mut self, text: &'a [u8], key: u64) -> Opcode {
        let hash = key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - INDEX_BITS);
        let entry = &mut self.0[hash as usize];
        if *entry.0 != *text {
            *entry = (text, Opcode::of(str::from_utf8(text).unwrap_or_default()));
        }
        entry.1
    }
}
