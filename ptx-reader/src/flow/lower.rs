//! Turns the statements of a body into steps.

use std::borrow::Cow;
use std::collections::HashMap;

use super::facts::rank;
use super::opcode::Opcode;
use super::opcode_cache::OpcodeCache;
use super::scope::{Binding, Role, Scopes};
use super::step::{NOTHING, Op, Program, Step, Value};
use super::{Callee, Sought, ssa};
use crate::interner::Interner;
use crate::scan::{ByteSet, window};
use crate::syntax::lexer::{BLANK, IN_LINE, IN_WORD};
use crate::syntax::{Body, Declaration, Module, Routine, Statement, Statements};
use crate::{Error, Space};

static STARTS_OPERANDS: ByteSet = ByteSet::alphanumeric().and(b"%$_[{(;");
/// Compilers' output has a step for about every 28 bytes.
const BYTES_PER_STEP: usize = 24;

pub(super) enum Lowered<'a> {
    Program(Program),
    /// These callees must be summarised first.
    Needs(Vec<&'a [u8]>),
    /// The body is beyond the analysis, so nothing is claimed about it.
    Nothing,
}

/// What the bodies of a module share.
pub(super) struct Context<'m, 'a> {
    pub(super) callees: HashMap<&'a [u8], Callee<'m, 'a>>,
    /// The function that each alias stands for.
    pub(super) aliases: HashMap<&'a [u8], &'a [u8]>,
    variables: Interner<'a>,
    opcodes: OpcodeCache<'a>,
}

impl<'m, 'a> Context<'m, 'a> {
    pub(super) fn of(module: &'m Module<'a>) -> Self {
        let bodies = module.routines.iter().flat_map(|routine| &routine.body);
        let mut variables = Interner::with_capacity(module.variables.len());
        for variable in &module.variables {
            variables.insert(variable.name.as_bytes());
        }
        Self {
            callees: (module.routines.iter())
                .filter(|routine| !routine.is_kernel && routine.body.is_some())
                .map(|function| (function.name.as_bytes(), Callee::Unvisited(function)))
                .collect(),
            aliases: (module.aliases.iter())
                .map(|(alias, function)| (alias.as_bytes(), function.as_bytes()))
                .collect(),
            variables,
            opcodes: OpcodeCache::new(bodies.map(Body::size).sum()),
        }
    }

    pub(super) fn lower(
        &mut self,
        routine: &Routine<'a>,
        sought: Sought,
    ) -> Result<Lowered<'a>, Error> {
        let Some(body) = &routine.body else {
            return Ok(Lowered::Nothing);
        };
        let (text, position) = body.text();
        let lowering = Lowering {
            context: self,
            sought,
            text,
            position,
            statements: body.statements(),
            size: body.size(),
            scopes: Scopes::new(),
            program: Program {
                steps: Vec::with_capacity(body.size() / BYTES_PER_STEP),
                values: routine.params.len() as Value + 1,
                returned: Vec::new(),
            },
            members: Vec::new(),
            member_count: 0,
            return_variable: NOTHING,
            is_guarded: false,
            is_beyond_us: routine.returns.len() > 1,
            needs: Vec::new(),
        };
        lowering.run(routine)
    }
}

/// The state of lowering one body.
pub(super) struct Lowering<'c, 'm, 'a> {
    pub(super) context: &'c mut Context<'m, 'a>,
    pub(super) sought: Sought,
    /// The file up to the body's end, and how far it has been read.
    pub(super) text: &'a [u8],
    pub(super) position: usize,
    /// Reads whatever is not an instruction in its usual form.
    pub(super) statements: Statements<'a>,
    /// The body's length in bytes.
    size: usize,
    pub(super) scopes: Scopes<'a>,
    pub(super) program: Program,
    /// Up to `member_count`, the names after the first in this instruction's operands.
    pub(super) members: Vec<Value>,
    pub(super) member_count: u32,
    pub(super) return_variable: Value,
    /// Whether this instruction may not run.
    pub(super) is_guarded: bool,
    is_beyond_us: bool,
    pub(super) needs: Vec<&'a [u8]>,
}

