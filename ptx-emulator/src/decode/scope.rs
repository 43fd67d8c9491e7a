//! The names that a routine declares, block by block.

use std::collections::HashMap;

use ptx_reader::syntax::{Declaration, Routine, Token, TokenKind};

use super::symbols::{Symbol, fixed_size, shared_variable};
use super::{Decoded, Decoder, Refusal};
use crate::code::{Access, Action, Element, Instruction};
use crate::lanes::Register;
use crate::limits;
use crate::memory::{Space, slot};
use crate::module::param_ranges;

#[derive(Default)]
pub(super) struct Scope<'a> {
    names: HashMap<&'a str, Symbol>,
    /// Each `%r<10>`: how many names it declares, and how many registers each is. They are only
    /// given registers when they are used.
    ranges: HashMap<&'a str, (u32, usize)>,
    labels: HashMap<&'a str, usize>,
    branch_tables: HashMap<&'a str, Vec<&'a str>>,
    jumps: Vec<Jump<'a>>,
}

/// A branch to a label that may be defined later.
struct Jump<'a> {
    label: &'a str,
    from: usize,
    /// Its place in a branch table.
    entry: usize,
}

/// The registers that a `.reg` or `.param` takes.
fn register_count(declaration: &Declaration<'_>) -> Decoded<usize> {
    if declaration.space != ptx_reader::Space::Register {
        Ok(fixed_size(declaration)?.div_ceil(8))
    } else if declaration.dimensions.is_empty() {
        Ok((declaration.vector * declaration.ty.size().div_ceil(8).max(1)) as usize)
    } else {
        Err(Refusal::unsupported("an array of registers"))
    }
}

