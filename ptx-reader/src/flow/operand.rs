//! Reads an instruction's operands, whatever their shape.

use super::facts::{Rank, uses};
use super::lower::Lowering;
use super::scope::{Binding, Role};
use super::step::{NOTHING, Op, Value};
use crate::syntax::{Constant, TokenKind};

/// One operand: a name, a literal, or several of them in brackets.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub(super) shape: Shape,
    /// Its first name, or [`NOTHING`].
    pub(super) value: Value,
    pub(super) role: Role,
    /// Where its other names lie in [`Lowering::members`].
    pub(super) others: (usize, usize),
    /// Where the text of its last number or name lies in the source.
    text: (usize, usize),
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
    pub(super) fn is_missing(&self) -> bool {
        matches!(self.shape, Shape::Missing)
    }

    pub(super) fn is_single(&self) -> bool {
        self.others.0 == self.others.1
    }
}

impl<'a> Lowering<'_, '_, 'a> {
    pub(super) fn operand(&mut self) -> Operand {
        let mut operand = Operand {
            shape: Shape::Missing,
            value: NOTHING,
            role: Role::Register,
            others: (self.member_count, self.member_count),
            text: (0, 0),
            has_number: false,
            is_negative: false,
        };
        if let Some(lexeme) = self.statements.lone_operand() {
            (operand.shape, operand.text) = (Shape::Plain, (lexeme.start, lexeme.end));
            match lexeme.kind {
                TokenKind::Word => {
                    Binding {
                        value: operand.value,
                        role: operand.role,
                    } = self.resolve(&lexeme)
                }
                _ => operand.has_number = true,
            }
            return operand;
        }
        let (mut shape, mut depth, mut is_first) = (Shape::Plain, 0, true);
        loop {
            let lexeme = self.statements.operand_lexeme();
            match lexeme.kind {
                TokenKind::End => break,
                TokenKind::Punctuation(b',') if depth <= 0 => break,
                TokenKind::Word => {
                    let binding = self.resolve(&lexeme);
                    if is_first {
                        (operand.value, operand.role) = (binding.value, binding.role);
                    } else {
                        self.members.truncate(self.member_count);
                        self.members.push(binding.value);
                        self.member_count += 1;
                        operand.others.1 = self.member_count;
                    }
                    operand.text = (lexeme.start, lexeme.end);
                    is_first = false;
                }
                TokenKind::Number => {
                    operand.text = (lexeme.start, lexeme.end);
                    operand.has_number = true;
                    is_first = false;
                }
                TokenKind::Punctuation(b'-' | b'~') => operand.is_negative = true,
                TokenKind::Punctuation(bracket @ (b'[' | b'(' | b'{')) => {
                    match (depth, bracket) {
                        (0, b'[') => shape = Shape::Address,
                        (0, b'(') => shape = Shape::Parenthesised,
                        _ => {}
                    }
                    depth += 1;
                }
                TokenKind::Punctuation(b']' | b')' | b'}') => depth -= 1,
                _ => {}
            }
            operand.shape = shape;
        }
        operand
    }

    /// The next operand as one value.
    pub(super) fn source(&mut self) -> Value {
        let operand = self.operand();
        self.value_of(&operand)
    }

    /// An operand as one value. If it is several, or the address of a `.param`, they escape.
    pub(super) fn value_of(&mut self, operand: &Operand) -> Value {
        if operand.others.0 == operand.others.1 && !matches!(operand.role, Role::Param(_)) {
            return operand.value;
        }
        self.escape(operand);
        self.temporary(Op::Define(Rank::Unknown), NOTHING, NOTHING)
    }

    /// Calls `visit` on each name in an operand.
    pub(super) fn each(&mut self, operand: &Operand, mut visit: impl FnMut(&mut Self, Value)) {
        visit(self, operand.value);
        let mut index = operand.others.0;
        while index < operand.others.1 {
            visit(self, self.members[index]);
            index += 1;
        }
    }

    pub(super) fn escape(&mut self, operand: &Operand) {
        self.each(operand, |lowering, value| {
            lowering.mark(value, uses::ESCAPES)
        });
    }

    /// The operands that nothing has asked for escape: cache hints, barriers, or something new.
    pub(super) fn escape_remaining(&mut self) {
        while self.statements.has_operands() {
            let operand = self.operand();
            self.escape(&operand);
        }
    }

    /// The bits of an operand that is an integer literal.
    pub(super) fn literal(&self, operand: &Operand) -> Option<u64> {
        if operand.value != NOTHING || !operand.is_single() {
            return None;
        }
        let bits = Constant::parse(self.text_of(operand))?.integer()?;
        Some(if operand.is_negative {
            bits.wrapping_neg()
        } else {
            bits
        })
    }

    pub(super) fn text_of(&self, operand: &Operand) -> &'a str {
        let source = self.statements.lexer.source;
        str::from_utf8(&source[operand.text.0..operand.text.1]).unwrap_or_default()
    }
}
