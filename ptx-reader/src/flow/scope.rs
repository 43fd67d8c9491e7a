//! Which register, label or variable a name means at each point of a body.

use super::names::Names;
use super::step::{NOTHING, Value};
use crate::syntax::Module;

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
    /// The bytes of `%r`.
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
    /// For each open scope, how many ranges and shadowed names there were outside it.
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

    /// Forgets the last body, and opens the outermost scope of another.
    pub(super) fn start_body(&mut self) {
        while !self.open.is_empty() {
            self.close();
        }
        while let Some((number, binding)) = self.mentioned.pop() {
            self.bindings[number] = binding;
        }
        self.open();
    }

    pub(super) fn open(&mut self) {
        self.open.push((self.range_count, self.shadowed.len()));
    }

    pub(super) fn close(&mut self) {
        let (ranges, shadowed) = self.open.pop().unwrap_or_default();
        self.range_count = ranges;
        while self.shadowed.len() > shadowed
            && let Some((number, binding)) = self.shadowed.pop()
        {
            self.bindings[number] = binding;
        }
    }

    pub(super) fn is_nested(&self) -> bool {
        self.open.len() > 1
    }

    /// The register of a range that `text[start..end]` names, or [`NOTHING`].
    pub(super) fn in_range(&self, text: &[u8], start: usize, end: usize) -> Value {
        let (mut stem, mut position) = (0, start);
        while position < end && !matches!(text[position], b'0'..=b'9') {
            stem = stem << 8 | text[position] as u64;
            position += 1;
        }
        if position == end || position > start + 8 || end > position + 9 {
            return NOTHING;
        }
        let mut index = 0;
        while position < end {
            let digit @ b'0'..=b'9' = text[position] else {
                return NOTHING;
            };
            index = index * 10 + (digit - b'0') as u32;
            position += 1;
        }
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
            && stem.len() <= 8
            && !stem.bytes().any(|byte| byte.is_ascii_digit());
        if fits {
            let stem = stem.bytes().fold(0, |stem, byte| stem << 8 | byte as u64);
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
