//! Reads an instruction's operands, whatever their shape.
//!
//! They are most of a file, so they are read from its bytes, with no tokens in between. The cursor
//! rests on the start of an operand, or on what ends the statement.

use super::Lowering;
use super::scope::{Binding, Role};
use super::statement::trim_blanks;
use crate::flow::facts::{rank, uses};
use crate::flow::step::{NOTHING, Op, Value};
use crate::scan::{ByteSet, window};
use crate::syntax::lexer::IN_WORD;
use crate::syntax::{Constant, TokenKind};

/// Bytes that can neither end a statement nor hide its end.
static IN_PLAIN_OPERANDS: ByteSet = ByteSet::alphanumeric().and(b" \t_$%.,[]+-!|");
static IN_OFFSET: ByteSet = ByteSet::of(b"+-0123456789");

/// One operand: a name, a literal, or several of them in brackets.
#[derive(Clone, Copy)]
pub(super) struct Operand<'a> {
    pub(super) shape: Shape,
    /// What its first name stands for.
    pub(super) value: Value,
    pub(super) role: Role,
    /// Where its other names lie in [`Lowering::members`].
    pub(super) others: (u32, u32),
    /// Its last number or name, unless it is a lone register.
    pub(super) text: &'a [u8],
    pub(super) has_number: bool,
    is_negative: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// The instruction has no more operands.
    Missing,
    /// A name, a literal, `p|q` or `{a, b}`.
    Plain,
    /// `[a + 4]`
    Address,
    /// `(a, b)`
    Parenthesised,
}

impl Operand<'_> {
    const EMPTY: Self = Self {
        shape: Shape::Plain,
        value: NOTHING,
        role: Role::Register,
        others: (0, 0),
        text: &[],
        has_number: false,
        is_negative: false,
    };

    pub(super) fn is_missing(&self) -> bool {
        matches!(self.shape, Shape::Missing)
    }

    #[inline(always)]
    pub(super) fn is_single(&self) -> bool {
        self.others.0 == self.others.1
    }

    /// Its bits, if it is an integer literal.
    pub(super) fn literal(&self) -> Option<u64> {
        if self.value != NOTHING || !self.is_single() {
            return None;
        }
        let bits = Constant::integer_literal(self.text)?;
        Some(if self.is_negative {
            bits.wrapping_neg()
        } else {
            bits
        })
    }
}

impl<'a> Lowering<'_, '_, 'a> {
    #[inline(always)]
    pub(super) fn has_operands(&self) -> bool {
        !matches!(self.rest, [] | [b';' | b'}', ..])
    }

