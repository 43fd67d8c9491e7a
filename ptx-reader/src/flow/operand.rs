//! Reads an instruction's operands, whatever their shape.
//!
//! They are most of a file, so they are read from its bytes, with no tokens in between. The cursor
//! rests on the start of an operand, or on what ends the statement.

use super::facts::{rank, uses};
use super::lower::Lowering;
use super::scope::{Binding, Role};
use super::step::{NOTHING, Op, Value};
use crate::scan::{ByteSet, window};
use crate::syntax::lexer::{BLANK, IN_WORD};
use crate::syntax::{Constant, TokenKind};

/// Bytes that can neither end a statement nor hide its end.
static IN_PLAIN_OPERANDS: ByteSet = ByteSet::alphanumeric().and(b" \t_$%.,[]+-!|");

/// One operand: a name, a literal, or several of them in brackets.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub(super) shape: Shape,
    /// Its first name, or [`NOTHING`].
    pub(super) value: Value,
    pub(super) role: Role,
    /// Where its other names lie in [`Lowering::members`].
    pub(super) others: (u32, u32),
    /// Where its last number, or name outside the ranges, lies in the text.
    text: (u32, u32),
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

impl Operand {
    const EMPTY: Self = Self {
        shape: Shape::Plain,
        value: NOTHING,
        role: Role::Register,
        others: (0, 0),
        text: (0, 0),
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
}

impl<'a> Lowering<'_, '_, 'a> {
    #[inline(always)]
    pub(super) fn has_operands(&self) -> bool {
        !matches!(self.byte(self.position), b';' | b'}' | 0)
    }

    #[inline(always)]
    pub(super) fn operand(&mut self) -> Operand {
        match self.lone_register() {
            NOTHING => self.compound_operand(),
            value => Operand {
                value,
                ..Operand::EMPTY
            },
        }
    }

    /// The next operand as one value.
    #[inline(always)]
    pub(super) fn source(&mut self) -> Value {
        match self.lone_register() {
            NOTHING => self.other_source(),
            value => value,
        }
    }

    /// Takes the next operand if it is one register of a range, and otherwise gives [`NOTHING`].
    #[inline(always)]
    fn lone_register(&mut self) -> Value {
        let Some(ahead @ &[b'%', ..]) = self.text[self.position..].first_chunk::<10>() else {
            return NOTHING;
        };
        let [ref name @ .., _, _] = *ahead;
        let (value, length) = self.scopes.ranges.find(u64::from_le_bytes(*name));
        // A name that is not found has no length, so its `%` is met here.
        self.position += match ahead[length] {
            b',' if ahead[length + 1] == b' ' => length + 2,
            b',' => length + 1,
            b';' => length,
            _ => return NOTHING,
        };
        value
    }

    fn other_source(&mut self) -> Value {
        let (text, start) = (self.text, self.position);
        if let b'0'..=b'9' | b'-' = self.byte(start) {
            let end = IN_WORD.skip_few(text, start + 1);
            let is_number = text[start] != b'-' || self.byte(start + 1).is_ascii_digit();
            match self.byte(end) {
                b';' if is_number => {
                    self.position = end;
                    return NOTHING;
                }
                b',' if is_number => {
                    self.position = BLANK.skip_few(text, end + 1);
                    return NOTHING;
                }
                _ => {}
            }
        }
        let operand = self.compound_operand();
        self.value_of(&operand)
    }

    fn compound_operand(&mut self) -> Operand {
        let mut operand = Operand {
            others: (self.member_count, self.member_count),
            ..Operand::EMPTY
        };
        if !self.has_operands() {
            operand.shape = Shape::Missing;
        }
        let (text, mut position) = (self.text, self.position);
        let (mut depth, mut open_vectors, mut is_first) = (0, 0, true);
        while position < text.len() {
            let start = position;
            position += 1;
            match text[start] {
                b'%' if !IN_WORD.has(self.byte(position)) => {}
                b'%' | b'a'..=b'z' | b'$' | b'_' | b'A'..=b'Z' => {
                    let (value, length) = self.scopes.ranges.find(window(text, start));
                    let end = start + length;
                    let binding = if value != NOTHING && !IN_WORD.has(self.byte(end)) {
                        position = end;
                        let role = Role::Register;
                        Binding { value, role }
                    } else {
                        position = IN_WORD.skip(text, position);
                        operand.text = (start as u32, position as u32);
                        self.resolve(&text[start..position])
                    };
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
                    position = IN_WORD.skip_few(text, position);
                    operand.text = (start as u32, position as u32);
                    (operand.has_number, is_first) = (true, false);
                }
                b',' if depth <= 0 && open_vectors == 0 => {
                    position = BLANK.skip_few(text, position);
                    break;
                }
                b'}' if open_vectors > 0 => (depth, open_vectors) = (depth - 1, open_vectors - 1),
                b';' | b'}' => {
                    position = start;
                    break;
                }
                b'{' => (depth, open_vectors) = (depth + 1, open_vectors + 1),
                b'[' if depth == 0 => (depth, operand.shape) = (1, Shape::Address),
                b'(' if depth == 0 => (depth, operand.shape) = (1, Shape::Parenthesised),
                b'[' | b'(' => depth += 1,
                b']' | b')' => depth -= 1,
                b'-' | b'~' => operand.is_negative = true,
                // A comment, a string, a modifier or a fraction, which are the lexer's business.
                b'/' | b'#' | b'"' | b'.' => {
                    let lexeme = self.statements.seek(start);
                    if lexeme.start > start {
                        position = lexeme.start;
                    } else {
                        position = lexeme.end;
                        operand.has_number |= lexeme.kind == TokenKind::Number;
                        is_first &= !operand.has_number;
                    }
                }
                _ => {}
            }
        }
        self.position = position;
        operand
    }

    /// Steps over the operands, unless it takes reading them to find their end.
    #[inline(always)]
    pub(super) fn skip_plain_operands(&mut self) -> bool {
        let end = IN_PLAIN_OPERANDS.skip(self.text, self.position);
        let is_plain = self.byte(end) == b';';
        if is_plain {
            self.position = end;
        }
        is_plain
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
            let operand = self.compound_operand();
            self.escape(&operand);
        }
    }

    /// The bits of an operand that is an integer literal.
    pub(super) fn literal(&self, operand: &Operand) -> Option<u64> {
        if operand.value != NOTHING || !operand.is_single() {
            return None;
        }
        let bits = Constant::integer_literal(self.text_of(operand))?;
        Some(if operand.is_negative {
            bits.wrapping_neg()
        } else {
            bits
        })
    }

    pub(super) fn text_of(&self, operand: &Operand) -> &'a [u8] {
        &self.text[operand.text.0 as usize..operand.text.1 as usize]
    }
}
