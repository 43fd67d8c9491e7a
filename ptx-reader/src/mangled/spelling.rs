//! Splits what the demangler writes into a name and parameters.
//!
//! The text alone would not do. A `>` may be an operator, and the demangler writes the `T*...` of
//! `<long, double>` as `long, double*`.

use std::fmt;

use cpp_demangle::{DemangleNodeType, DemangleWrite};

use crate::Demangled;

/// A symbol's spelling so far, with its latest outermost parentheses as the parameter list.
#[derive(Default)]
pub(super) struct Spelling {
    text: String,
    /// How long the text may grow.
    limit: usize,
    open_nodes: Vec<DemangleNodeType>,
    /// How many of those are names or template arguments, whose punctuation is their own.
    open_names: usize,
    /// How many are template parameters, in which a comma parts the members of a pack.
    open_packs: usize,
    open_parentheses: usize,
    list_start: usize,
    params: Vec<String>,
    /// Where the next parameter starts in `text`.
    param_start: usize,
    /// How many of `params` belong to the pack that is being written.
    pack_members: usize,
    /// Where the latest template parameter ends in `text`.
    pack_end: usize,
}

impl Spelling {
    pub(super) fn with_limit(limit: usize) -> Self {
        Self {
            limit,
            ..Self::default()
        }
    }

    pub(super) fn finish(mut self) -> Demangled {
        // Otherwise it is a variable, perhaps one that is local to a function.
        if self.text.ends_with(')') && self.param_start == self.text.len() {
            self.text.truncate(self.list_start);
        } else {
            self.params.clear();
        }
        Demangled {
            name: self.text,
            params: self.params,
        }
    }

    fn punctuation(&mut self, position: usize) {
        match (self.text.as_bytes()[position], self.open_parentheses) {
            (b'(', 0) => {
                self.params.clear();
                (self.list_start, self.param_start) = (position, position + 1);
                (self.open_parentheses, self.pack_members) = (1, 0);
            }
            (b',', 1) => self.end_param(position),
            (b')', 1) => {
                self.end_param(position);
                self.open_parentheses = 0;
            }
            (b'(', _) => self.open_parentheses += 1,
            (b')', 2..) => self.open_parentheses -= 1,
            _ => {}
        }
    }

    fn end_param(&mut self, end: usize) {
        let start = std::mem::replace(&mut self.param_start, end + 1);
        let is_expansion = self.open_packs == 0 && self.pack_end >= start;
        let member_end = if is_expansion { self.pack_end } else { end };
        let member = self.text[start..member_end].trim_ascii();
        if !member.is_empty() {
            self.params.push(member.to_owned());
            self.pack_members += 1;
        }
        if self.open_packs == 0 {
            // Each copy of what follows the pack counts towards the limit.
            let first = self.params.len() - std::mem::take(&mut self.pack_members);
            let suffix = &self.text[member_end..end];
            self.limit = (self.limit).saturating_sub(suffix.len() * (self.params.len() - first));
            if self.text.len() <= self.limit {
                (self.params[first..].iter_mut()).for_each(|member| *member += suffix);
            }
        }
    }

    fn count_of(&mut self, node: DemangleNodeType) -> Option<&mut usize> {
        match node {
            DemangleNodeType::TemplateArgs | DemangleNodeType::UnqualifiedName => {
                Some(&mut self.open_names)
            }
            DemangleNodeType::TemplateParam if self.open_names == 0 => Some(&mut self.open_packs),
            _ => None,
        }
    }
}

impl DemangleWrite for Spelling {
    fn push_demangle_node(&mut self, node: DemangleNodeType) {
        self.open_nodes.push(node);
        if let Some(count) = self.count_of(node) {
            *count += 1;
        }
    }

    fn pop_demangle_node(&mut self) {
        let Some(node) = self.open_nodes.pop() else {
            return;
        };
        if let Some(count) = self.count_of(node) {
            *count = count.saturating_sub(1);
        }
        if let (DemangleNodeType::TemplateParam, 0, 1) =
            (node, self.open_names, self.open_parentheses)
        {
            self.pack_end = self.text.len();
        }
    }

    fn write_string(&mut self, text: &str) -> fmt::Result {
        let (start, bytes) = (self.text.len(), text.as_bytes());
        self.text.push_str(text);
        let mut index = 0;
        while self.open_names == 0 && index < bytes.len() {
            if let b'(' | b')' | b',' = bytes[index] {
                self.punctuation(start + index);
            }
            index += 1;
        }
        if start + bytes.len() > self.limit {
            return Err(fmt::Error);
        }
        Ok(())
    }
}
