//! Which register, label or variable a name means at each point of a body.

use super::ranges::Ranges;
use crate::flow::step::{NOTHING, Value};
use crate::interner::Interner;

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

impl Binding {
    #[inline(always)]
    pub(super) const fn register(value: Value) -> Self {
        Self {
            value,
            role: Role::Register,
        }
    }
}

const UNSEEN: Binding = Binding::register(NOTHING);

/// The names in scope in one body.
pub(super) struct Scopes<'a> {
    pub(super) ranges: Ranges,
    names: Interner<'a>,
    /// By the number of the name.
    bindings: Vec<Binding>,
    /// The names that open scopes have redeclared, and what they meant outside those.
    shadowed: Vec<(usize, Binding)>,
    /// For each open inner scope, how many ranges and shadowed names there were outside it.
    open: Vec<(usize, usize)>,
}

impl<'a> Scopes<'a> {
    pub(super) fn new() -> Self {
        const USUAL_NAMES: usize = 31;
        Self {
            ranges: Ranges::EMPTY,
            names: Interner::with_capacity(USUAL_NAMES),
            bindings: Vec::with_capacity(USUAL_NAMES),
            shadowed: Vec::new(),
            open: Vec::new(),
        }
    }

    pub(super) fn open(&mut self) {
        self.open.push((self.ranges.count(), self.shadowed.len()));
    }

    pub(super) fn close(&mut self) {
        let Some((ranges, shadowed)) = self.open.pop() else {
            return;
        };
        self.ranges.truncate(ranges);
        while self.shadowed.len() > shadowed
            && let Some((number, binding)) = self.shadowed.pop()
        {
            self.bindings[number] = binding;
        }
    }

    pub(super) fn is_nested(&self) -> bool {
        !self.open.is_empty()
    }

    /// What a name outside the ranges stands for. At its first mention, it has no value yet.
    pub(super) fn binding(&mut self, name: &'a [u8]) -> &mut Binding {
        let number = self.number(name);
        &mut self.bindings[number]
    }

    /// Binds a name until the innermost scope closes.
    pub(super) fn declare(&mut self, name: &'a [u8], binding: Binding) {
        let number = self.number(name);
        let outer = std::mem::replace(&mut self.bindings[number], binding);
        if self.is_nested() {
            self.shadowed.push((number, outer));
        }
    }

    /// Ends a label with the innermost scope: inline assembly repeats its labels.
    pub(super) fn confine_label(&mut self, name: &'a [u8]) {
        if self.is_nested() {
            let number = self.number(name);
            self.shadowed.push((number, UNSEEN));
        }
    }

    fn number(&mut self, name: &'a [u8]) -> usize {
        let number = self.names.number(name);
        if number == self.bindings.len() {
            self.bindings.push(UNSEEN);
        }
        number
    }
}