impl<'a> Lowering<'_, '_, 'a> {
    fn run(mut self, routine: &Routine<'a>) -> Result<Lowered<'a>, Error> {
        for (argument, param) in (1..).zip(&routine.params) {
            let value = self.declare(param);
            self.emit(Op::Move, value, argument, NOTHING);
        }
        for returned in &routine.returns {
            self.return_variable = self.declare(returned);
        }
        while self.position < self.text.len() {
            self.member_count = 0;
            self.is_guarded = false;
            if let Some(opcode) = self.familiar_opcode(self.position) {
                self.instruction(opcode);
                if self.byte(self.position) == b';' {
                    self.step_over(1);
                }
            } else if !self.other_plain_statement() {
                self.statement()?;
            }
        }
        self.leave();
        Ok(match () {
            () if self.is_beyond_us => Lowered::Nothing,
            () if !self.needs.is_empty() => Lowered::Needs(self.needs),
            () => ssa::rename(self.program).map_or(Lowered::Nothing, Lowered::Program),
        })
    }

    /// The byte at `position`, or NUL past the body's end.
    #[inline(always)]
    pub(super) fn byte(&self, position: usize) -> u8 {
        if position < self.text.len() {
            self.text[position]
        } else {
            0
        }
    }

    /// Steps over this many bytes and the blanks after them.
    #[inline(always)]
    fn step_over(&mut self, bytes: usize) {
        self.position = self.after_blanks(self.position + bytes);
    }

    /// The parser has refused every other control character.
    #[inline(always)]
    pub(super) fn after_blanks(&self, mut position: usize) -> usize {
        let text = self.text;
        // Compilers write one or two.
        while position + 2 < text.len() && text[position] <= b' ' {
            if text[position + 1] > b' ' {
                return position + 1;
            }
            if text[position + 2] > b' ' {
                return position + 2;
            }
            position += 3;
        }
        BLANK.skip_few(text, position)
    }

    /// Takes the opcode at `start`, if it has come before and is spaced as usual.
    #[inline(always)]
    fn familiar_opcode(&mut self, start: usize) -> Option<Opcode> {
        let Some((&opcode, length)) = self.context.opcodes.find(&self.text[start..]) else {
            return None;
        };
        let operands = self.after_blanks(start + length);
        // It may be a label, or have more modifiers.
        if !STARTS_OPERANDS.has(self.byte(operands)) {
            return None;
        }
        self.position = operands;
        Some(opcode)
    }

    /// Takes a brace, a comment, a label or a guarded instruction, if it is written as usual.
    fn other_plain_statement(&mut self) -> bool {
        let (text, start) = (self.text, self.position);
        match text[start..] {
            [b';' | ..=b' ', ..] => {}
            [b'{', ..] => self.scopes.open(),
            [b'}', ..] => self.scopes.close(),
            [b'/', b'/', ..] => self.position = IN_LINE.skip(text, start) - 1,
            [b'$', ..] => {
                let end = IN_WORD.skip(text, start);
                let [b':', ..=b' ', ..] = text[end..] else {
                    return false;
                };
                self.label(&text[start..end]);
                self.position = end;
            }
            [b'@', b'%', b'a'..=b'z', ..] | [b'@', b'!', b'%', b'a'..=b'z', ..] => {
                let opcode = self.after_blanks(IN_WORD.skip_few(text, start + 3));
                let Some(opcode) = self.familiar_opcode(opcode) else {
                    return false;
                };
                self.is_guarded = true;
                self.instruction(opcode);
                return true;
            }
            _ => return false,
        }
        self.step_over(1);
        true
    }

    fn statement(&mut self) -> Result<(), Error> {
        self.statements.seek(self.position);
        let statement = self.statements.next();
        self.position = self.statements.position();
        match statement {
            Some(Ok(Statement::Instruction(ref instruction))) => {
                self.is_guarded = instruction.guard.is_some();
                let opcode = match instruction.opcode {
                    Cow::Borrowed(word) => self.context.opcodes.get(word),
                    Cow::Owned(ref words) => Opcode::of(words),
                };
                self.instruction(opcode);
            }
            Some(Ok(Statement::Open)) => self.scopes.open(),
            Some(Ok(Statement::Close)) => self.scopes.close(),
            Some(Ok(Statement::Label(name))) => self.label(name.as_bytes()),
            Some(Ok(Statement::Declarations(ref declarations))) => {
                for declaration in declarations {
                    self.declare(declaration);
                }
            }
            Some(Ok(Statement::Directive(name))) => self.directive(name),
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

    fn directive(&mut self, name: &str) {
        if name == ".branchtargets" {
            while self.has_operands() {
                let target = self.operand();
                // `L<4>` abbreviates four labels.
                self.is_beyond_us |= target.has_number;
                self.emit(Op::Jump, NOTHING, target.value, NOTHING);
            }
            return;
        }
        // Without a `;` of its own, any other would swallow the next instruction.
        self.is_beyond_us |= !matches!(
            name,
            ".pragma" | ".callprototype" | ".calltargets" | ".file"
        );
        self.statements.skip_operands();
        self.position = self.statements.position();
    }

    fn declare(&mut self, declaration: &Declaration<'a>) -> Value {
        let (name, scopes) = (declaration.name.as_bytes(), &mut self.scopes);
        let is_register = matches!(declaration.space, Space::Register);
        // The parts of a vector register go by names of their own.
        self.is_beyond_us |= is_register && !declaration.is_scalar();
        if let Some(count) = declaration.range {
            // A body cannot mention more registers than it has bytes.
            let is_modest = self.program.values as usize + count as usize <= self.size;
            if is_modest && scopes.ranges.declare(name, self.program.values, count) {
                self.program.values += count;
            } else {
                // Its registers are then known by name, which does not tell them from outer ones.
                self.is_beyond_us |= scopes.is_nested();
            }
            self.is_beyond_us |= !is_register;
            return NOTHING;
        }
        self.is_beyond_us |= scopes.ranges.find(window(name, 0)).1 == name.len();
        let role = match declaration.space {
            Space::Register => Role::Register,
            Space::Param if declaration.is_scalar() => Role::Param(declaration.ty.size() as u8),
            Space::Param => Role::Param(0),
            _ => Role::Variable,
        };
        let binding = Binding {
            value: self.program.values,
            role,
        };
        self.scopes.declare(name, binding);
        self.introduce(binding);
        binding.value
    }

    /// What a name outside the ranges stands for here.
    pub(super) fn resolve(&mut self, name: &'a [u8]) -> Binding {
        let binding = self.scopes.binding(name);
        if binding.value != NOTHING {
            return *binding;
        }
        binding.value = self.program.values;
        if self.context.variables.contains(name) {
            binding.role = Role::Variable;
        }
        let binding = *binding;
        self.introduce(binding);
        binding
    }

    fn introduce(&mut self, binding: Binding) {
        self.program.values += 1;
        if let Role::Variable = binding.role {
            self.emit(Op::Define(rank::ADDRESS), binding.value, NOTHING, NOTHING);
        }
    }

    #[inline]
    pub(super) fn emit(&mut self, op: Op, result: Value, left: Value, right: Value) {
        self.program.steps.push(Step {
            op,
            result,
            left,
            right,
        });
    }

    pub(super) fn temporary(&mut self, op: Op, left: Value, right: Value) -> Value {
        let result = self.program.values;
        self.program.values += 1;
        self.emit(op, result, left, right);
        result
    }

    /// Assigns to a register, which under a guard may keep what it had.
    #[inline]
    pub(super) fn assign(&mut self, register: Value, op: Op, left: Value, right: Value) {
        if self.is_guarded {
            let value = self.temporary(op, left, right);
            self.emit(Op::Move, register, value, register);
        } else {
            self.emit(op, register, left, right);
        }
    }

    pub(super) fn mark(&mut self, value: Value, uses: u16) {
        if value != NOTHING {
            self.emit(Op::Use(uses), NOTHING, value, NOTHING);
        }
    }

    /// Notes that a value is computed with as these types.
    pub(super) fn mark_types(&mut self, value: Value, takes: u8) {
        if value != NOTHING {
            self.emit(Op::Compute { yields: 0, takes }, NOTHING, value, NOTHING);
        }
    }
}
