//! Which register, label or variable a name means at each point of a body.

use std::collections::HashMap;

use super::names::Names;
use super::step::{NOTHING, Value};
use crate::syntax::Module;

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
    pub(super) const UNSEEN: Self = Self {
        value: NOTHING,
        role: Role::Register,
    };
}

/// The names in scope. One serves a whole module, whose bodies use the same names over and over.
pub(super) struct Scopes<'a> {
    names: Names<'a>,
    /// By the number of the name.
    bindings: Vec<Binding>,
    /// The names that this body has mentioned, and what they meant outside it.
    mentioned: Vec<(usize, Binding)>,
    /// The names that open scopes have redeclared, and what they meant outside those.
    shadowed: Vec<(usize, Binding)>,
    open: Vec<Scope>,
    scopes_opened: usize,
    /// For each `%r` of a `%r<9>` or `%r1`, the latest scope to declare one.
    stems: HashMap<&'a str, usize>,
}

struct Scope {
    number: usize,
    shadowed_before: usize,
}

impl<'a> Scopes<'a> {
    pub(super) fn of(module: &Module<'a>) -> Self {
        let mut scopes = Self {
            names: Names::new(),
            bindings: Vec::new(),
            mentioned: Vec::new(),
            shadowed: Vec::new(),
            open: Vec::new(),
            scopes_opened: 0,
            stems: HashMap::new(),
        };
        for variable in &module.variables {
            let number = scopes.number(variable.name);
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
        self.scopes_opened += 1;
        self.open.push(Scope {
            number: self.scopes_opened,
            shadowed_before: self.shadowed.len(),
        });
    }

    pub(super) fn close(&mut self) {
        let keep = self.open.pop().map_or(0, |scope| scope.shadowed_before);
        while self.shadowed.len() > keep
            && let Some((number, binding)) = self.shadowed.pop()
        {
            self.bindings[number] = binding;
        }
    }

    /// What `text[start..end]` stands for. At its first mention, it is given the value `fresh`.
    pub(super) fn resolve(
        &mut self,
        text: &'a [u8],
        start: usize,
        end: usize,
        fresh: Value,
    ) -> Binding {
        let number = self.names.number(text, start, end);
        if number == self.bindings.len() {
            self.bindings.push(Binding::UNSEEN);
        }
        let binding = &mut self.bindings[number];
        if binding.value == NOTHING {
            self.mentioned.push((number, *binding));
            binding.value = fresh;
        }
        *binding
    }

    /// Binds a name until the innermost scope closes.
    pub(super) fn declare(&mut self, name: &'a str, binding: Binding) {
        let number = self.number(name);
        self.shadowed.push((number, self.bindings[number]));
        self.bindings[number] = binding;
    }

    /// Ends a label with the innermost scope: inline assembly repeats its labels.
    pub(super) fn confine_label(&mut self, name: &'a str) {
        if self.open.len() > 1 {
            let number = self.number(name);
            self.shadowed.push((number, Binding::UNSEEN));
        }
    }

    /// Notes that registers named `stem` and a number are declared here. Since a range is not
    /// expanded, returns whether one here might hide a register of an outer scope.
    pub(super) fn declare_stem(&mut self, stem: &'a str) -> bool {
        let here = self.open.last().map_or(0, |scope| scope.number);
        let latest = self.stems.entry(stem).or_insert(here);
        let is_open = self
            .open
            .binary_search_by_key(latest, |scope| scope.number)
            .is_ok();
        if !is_open {
            *latest = here;
        }
        *latest != here
    }

    fn number(&mut self, name: &'a str) -> usize {
        let number = self.names.number(name.as_bytes(), 0, name.len());
        if number == self.bindings.len() {
            self.bindings.push(Binding::UNSEEN);
        }
        number
    }
}
