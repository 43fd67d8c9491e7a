//! Turns the statements of a body into steps.

mod call;
mod instruction;
mod opcode;
mod opcode_cache;
mod operand;
mod ranges;
mod scope;
mod statement;

use std::collections::HashMap;

use self::opcode_cache::OpcodeCache;
use self::scope::{Binding, Role, Scopes};
use super::facts::rank;
use super::graph::Graph;
use super::step::{NOTHING, Op, Program, Step, Value};
use super::{Callee, Sought, ssa};
use crate::interner::Interner;
use crate::syntax::{Body, Declaration, Module, Routine, Statements, Type};
use crate::{Error, Space};

/// Few bodies have more steps than one for this many bytes.
const BYTES_PER_STEP: usize = 24;

pub(super) enum Lowered<'a> {
    Graph(Graph),
    /// These callees must be summarised first.
    Needs(Vec<&'a [u8]>),
    /// The body is beyond the analysis, so nothing is claimed about it.
    Nothing,
}

/// What the bodies of a module share.
pub(super) struct Context<'m, 'a> {
    pub(super) callees: HashMap<&'a [u8], Callee<'m, 'a>>,
    /// The function that each alias stands for.
    aliases: HashMap<&'a [u8], &'a [u8]>,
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
        let statements = body.statements();
        let lowering = Lowering {
            context: self,
            sought,
            rest: statements.rest(),
            statements,
            size: body.size(),
            scopes: Scopes::new(),
            program: Program {
                steps: Vec::with_capacity(body.size() / BYTES_PER_STEP),
                values: routine.params.len() as Value + 1,
                instructions: 0,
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
struct Lowering<'c, 'm, 'a> {
    context: &'c mut Context<'m, 'a>,
    sought: Sought,
    /// What is not read yet.
    rest: &'a [u8],
    /// Reads whatever is not an instruction in its usual form.
    statements: Statements<'a>,
    /// The body's length in bytes.
    size: usize,
    scopes: Scopes<'a>,
    program: Program,
    /// Up to `member_count`, the names after the first in this instruction's operands.
    members: Vec<Value>,
    member_count: u32,
    return_variable: Value,
    /// Whether this instruction may not run.
    is_guarded: bool,
    is_beyond_us: bool,
    needs: Vec<&'a [u8]>,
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
        self.body()?;
        self.leave();
        Ok(match () {
            () if self.is_beyond_us => Lowered::Nothing,
            () if !self.needs.is_empty() => Lowered::Needs(self.needs),
            () => ssa::graph_of(&self.program).map_or(Lowered::Nothing, Lowered::Graph),
        })
    }

    fn declare(&mut self, declaration: &Declaration<'a>) -> Value {
        // The parts of a vector register go by names of their own.
        self.is_beyond_us |= declaration.space == Space::Register && !declaration.is_scalar();
        if let Some(count) = declaration.range {
            self.declare_range(declaration, count);
            return NOTHING;
        }
        let role = match declaration.space {
            Space::Register => Role::Register,
            Space::Param if declaration.is_scalar() => Role::Param(declaration.ty.size() as u8),
            Space::Param => Role::Param(0),
            _ => Role::Variable,
        };
        self.declare_name(declaration.name.as_bytes(), role)
    }

    fn declare_name(&mut self, name: &'a [u8], role: Role) -> Value {
        // Ranges are searched first, so a name cannot hide one of their registers.
        self.is_beyond_us |= self.scopes.ranges.find_word(name).is_some();
        let binding = Binding {
            value: self.program.values,
            role,
        };
        self.scopes.declare(name, binding);
        self.introduce(binding);
        binding.value
    }

    fn declare_range(&mut self, declaration: &Declaration<'a>, count: u32) {
        // Registers that can hold no pointer, and whose types are not sought, are as good as literals.
        let is_ignored = declaration.ty == Type::Predicate
            || (self.sought == Sought::Stores && matches!(declaration.ty.size(), 1..=4));
        let (first, values) = if is_ignored {
            (NOTHING, 0)
        } else {
            (self.program.values, count)
        };
        // A body cannot mention more registers than it has bytes.
        let is_modest = first as usize + values as usize <= self.size;
        if is_modest
            && self
                .scopes
                .ranges
                .declare(declaration.name.as_bytes(), first, count)
        {
            self.program.values += values;
        } else {
            // Its registers are then known by name, which does not tell them from outer ones.
            self.is_beyond_us |= self.scopes.is_nested();
        }
        self.is_beyond_us |= declaration.space != Space::Register;
    }

    /// What a name outside the ranges stands for here.
    fn resolve(&mut self, name: &'a [u8]) -> Binding {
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
    fn emit(&mut self, op: Op, result: Value, left: Value, right: Value) {
        self.program.steps.push(Step {
            op,
            result,
            left,
            right,
        });
    }

    fn temporary(&mut self, op: Op, left: Value, right: Value) -> Value {
        let result = self.program.values;
        self.program.values += 1;
        self.emit(op, result, left, right);
        result
    }

    /// Assigns to a register, which under a guard may keep what it had.
    #[inline]
    fn assign(&mut self, register: Value, op: Op, left: Value, right: Value) {
        if register == NOTHING && left == NOTHING && right == NOTHING {
            return;
        }
        if self.is_guarded {
            let value = self.temporary(op, left, right);
            self.emit(Op::Move, register, value, register);
        } else {
            self.emit(op, register, left, right);
        }
    }

    fn mark(&mut self, value: Value, uses: u16) {
        if value != NOTHING {
            self.emit(Op::Use(uses), NOTHING, value, NOTHING);
        }
    }

    /// Notes that a value is computed with as these types.
    fn mark_types(&mut self, value: Value, takes: u8) {
        if value != NOTHING {
            self.emit(Op::Compute { yields: 0, takes }, NOTHING, value, NOTHING);
        }
    }
}
