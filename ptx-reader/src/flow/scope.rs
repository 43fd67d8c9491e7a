//! Which register, label or variable a name means at each point of a body.

use super::names::Names;
use super::step::{NOTHING, Value};
use crate::syntax::Module;
use crate::syntax::lexer::key;

/// How many ranges of registers can be in scope at once.
const MAX_RANGES: usize = 32;

/// What a name stands for.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    /// [`NOTHING`] until the body mentions the name.
    pub(super) value: Value,
    pub(super) role: Role,
}

#[derive(Clone, Copy)]
pub(super) enum Role {
    /// A register or a label.
    Register,
    /// A variable, which stands for its address.
    Variable,
    /// A `.param`. A scalar one, of this size, is followed like a register; an array has size 0.
    Param(u8),
}

const UNSEEN: Binding = Binding {
    value: NOTHING,
    role: Role::Register,
};

/// The registers of a `%r<10>`. Nearly every operand is one of these, and is found without hashing.
#[derive(Clone, Copy, Default)]
struct Range {
    /// The key of `%r`.
    stem: u64,
    first: Value,
    count: u32,
}

/// The names in scope. One serves a whole module, whose bodies use the same names over and over.
pub(super) struct Scopes<'a> {
    ranges: [Range; MAX_RANGES],
    range_count: usize,
    names: Names<'a>,
    /// By the number of the name.
    bindings: Vec<Binding>,
    /// The names that this body has mentioned, and what they meant outside it.
    mentioned: Vec<(usize, Binding)>,
    /// The names that open scopes have redeclared, and what they meant outside those.
    shadowed: Vec<(usize, Binding)>,
    /// For each open inner scope, how many ranges and shadowed names there were outside it.
    open: Vec<(usize, usize)>,
}

impl<'a> Scopes<'a> {
    pub(super) fn of(module: &Module<'a>) -> Self {
        let mut scopes = Self {
            ranges: Default::default(),
            range_count: 0,
            names: Names::new(),
            bindings: Vec::new(),
            mentioned: Vec::new(),
            shadowed: Vec::new(),
            open: Vec::new(),
        };
        for variable in &module.variables {
            let number = scopes.number(variable.name.as_bytes(), 0, variable.name.len());
            scopes.bindings[number].role = Role::Variable;
        }
        scopes
    }

    /// Forgets the last body.
    pub(super) fn start_body(&mut self) {
        self.open.clear();
        self.unwind(0, 0);
        while let Some((number, binding)) = self.mentioned.pop() {
            self.bindings[number] = binding;
        }
    }

    pub(super) fn open(&mut self) {
        self.open.push((self.range_count, self.shadowed.len()));
    }

    pub(super) fn close(&mut self) {
        if let Some((ranges, shadowed)) = self.open.pop() {
            self.unwind(ranges, shadowed);
        }
    }

    fn unwind(&mut self, ranges: usize, shadowed: usize) {
        self.range_count = ranges;
        while self.shadowed.len() > shadowed
            && let Some((number, binding)) = self.shadowed.pop()
        {
            self.bindings[number] = binding;
        }
    }

    pub(super) fn is_nested(&self) -> bool {
        !self.open.is_empty()
    }

    /// The register of a range that a word of this key and length names, or [`NOTHING`].
    pub(super) fn in_range(&self, key: u64, length: usize) -> Value {
        // All at once, since a loop of varying length would be mispredicted for every operand.
        const BYTES: u64 = 0x0101_0101_0101_0101;
        let digit_bits = ((key & (0xf0 * BYTES)) ^ (0x30 * BYTES)).trailing_zeros() & !7;
        if length > 8 || digit_bits == 0 || digit_bits == 64 {
            return NOTHING;
        }
        let stem = key >> digit_bits;
        let mut index = (key ^ (stem << digit_bits)) & (0x0f * BYTES);
        index = (index + (index >> 8) * 10) & 0x00ff_00ff_00ff_00ff;
        index = (index + (index >> 16) * 100) & 0x0000_ffff_0000_ffff;
        let index = (index + (index >> 32) * 10_000) as u32;

        let mut candidate = self.range_count;
        while candidate > 0 {
            candidate -= 1;
            let range = &self.ranges[candidate];
            if range.stem == stem && index < range.count {
                return range.first + index;
            }
        }
        NOTHING
    }

    /// What any other name stands for. At its first mention, it is given the value `fresh`.
    pub(super) fn resolve(
        &mut self,
        text: &'a [u8],
        start: usize,
        end: usize,
        fresh: Value,
    ) -> Binding {
        let number = self.number(text, start, end);
        let binding = &mut self.bindings[number];
        if binding.value == NOTHING {
            self.mentioned.push((number, *binding));
            binding.value = fresh;
        }
        *binding
    }

    /// Binds a name until the innermost scope closes.
    pub(super) fn declare(&mut self, name: &'a str, binding: Binding) {
        let number = self.number(name.as_bytes(), 0, name.len());
        self.shadowed.push((number, self.bindings[number]));
        self.bindings[number] = binding;
    }

    /// Binds `count` registers to the values from `first` on, unless [`Self::in_range`] could not find them.
    pub(super) fn declare_range(&mut self, stem: &str, first: Value, count: u32) -> bool {
        let fits = self.range_count < MAX_RANGES
            && stem.len() + (count.max(1).ilog10() as usize) < 8
            && !stem.ends_with(|last: char| last.is_ascii_digit());
        if fits {
            let stem = key(stem);
            self.ranges[self.range_count] = Range { stem, first, count };
            self.range_count += 1;
        }
        fits
    }

    /// Ends a label with the innermost scope: inline assembly repeats its labels.
    pub(super) fn confine_label(&mut self, name: &'a str) {
        if self.is_nested() {
            let number = self.number(name.as_bytes(), 0, name.len());
            self.shadowed.push((number, UNSEEN));
        }
    }

    fn number(&mut self, text: &'a [u8], start: usize, end: usize) -> usize {
        let number = self.names.number(text, start, end);
        if number == self.bindings.len() {
            self.bindings.push(UNSEEN);
        }
        number
    }
}
