//! Sorts each opcode once: a module uses a few hundred, over and over.

use super::opcode::Opcode;

/// Holds the latest opcode for each hash, so that no file can make a lookup slow.
pub(super) struct OpcodeCache<'a>(Box<[(&'a [u8], Opcode)]>);

impl<'a> OpcodeCache<'a> {
    /// A cache in proportion to a module of this many bytes.
    pub(super) fn new(module_size: usize) -> Self {
        let entries = (module_size / 512).clamp(16, 2048).next_power_of_two();
        Self(vec![(&[][..], Opcode::UNKNOWN); entries].into())
    }

    /// The opcode of this text, whose lexer key is `key`.
    pub(super) fn get(&mut self, text: &'a [u8], key: u64) -> Opcode {
        let hash = key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 53;
        let entry = &mut self.0[hash as usize & (self.0.len() - 1)];
        if *entry.0 != *text {
            *entry = (text, Opcode::of(str::from_utf8(text).unwrap_or_default()));
        }
        entry.1
    }
}
