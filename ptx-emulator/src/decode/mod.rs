//! Turns a routine's text into a [`Function`], once, when its module is loaded.

mod control;
mod data;
mod field;
mod initializer;
mod opcode;
mod operand;
mod reuse;
mod scope;
mod special;
mod symbols;
mod synchronize;

use std::collections::HashMap;

use ptx_reader::syntax::{self, Routine, Statement, Token};

use self::opcode::Opcode;
use self::operand::{Literal, Operand};
use self::scope::Scope;
pub(crate) use self::symbols::Symbols;
use crate::alu::{OperandType, Second};
use crate::code::{Action, Control, Function, Guard, Instruction, Preset};
use crate::lanes::Register;
use crate::{Error, Unsupported};

/// Why a statement was not decoded.
enum Refusal {
    /// The driver would refuse it too, and so the module does not load.
    Invalid(String),
    /// Only the kernels that can reach it are refused. Says what about it, unless it is the opcode.
    Unsupported(Option<String>),
    Other(Error),
}

type Decoded<T = ()> = Result<T, Refusal>;

impl Refusal {
    const OPCODE: Self = Self::Unsupported(None);

    fn unsupported(detail: impl Into<String>) -> Self {
        Self::Unsupported(Some(detail.into()))
    }

    /// The error that stops the load, or else what is unsupported.
    fn at(self, instruction: &str, line: u32) -> Result<Unsupported, Error> {
        match self {
            Self::Invalid(cause) => Err(Error::InvalidModule(format!("line {line}: {cause}"))),
            Self::Unsupported(detail) => Ok(Unsupported {
                instruction: instruction.to_owned(),
                detail,
                line,
            }),
            Self::Other(error) => Err(error),
        }
    }
}

struct Decoder<'s, 'a, 'memory> {
    symbols: &'s mut Symbols<'a, 'memory>,
    is_kernel: bool,
    function: Function,
    /// The blocks around the current statement, innermost last.
    scopes: Vec<Scope<'a>>,
    presets: HashMap<Preset, Register>,
    carry: Option<Register>,
    /// Copies the parameters whose address is taken to local memory.
    prologue: Vec<Action>,
    own_shared_variables: usize,
    line: u32,
    guard: Option<Guard>,
}

/// Decodes a routine that has a body.
pub(crate) fn function<'a>(
    routine: &Routine<'a>,
    body: &syntax::Body<'a>,
    symbols: &mut Symbols<'a, '_>,
) -> Result<Function, Error> {
    let mut decoder = Decoder {
        symbols,
        is_kernel: routine.is_kernel,
        function: Function {
            name: routine.name.to_owned(),
            ..Function::default()
        },
        scopes: vec![Scope::default()],
        presets: HashMap::new(),
        carry: None,
        prologue: Vec::new(),
        own_shared_variables: 0,
        line: routine.line,
        guard: None,
    };
    let outcome = decoder.declare_signature(routine);
    decoder.note(outcome, if routine.is_kernel { ".entry" } else { ".func" })?;
    decoder.body(body)?;
    decoder.finish()
}

impl<'a> Decoder<'_, 'a, '_> {
    fn body(&mut self, body: &syntax::Body<'a>) -> Result<(), Error> {
        let mut statements = body.statements();
        let (mut tokens, mut label) = (Vec::new(), "");
        self.symbols.sources.start_function();
        // A body may declare a name again that a parameter has.
        self.scopes.push(Scope::default());
        while let Some(statement) = statements.next() {
            tokens.clear();
            tokens.extend(statements.operands());
            match statement? {
                Statement::Open => self.scopes.push(Scope::default()),
                Statement::Close => self.close_scope(),
                Statement::Label(name) => {
                    label = name;
                    self.define_label(name);
                }
                Statement::Location { at, inlined_at } => {
                    self.symbols.sources.locate(at, inlined_at)
                }
                Statement::Declarations(declarations) => {
                    for declaration in &declarations {
                        self.line = declaration.line;
                        let outcome = self.declare(declaration);
                        self.note(outcome, declaration.name)?;
                    }
                }
                Statement::Directive(".branchtargets") => self.define_branch_table(label, &tokens),
                Statement::Directive(_) => {}
                Statement::Instruction(instruction) => {
                    self.line = instruction.line;
                    self.symbols.sources.note_instruction(instruction.line);
                    let outcome = self.instruction(&instruction, &tokens);
                    self.note(outcome, &instruction.opcode)?;
                }
            }
        }
        Ok(())
    }