    #[inline(always)]
    pub(super) fn operand(&mut self) -> Operand<'a> {
        match self.lone_register() {
            None => self.other_operand(),
            Some(value) => Operand {
                value,
                ..Operand::EMPTY
            },
        }
    }

    /// The next operand as one value.
    #[inline(always)]
    pub(super) fn source(&mut self) -> Value {
        match self.lone_register() {
            None => self.any_source(),
            Some(value) => value,
        }
    }

    /// Takes the next operand if it is one register of a range.
    #[inline(always)]
    fn lone_register(&mut self) -> Option<Value> {
        if let Some(name @ &[b'%', ..]) = self.rest.first_chunk::<8>()
            && let Some((value, length)) = self.scopes.ranges.find(u64::from_le_bytes(*name))
            && self.end_operand(&self.rest[length..])
        {
            return Some(value);
        }
        None
    }

    fn any_source(&mut self) -> Value {
        if self.lone_number().is_some() {
            return NOTHING;
        }
        let operand = self.any_operand();
        self.value_of(&operand)
    }

    /// Takes the next operand if it is one number, and returns that without its sign.
    #[inline(always)]
    fn lone_number(&mut self) -> Option<&'a [u8]> {
        let ([b'-', text @ ..] | text) = self.rest;
        if let [b'0'..=b'9', digits @ ..] = text
            && let rest = IN_WORD.trim(digits)
            && self.end_operand(rest)
        {
            return Some(&text[..text.len() - rest.len()]);
        }
        None
    }

    /// Takes the next operand if it is `[%rd1]` or `[%rd1+4]`, and returns its register.
    #[inline(always)]
    fn simple_address(&mut self) -> Option<Value> {
        if let [b'[', name @ ..] = self.rest
            && let [b'%', ..] = name
            && let Some((value, length)) = self.scopes.ranges.find(window(name))
            && let offset @ [b']' | b'+', ..] = &name[length..]
            && let [b']', rest @ ..] = IN_OFFSET.trim(offset)
            && self.end_operand(rest)
        {
            return Some(value);
        }
        None
    }

    /// Takes an operand that is no lone register.
    fn other_operand(&mut self) -> Operand<'a> {
        let is_negative = matches!(self.rest, [b'-', ..]);
        if let Some(value) = self.simple_address() {
            Operand {
                shape: Shape::Address,
                value,
                ..Operand::EMPTY
            }
        } else if let Some(text) = self.lone_number() {
            Operand {
                text,
                has_number: true,
                is_negative,
                ..Operand::EMPTY
            }
        } else {
            self.any_operand()
        }
    }

    /// Moves on to the next operand, if `text` starts with what usually ends one.
    #[inline(always)]
    fn end_operand(&mut self, text: &'a [u8]) -> bool {
        let ([b',', b' ', rest @ ..] | rest @ [b';', ..]) = text else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn any_operand(&mut self) -> Operand<'a> {
        let mut operand = Operand {
            others: (self.member_count, self.member_count),
            ..Operand::EMPTY
        };
        if !self.has_operands() {
            operand.shape = Shape::Missing;
        }
        let (mut text, mut depth, mut open_vectors, mut is_first) = (self.rest, 0, 0, true);
        while let [byte, ref after @ ..] = *text {
            let mut rest = after;
            match byte {
                b'%' if !matches!(*after, [next, ..] if IN_WORD.has(next)) => {}
                b'%' | b'a'..=b'z' | b'$' | b'_' | b'A'..=b'Z' => {
                    let binding;
                    (binding, operand.text, rest) = self.name(text);
                    if is_first {
                        (operand.value, operand.role) = (binding.value, binding.role);
                    } else {
                        self.members.truncate(self.member_count as usize);
                        self.members.push(binding.value);
                        self.member_count += 1;
                        operand.others.1 = self.member_count;
                    }
                    is_first = false;
                }
                b'0'..=b'9' => {
                    rest = IN_WORD.trim(after);
                    operand.text = &text[..text.len() - rest.len()];
                    (operand.has_number, is_first) = (true, false);
                }
                b',' if depth <= 0 && open_vectors == 0 => {
                    text = trim_blanks(after);
                    break;
                }
                b'{' => (depth, open_vectors) = (depth + 1, open_vectors + 1),
                b'}' if open_vectors > 0 => (depth, open_vectors) = (depth - 1, open_vectors - 1),
                b';' | b'}' => break,
                b'[' if depth == 0 => (depth, operand.shape) = (1, Shape::Address),
                b'(' if depth == 0 => (depth, operand.shape) = (1, Shape::Parenthesised),
                b'[' | b'(' => depth += 1,
                b']' | b')' => depth -= 1,
                b'-' | b'~' => operand.is_negative = true,
                // A comment, a string, a modifier or a fraction, which are the lexer's business.
                b'/' | b'#' | b'"' | b'.' => {
                    let token = self.statements.skip_to(text);
                    rest = self.statements.rest();
                    if rest.len() == text.len() {
                        rest = &text[token.end - token.start..];
                        operand.has_number |= token.kind == TokenKind::Number;
                        is_first &= !operand.has_number;
                    }
                }
                _ => {}
            }
            text = rest;
        }
        self.rest = text;
        operand
    }

    /// What the word that starts `text` stands for, the word itself, and the text after it.
    #[inline(always)]
    fn name(&mut self, text: &'a [u8]) -> (Binding, &'a [u8], &'a [u8]) {
        if let Some((value, length)) = self.scopes.ranges.find(window(text))
            && let (name, rest) = text.split_at(length)
            && !matches!(*rest, [next, ..] if IN_WORD.has(next))
        {
            return (Binding::register(value), name, rest);
        }
        let rest = IN_WORD.trim_long(&text[1..]);
        let name = &text[..text.len() - rest.len()];
        let binding = match self.scopes.ranges.find_word(name) {
            Some(value) => Binding::register(value),
            None => self.resolve(name),
        };
        (binding, name, rest)
    }

    /// Steps over the operands, unless it takes reading them to find their end.
    #[inline(always)]
    pub(super) fn skip_plain_operands(&mut self) -> bool {
        let rest @ [b';', ..] = IN_PLAIN_OPERANDS.trim_long(self.rest) else {
            return false;
        };
        self.rest = rest;
        true
    }

    /// An operand as one value. If it is several, or the address of a `.param`, they escape.
    pub(super) fn value_of(&mut self, operand: &Operand) -> Value {
        if operand.is_single() && !matches!(operand.role, Role::Param(_)) {
            return operand.value;
        }
        self.escape(operand);
        self.temporary(Op::Define(rank::UNKNOWN), NOTHING, NOTHING)
    }

    /// The names after the first in an operand.
    pub(super) fn others(&self, operand: &Operand) -> &[Value] {
        &self.members[operand.others.0 as usize..operand.others.1 as usize]
    }

    /// Calls `visit` on each name in an operand.
    #[inline]
    pub(super) fn each(&mut self, operand: &Operand, mut visit: impl FnMut(&mut Self, Value)) {
        visit(self, operand.value);
        let mut index = operand.others.0;
        while index < operand.others.1 {
            visit(self, self.members[index as usize]);
            index += 1;
        }
    }

    pub(super) fn escape(&mut self, operand: &Operand) {
        self.each(operand, |lowering, value| {
            lowering.mark(value, uses::ESCAPES)
        });
    }

    /// The operands that nothing has asked for escape: cache hints, barriers, or something new.
    #[inline(always)]
    pub(super) fn escape_remaining(&mut self) {
        while self.has_operands() {
            let operand = self.any_operand();
            self.escape(&operand);
        }
    }
}
