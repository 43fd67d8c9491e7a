//! Turns the statements of a body into steps.

use std::borrow::Cow;
use std::collections::HashMap;

use super::facts::Rank;
use super::opcode::Opcode;
use super::opcode_cache::OpcodeCache;
use super::scope::{Binding, Role, Scopes};
use super::step::{NOTHING, Op, Program, Step, Value};
use super::{Callee, ssa};
use crate::syntax::lexer::{Lexeme, key};
use crate::syntax::{Body, Declaration, Module, Routine, Statement, Statements};
use crate::{Error, Space};

pub(super) enum Lowered<'a> {
    Program(Program),
    /// These callees must be summarised first.
    Needs(Vec<&'a str>),
    /// The body is beyond the analysis, so nothing is claimed about it.
    Nothing,
}

/// What the bodies of a module share.
pub(super) struct Context<'m, 'a> {
    pub(super) callees: HashMap<&'a str, Callee<'m, 'a>>,
    /// The function that each alias stands for.
    pub(super) aliases: HashMap<&'a str, &'a str>,
    scopes: Scopes<'a>,
    opcodes: OpcodeCache<'a>,
}

impl<'m, 'a> Context<'m, 'a> {
    pub(super) fn of(module: &'m Module<'a>) -> Self {
        let bodies = module.routines.iter().flat_map(|routine| &routine.body);
        Self {
            callees: (module.routines.iter())
                .filter(|routine| !routine.is_kernel && routine.body.is_some())
                .map(|function| (function.name, Callee::Unvisited(function)))
                .collect(),
            aliases: module.aliases.iter().copied().collect(),
            scopes: Scopes::of(module),
            opcodes: OpcodeCache::new(bodies.map(Body::size).sum()),
        }
    }

    pub(super) fn lower(&mut self, routine: &Routine<'a>) -> Result<Lowered<'a>, Error> {
        let Some(body) = &routine.body else {
            return Ok(Lowered::Nothing);
        };
        self.scopes.start_body();
        let lowering = Lowering {
            context: self,
            statements: body.statements(),
            size: body.size(),
            program: Program {
                steps: Vec::new(),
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
    pub(super) statements: Statements<'a>,
    /// The body's length in bytes.
    size: usize,
    pub(super) program: Program,
    /// Up to `member_count`, the names after the first in this instruction's operands.
    pub(super) members: Vec<Value>,
    pub(super) member_count: usize,
    pub(super) return_variable: Value,
    /// Whether this instruction may not run.
    pub(super) is_guarded: bool,
    is_beyond_us: bool,
    pub(super) needs: Vec<&'a str>,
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
        loop {
            self.member_count = 0;
            if let Some(word) = self.statements.plain_opcode() {
                let text = &self.statements.lexer.source[word.start..word.end];
                let opcode = self.context.opcodes.get(text, word.key);
                self.is_guarded = false;
                self.instruction(opcode);
                continue;
            }
            match self.statements.next() {
                Some(Ok(ref statement)) => self.statement(statement),
                Some(Err(error)) => return Err(error),
                None => break,
            }
        }
        self.leave();
        Ok(match () {
            () if self.is_beyond_us => Lowered::Nothing,
            () if !self.needs.is_empty() => Lowered::Needs(self.needs),
            () => ssa::rename(self.program).map_or(Lowered::Nothing, Lowered::Program),
        })
    }

    fn statement(&mut self, statement: &Statement<'a>) {
        match statement {
            Statement::Instruction(instruction) => {
                self.is_guarded = instruction.guard.is_some();
                let opcode = match &instruction.opcode {
                    Cow::Borrowed(text) => self.context.opcodes.get(text.as_bytes(), key(text)),
                    Cow::Owned(text) => Opcode::of(text),
                };
                self.instruction(opcode);
            }
            Statement::Open => self.context.scopes.open(),
            Statement::Close => self.context.scopes.close(),
            Statement::Label(name) => {
                let label = self.resolve_name(name.as_bytes(), 0, name.len()).value;
                self.context.scopes.confine_label(name);
                self.emit(Op::Label, NOTHING, label, NOTHING);
            }
            Statement::Declarations(declarations) => {
                for declaration in declarations {
                    self.declare(declaration);
                }
            }
            Statement::Location { .. } => {}
            Statement::Directive(".branchtargets") => {
                while self.statements.has_operands() {
                    let target = self.operand();
                    // `L<4>` abbreviates four labels.
                    self.is_beyond_us |= target.has_number;
                    self.emit(Op::Jump, NOTHING, target.value, NOTHING);
                }
            }
            Statement::Directive(".pragma" | ".callprototype" | ".calltargets" | ".file") => {}
            // Without a `;` of its own, it would swallow the next instruction.
            Statement::Directive(_) => self.is_beyond_us = true,
        }
    }

    fn declare(&mut self, declaration: &Declaration<'a>) -> Value {
        let (name, scopes) = (declaration.name, &mut self.context.scopes);
        let is_register = matches!(declaration.space, Space::Register);
        // The parts of a vector register go by names of their own.
        self.is_beyond_us |= is_register && !declaration.is_scalar();
        if let Some(count) = declaration.range {
            // A body cannot mention more registers than it has bytes.
            let is_modest = self.program.values as usize + count as usize <= self.size;
            if is_modest && scopes.declare_range(name, self.program.values, count) {
                self.program.values += count;
            } else {
                // Its registers are then known by name, which does not tell them from outer ones.
                self.is_beyond_us |= scopes.is_nested();
            }
            self.is_beyond_us |= !is_register;
            return NOTHING;
        }
        self.is_beyond_us |= scopes.in_range(key(name), name.len()) != NOTHING;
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
        self.context.scopes.declare(name, binding);
        self.introduce(binding);
        binding.value
    }

    /// What a word stands for here.
    pub(super) fn resolve(&mut self, word: &Lexeme) -> Binding {
        match self
            .context
            .scopes
            .in_range(word.key, word.end - word.start)
        {
            NOTHING => self.resolve_name(self.statements.lexer.source, word.start, word.end),
            value => Binding {
                value,
                role: Role::Register,
            },
        }
    }

    fn resolve_name(&mut self, text: &'a [u8], start: usize, end: usize) -> Binding {
        let binding = (self.context.scopes).resolve(text, start, end, self.program.values);
        if binding.value == self.program.values {
            self.introduce(binding);
        }
        binding
    }

    fn introduce(&mut self, binding: Binding) {
        self.program.values += 1;
        if let Role::Variable = binding.role {
            self.emit(Op::Define(Rank::Address), binding.value, NOTHING, NOTHING);
        }
    }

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
