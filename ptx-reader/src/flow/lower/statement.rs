//! Goes through the statements of a body.
//!
//! What compilers write over and over is recognised from its bytes. Anything else is left to
//! [`Statements`](crate::syntax::Statements), which would read those the same way, only slower.

use std::borrow::Cow;

use super::Lowering;
use super::opcode::Opcode;
use super::scope::Role;
use crate::Error;
use crate::flow::step::{NOTHING, Op};
use crate::scan::ByteSet;
use crate::syntax::Statement;
use crate::syntax::lexer::{BLANK, IN_LINE, IN_NAME, IN_WORD};

/// What follows an opcode, and neither a label nor the first part of `ld .global`.
static AFTER_OPCODE: ByteSet = ByteSet::alphanumeric().and(b"%$_[{(;");

/// The text after its leading blanks. The parser has refused every other control character.
#[inline(always)]
pub(super) fn trim_blanks(text: &[u8]) -> &[u8] {
    // Compilers write one or two, and a loop costs several times as much as these tests.
    match text {
        [..=b' ', rest @ ..] if matches!(rest, [b'!'..=b'~', ..]) => rest,
        [..=b' ', ..=b' ', rest @ ..] if matches!(rest, [b'!'..=b'~', ..]) => rest,
        _ => trim_many_blanks(text),
    }
}

#[inline(never)]
fn trim_many_blanks(text: &[u8]) -> &[u8] {
    BLANK.trim(text)
}

impl<'a> Lowering<'_, '_, 'a> {
    pub(super) fn body(&mut self) -> Result<(), Error> {
        loop {
            self.member_count = 0;
            let text = trim_blanks(self.rest);
            self.rest = text;
            match text {
                [] => return Ok(()),
                [b'a'..=b'z', ..] if self.familiar_instruction(text, false) => {}
                [b'@', b'%', register @ ..] | [b'@', b'!', b'%', register @ ..]
                    if self.familiar_instruction(after_guard(register), true) => {}
                [b'/', b'/', comment @ ..] => self.rest = IN_LINE.trim_long(comment),
                [b'$', ..] if self.plain_label() => {}
                [b'.', b'r', b'e', b'g', b' ', rest @ ..] if self.named_registers(rest) => {}
                [b';', rest @ ..] => self.rest = rest,
                [b'{', rest @ ..] => {
                    self.scopes.open();
                    self.rest = rest;
                }
                [b'}', rest @ ..] => {
                    self.scopes.close();
                    self.rest = rest;
                }
                _ => self.statement()?,
            }
        }
    }

    /// Takes the instruction that starts `text`, if its opcode has come before.
    #[inline(always)]
    fn familiar_instruction(&mut self, text: &'a [u8], is_guarded: bool) -> bool {
        let Some((&opcode, rest)) = self.context.opcodes.find(text) else {
            return false;
        };
        match trim_blanks(rest) {
            operands @ &[first, ..] if AFTER_OPCODE.has(first) => self.rest = operands,
            _ => return false,
        }
        self.is_guarded = is_guarded;
        self.instruction(opcode);
        if let [b';', rest @ ..] = self.rest {
            self.rest = rest;
        }
        true
    }

    /// Takes the label that comes next, if a blank follows it.
    fn plain_label(&mut self) -> bool {
        let (name, [b':', ..=b' ', rest @ ..]) = IN_WORD.split(self.rest) else {
            return false;
        };
        self.label(name);
        self.rest = rest;
        true
    }

    /// Takes the rest of `.reg .f16 low,high;`, which inline assembly repeats at every use. If it
    /// turns out to be anything else, its first names are declared twice, which does no harm.
    fn named_registers(&mut self, text: &'a [u8]) -> bool {
        let ([b'.', b'b' | b'f' | b'p' | b's' | b'u', ..], mut text) = IN_WORD.split(text) else {
            return false;
        };
        loop {
            let (name @ [b'a'..=b'z', ..], [end @ (b',' | b';'), rest @ ..]) =
                IN_NAME.split(trim_blanks(text))
            else {
                return false;
            };
            self.declare_name(name, Role::Register);
            if *end == b';' {
                self.rest = rest;
                return true;
            }
            text = rest;
        }
    }

    fn statement(&mut self) -> Result<(), Error> {
        self.statements.skip_to(self.rest);
        let statement = self.statements.next();
        self.rest = self.statements.rest();
        match statement {
            Some(Ok(Statement::Instruction(ref instruction))) => {
                self.is_guarded = instruction.guard.is_some();
                let opcode = match instruction.opcode {
                    Cow::Borrowed(word) => self.context.opcodes.get(word),
                    Cow::Owned(ref words) => Opcode::of(words),
                };
                self.instruction(opcode);
            }
            // Braces and labels come this way after a block comment.
            Some(Ok(Statement::Open)) => self.scopes.open(),
            Some(Ok(Statement::Close)) => self.scopes.close(),
            Some(Ok(Statement::Label(name))) => self.label(name.as_bytes()),
            Some(Ok(Statement::Declarations(ref declarations))) => {
                for declaration in declarations {
                    self.declare(declaration);
                }
            }
            Some(Ok(Statement::Directive(".branchtargets"))) => self.branch_targets(),
            Some(Ok(Statement::Directive(name))) => {
                // Without a `;` of its own, any other would swallow the next instruction.
                self.is_beyond_us |= !matches!(
                    name,
                    ".pragma" | ".callprototype" | ".calltargets" | ".file"
                );
                self.statements.skip_operands();
                self.rest = self.statements.rest();
            }
            Some(Ok(Statement::Location { .. })) | None => {}
            Some(Err(error)) => return Err(error),
        }
        Ok(())
    }

    fn label(&mut self, name: &'a [u8]) {
        let label = self.resolve(name).value;
        self.scopes.confine_label(name);
        self.emit(Op::Label, NOTHING, label, NOTHING);
    }

    fn branch_targets(&mut self) {
        while self.has_operands() {
            let target = self.operand();
            // `L<4>` abbreviates four labels.
            self.is_beyond_us |= target.has_number;
            self.emit(Op::Jump, NOTHING, target.value, NOTHING);
        }
    }
}

/// The text after a predicate's name, which lacks its `%`; nothing if there is no name.
fn after_guard(register: &[u8]) -> &[u8] {
    match IN_WORD.trim(register) {
        rest if rest.len() < register.len() => trim_blanks(rest),
        _ => &[],
    }
}