impl<'a> Decoder<'_, 'a, '_> {
    fn scope(&mut self) -> &mut Scope<'a> {
        self.scopes
            .last_mut()
            .expect("the parameters' scope is never closed")
    }

    pub(super) fn new_registers(&mut self, count: usize) -> Decoded<Register> {
        let first = self.function.registers;
        if first + count > limits::FUNCTION_REGISTERS {
            return Err(Refusal::unsupported(format!(
                "over {} registers",
                limits::FUNCTION_REGISTERS
            )));
        }
        self.symbols.expand::<Register>(count)?;
        self.function.registers += count;
        Ok(Register(first as u32))
    }

    pub(super) fn declare_signature(&mut self, routine: &Routine<'a>) -> Decoded {
        if routine.is_kernel {
            for (slot, (param, bytes)) in routine
                .params
                .iter()
                .zip(param_ranges(&routine.params))
                .enumerate()
            {
                let symbol = if param.ty.size() == 0 {
                    Symbol::Opaque
                } else {
                    Symbol::KernelParam { slot, bytes }
                };
                self.scope().names.insert(param.name, symbol);
            }
            let bounds = routine.bounds;
            let in_clusters = bounds.needs_cluster
                || bounds.required_cluster.is_some_and(|shape| shape != [1; 3]);
            return if in_clusters {
                Err(Refusal::unsupported("clusters"))
            } else {
                Ok(())
            };
        }
        // Both are declared whatever the outcome, so that the body finds their names.
        let (params, returns) = (
            self.declare_all(&routine.params),
            self.declare_all(&routine.returns),
        );
        (self.function.params, self.function.returns) = (params?, returns?);
        Ok(())
    }

    fn declare_all(&mut self, params: &[Declaration<'a>]) -> Decoded<Vec<Register>> {
        let first = self.function.registers;
        let outcomes: Vec<_> = params.iter().map(|param| self.declare(param)).collect();
        outcomes.into_iter().collect::<Decoded>()?;
        Ok(Register(first as u32).run(self.function.registers - first))
    }

    pub(super) fn declare(&mut self, declaration: &Declaration<'a>) -> Decoded {
        if let Some(names) = declaration.range {
            // What is not a register is opaque, but its names are still declared.
            let is_register = declaration.space == ptx_reader::Space::Register;
            let count = if is_register {
                register_count(declaration).unwrap_or(0)
            } else {
                0
            };
            self.scope().ranges.insert(declaration.name, (names, count));
            return Ok(());
        }
        self.scope().names.insert(declaration.name, Symbol::Opaque);
        let symbol = self.symbol_for(declaration)?;
        self.scope().names.insert(declaration.name, symbol);
        Ok(())
    }

    fn symbol_for(&mut self, declaration: &Declaration<'a>) -> Decoded<Symbol> {
        use ptx_reader::Space::{Local, Param, Register, Shared};
        Ok(match declaration.space {
            Register => {
                let count = register_count(declaration)?;
                Symbol::Register {
                    first: self.new_registers(count)?,
                    count,
                }
            }
            Param => {
                let first = self.new_registers(register_count(declaration)?)?;
                Symbol::Param {
                    first,
                    bytes: fixed_size(declaration)?,
                    copy: None,
                }
            }
            Local => Symbol::Local {
                start: self.reserve_local(fixed_size(declaration)?, declaration.align as usize)?,
            },
            // No two kernels run in one block, so each numbers its own from the last slot down.
            Shared if self.is_kernel && declaration.linkage != ptx_reader::Linkage::Extern => {
                self.own_shared_variables += 1;
                shared_variable(declaration, self.own_shared_variables, |number| {
                    slot::COUNT - number
                })?
            }
            _ => {
                let symbol = self.symbols.define(declaration)?;
                self.symbols.initialize(declaration, &symbol)?;
                symbol
            }
        })
    }

    fn reserve_local(&mut self, bytes: usize, align: usize) -> Decoded<usize> {
        self.frame_pointer()?;
        let start = self.function.local_bytes.next_multiple_of(align);
        if start + bytes > limits::STACK_BYTES {
            return Err(Refusal::unsupported(format!(
                "over {} bytes of local memory",
                limits::STACK_BYTES
            )));
        }
        self.function.local_bytes = start + bytes;
        Ok(start)
    }

    pub(super) fn frame_pointer(&mut self) -> Decoded<Register> {
        let register = self
            .function
            .frame_pointer
            .map_or_else(|| self.new_registers(1), Ok)?;
        Ok(*self.function.frame_pointer.insert(register))
    }

    /// Has a parameter copied to local memory on entry, as the ISA does once its address is taken.
    pub(super) fn copy_to_frame(
        &mut self,
        name: &'a str,
        first: Register,
        bytes: usize,
    ) -> Decoded<usize> {
        if !self.function.params.contains(&first) {
            return Err(Refusal::unsupported(format!("the address of `{name}`")));
        }
        let start = self.reserve_local(bytes.next_multiple_of(8), Element::WIDEST_VECTOR)?;
        let base = self.frame_pointer()?;
        self.symbols.expand::<(Instruction, Access)>(bytes / 8)?;
        self.prologue.extend((0..bytes.div_ceil(8)).map(|word| {
            Action::Store(Box::new(Access {
                space: Some(Space::Local),
                base,
                offset: (start + 8 * word) as u64,
                element: Element::WORD,
                values: vec![first.plus(word)],
                strong: false,
            }))
        }));
        self.scopes[0].names.insert(
            name,
            Symbol::Param {
                first,
                bytes,
                copy: Some(start),
            },
        );
        Ok(start)
    }

    pub(super) fn look_up(&mut self, name: &'a str) -> Decoded<Symbol> {
        self.find(name)?
            .ok_or_else(|| Refusal::Invalid(format!("`{name}` is not declared")))
    }

    pub(super) fn find(&mut self, name: &'a str) -> Decoded<Option<Symbol>> {
        if let Some((vector, selector)) = name.split_once('.') {
            let component = ["x", "y", "z", "w", "r", "g", "b", "a"]
                .iter()
                .position(|it| *it == selector);
            return match (self.find(vector)?, component.map(|index| index % 4)) {
                (None, _) => Ok(None),
                (Some(Symbol::Register { first, count }), Some(index)) if index < count => {
                    Ok(Some(Symbol::Register {
                        first: first.plus(index),
                        count: 1,
                    }))
                }
                _ => Err(Refusal::unsupported(format!("the operand `{name}`"))),
            };
        }
        for depth in (0..self.scopes.len()).rev() {
            if let Some(symbol) = self.scopes[depth].names.get(name) {
                return Ok(Some(symbol.clone()));
            }
            if let Some(count) = self.scopes[depth].in_range(name) {
                let first = self.new_registers(count)?;
                let symbol = if count == 0 {
                    Symbol::Opaque
                } else {
                    Symbol::Register { first, count }
                };
                self.scopes[depth].names.insert(name, symbol.clone());
                return Ok(Some(symbol));
            }
        }
        Ok(self.symbols.find(name))
    }

    pub(super) fn define_label(&mut self, name: &'a str) {
        let here = self.function.code.len();
        self.scope().labels.insert(name, here);
    }

    pub(super) fn define_branch_table(&mut self, name: &'a str, tokens: &[Token<'a>]) {
        let labels = tokens
            .iter()
            .filter(|token| token.kind != TokenKind::Punctuation(b','));
        self.scope()
            .branch_tables
            .insert(name, labels.map(|token| token.text).collect());
    }

    pub(super) fn branch_table(&self, name: &str) -> Option<Vec<&'a str>> {
        self.scopes
            .iter()
            .rev()
            .find_map(|scope| scope.branch_tables.get(name))
            .cloned()
    }

    /// Emits a branch, whose targets are filled in once these labels are known.
    pub(super) fn emit_jump(&mut self, branch: Action, labels: &[&'a str]) {
        let from = self.function.code.len();
        let jumps = labels
            .iter()
            .enumerate()
            .map(|(entry, label)| Jump { label, from, entry });
        self.scope().jumps.extend(jumps);
        self.emit(branch);
    }

    /// Leaves a block. Jumps to labels that it lacks become those of the block around it.
    pub(super) fn close_scope(&mut self) {
        if self.scopes.len() == 1 {
            return;
        }
        let closed = std::mem::take(self.scope());
        self.scopes.pop();
        for jump in closed.jumps {
            match (
                closed.labels.get(jump.label),
                &mut self.function.code[jump.from].action,
            ) {
                (Some(&label), Action::Branch(target)) => *target = label,
                (Some(&label), Action::BranchTable { targets, .. }) => targets[jump.entry] = label,
                _ => self.scope().jumps.push(jump),
            }
        }
    }

    pub(super) fn resolve_remaining_jumps(&mut self) -> Decoded {
        while self.scopes.len() > 1 {
            self.close_scope();
        }
        let Some(jump) = self.scopes[0].jumps.first() else {
            return Ok(());
        };
        self.line = self.function.code[jump.from].line;
        Err(Refusal::Invalid(format!(
            "there is no label `{}`",
            jump.label
        )))
    }
}

impl Scope<'_> {
    /// How many registers `name` is, if a range declares it.
    fn in_range(&self, name: &str) -> Option<usize> {
        let digits = name
            .bytes()
            .rev()
            .take(10)
            .take_while(u8::is_ascii_digit)
            .count();
        (name.len() - digits..name.len()).find_map(|split| {
            let (prefix, number) = name.split_at(split);
            let &(names, count) = self.ranges.get(prefix)?;
            (number.parse::<u32>().ok()? < names).then_some(count)
        })
    }
}