    /// Keeps the first thing that is unsupported, and passes on what is invalid.
    fn note(&mut self, outcome: Decoded, instruction: &str) -> Result<(), Error> {
        if let Err(refusal) = outcome {
            let unsupported = refusal.at(instruction, self.line)?;
            self.function.needs.unsupported.get_or_insert(unsupported);
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Function, Error> {
        self.guard = None;
        self.emit(self.leave());
        let outcome = self.resolve_remaining_jumps();
        self.note(outcome, "bra")?;
        if !self.prologue.is_empty() {
            self.function.entry = self.function.code.len();
            std::mem::take(&mut self.prologue)
                .into_iter()
                .for_each(|action| self.emit(action));
            self.emit(Action::Branch(0));
        }
        reuse::share_registers(&mut self.function);
        Ok(self.function)
    }

    /// What `ret` does here.
    fn leave(&self) -> Action {
        Action::Control(if self.is_kernel {
            Control::Exit
        } else {
            Control::Return
        })
    }

    fn emit(&mut self, action: Action) {
        self.function.code.push(Instruction {
            line: self.line,
            guard: self.guard,
            action,
        });
    }

    fn instruction(
        &mut self,
        instruction: &syntax::Instruction<'a>,
        tokens: &[Token<'a>],
    ) -> Decoded {
        self.guard = match instruction.guard {
            Some(guard) => Some(Guard {
                predicate: self.register(guard.register)?,
                negated: guard.negated,
            }),
            None => None,
        };
        let operands = &Operand::split(tokens)[..];
        let opcode = &mut Opcode::new(&instruction.opcode);
        let is_warp_barrier = opcode.name == "bar" && opcode.take("warp");
        match opcode.name {
            "mov" => self.mov(opcode, operands),
            "ld" | "ldu" => self.load(opcode, operands),
            "st" => self.store(opcode, operands),
            "atom" | "red" => self.atomic(opcode, operands),
            "cvta" => self.convert_address(opcode, operands),
            "isspacep" => self.test_space(opcode, operands),
            "alloca" | "stacksave" | "stackrestore" => self.stack(opcode, operands),
            "bra" | "brx" | "call" | "ret" | "exit" | "trap" => self.control(opcode, operands),
            "bar" | "barrier" if !is_warp_barrier => self.barrier(opcode, operands),
            "bar" | "shfl" | "vote" | "match" | "redux" | "elect" => {
                self.collective(opcode, operands)
            }
            "activemask" => self.active_mask(opcode, operands),
            "nanosleep" | "membar" | "fence" => {
                self.emit(Action::Poll);
                return Ok(());
            }
            // There is no cache, profiler or overlap of launches, so these have nothing to do.
            "prefetch" | "prefetchu" | "applypriority" | "createpolicy" | "pmevent"
            | "griddepcontrol" | "setmaxnreg" => return Ok(()),
            _ => return self.compute(opcode.text, operands),
        }?;
        opcode.finish()
    }

    /// An instruction that maps registers to registers.
    fn compute(&mut self, opcode: &str, operands: &[Operand<'_, 'a>]) -> Decoded {
        let (destination, written) = operands.split_first().ok_or(Refusal::OPCODE)?;
        let operation = self.symbols.operation(opcode, written.len())?;
        let (to, predicate) = self.destinations(*destination)?;
        let mut sources = [to; 4];
        for (index, &ty) in operation.sources().iter().enumerate() {
            sources[index] = match ty {
                OperandType::Carry => self.carry()?,
                _ => self.source(written[index], Literal::for_operation(ty, opcode))?,
            };
        }
        let used = operation.sources().len();
        let filler = sources[0];
        sources[used..].fill(filler);
        let second = match operation.second() {
            Some((Second::Predicate, _)) => predicate,
            _ if predicate.is_some() => return Err(Refusal::unsupported("a second destination")),
            Some((Second::Carry, _)) => Some(self.carry()?),
            None => None,
        };
        self.emit(Action::Compute {
            operation,
            sources,
            to,
            second,
        });
        Ok(())
    }

    fn carry(&mut self) -> Decoded<Register> {
        let carry = self.carry.map_or_else(|| self.new_registers(1), Ok)?;
        Ok(*self.carry.insert(carry))
    }
}
