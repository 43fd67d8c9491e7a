//! Turns the reader's [`ir`] into a [`Program`], once, when a module is loaded.
//!
//! - [`symbols`] holds what a module's functions share, and [`initializer`] fills its variables.
//! - [`storage`] gives each of a routine's names a register or an address.
//! - [`instruction`], [`modifiers`], [`operand`], [`literal`] and [`special`] decode the parts of an
//!   instruction.
//! - [`data`], [`atomic`], [`field`], [`control`] and [`synchronize`] each decode some instructions.
//!   So do [`asynchronous`], [`mbarrier`], [`cluster`], [`tensor`], [`matrix`], [`texture`] and
//!   [`surface`].
//! - [`usage`] and [`spare`] find the loads whose values may be dropped, [`guess`] those that a swap
//!   checks, and [`volatile`] the accesses that are no flags. [`dependence`] serves two of them.
//! - [`flow`] finds the computations that only move bits.
//! - [`forward`] then drops copies of presets, and [`reuse`] lets short-lived registers share storage.

mod asynchronous;
mod atomic;
mod cluster;
mod control;
mod data;
mod dependence;
mod field;
mod flow;
mod forward;
mod guess;
mod initializer;
mod instruction;
mod literal;
mod matrix;
mod mbarrier;
mod modifiers;
mod operand;
mod refusal;
mod reuse;
mod spare;
mod special;
mod storage;
mod surface;
mod symbols;
mod synchronize;
mod tensor;
mod texture;
mod usage;
mod volatile;

use std::collections::HashMap;
use std::sync::Arc;

use ptx_reader::ir::{self, Statement, SymbolId};
use ptx_reader::syntax::{self, Routine};

use self::instruction::Parts;
use self::literal::Literal;
use self::refusal::{Decoded, Refusal};
use self::symbols::{Storage, Symbols};
use crate::Error;
use crate::alu::{Inputs, OperandType, Operation, Second};
use crate::code::{Action, Builtin, Control, Flow, Function, Guard, Instruction, Preset, Program};
use crate::lanes::Register;
use crate::memory::GlobalMemory;

struct Decoder<'d, 'a, 'memory> {
    symbols: &'d mut Symbols<'a, 'memory>,
    body: &'d ir::Body<'a>,
    is_kernel: bool,
    function: Function,
    /// Indexed by [`SymbolId`].
    storage: Vec<Storage>,
    /// The position in the code of each label so far.
    labels: HashMap<SymbolId, usize>,
    /// The labels of each `.branchtargets` so far, by its own label.
    branch_tables: HashMap<SymbolId, &'d [SymbolId]>,
    presets: HashMap<Preset, Register>,
    carry: Option<Register>,
    /// Copies the parameters whose address is taken to local memory.
    prologue: Vec<Action>,
    own_shared_variables: usize,
    /// The position in the code of each computation that may ignore a source.
    gates: Vec<(usize, usage::Gate)>,
    line: u32,
    guard: Option<Guard>,
}

/// Decodes a module, and allocates and initialises its variables.
pub(crate) fn program(
    ptx: &[u8],
    module: &syntax::Module<'_>,
    memory: &mut GlobalMemory,
) -> Result<Program, Error> {
    let mut symbols = Symbols::new(ptx, module, memory);
    symbols.sources.files.clone_from(&module.files);
    let functions = functions(module, &mut symbols).inspect_err(|_| {
        symbols
            .variables
            .iter()
            .for_each(|it| it.free(symbols.memory))
    })?;
    Ok(Program {
        functions,
        variables: symbols.variables,
        address_taken: symbols.address_taken,
        sources: symbols.sources,
    })
}

fn functions<'a>(
    module: &syntax::Module<'a>,
    symbols: &mut Symbols<'a, '_>,
) -> Result<Vec<Function>, Error> {
    symbols.declare_module(module)?;
    let mut functions: Vec<_> = module.routines.iter().map(declared_only).collect();
    // In the file's order, which keeps the table of source lines sorted.
    let mut routines: Vec<_> = module.routines.iter().enumerate().collect();
    routines.sort_by_key(|(_, routine)| routine.line);
    for (id, routine) in routines {
        if routine.body.is_some() {
            functions[id] = function(routine, symbols)?;
        }
    }
    Ok(functions)
}

/// A function without code. Unless it is built in, nothing refers to it.
fn declared_only(routine: &Routine<'_>) -> Function {
    Function {
        name: routine.name.to_owned(),
        params: Register(0).sequence(routine.params.len()),
        returns: Register(0).sequence(routine.returns.len()),
        builtin: Builtin::named(routine.name),
        ..Function::default()
    }
}

/// Decodes a routine that has a body.
fn function<'a>(routine: &Routine<'a>, symbols: &mut Symbols<'a, '_>) -> Result<Function, Error> {
    let body = &symbols.parser.body(routine)?;
    let mut decoder = Decoder {
        symbols,
        body,
        is_kernel: routine.is_kernel,
        function: Function {
            name: routine.name.to_owned(),
            blocks_are_clusters: routine.blocks_are_clusters,
            ..Function::default()
        },
        storage: Vec::new(),
        labels: HashMap::new(),
        branch_tables: HashMap::new(),
        presets: HashMap::new(),
        carry: None,
        prologue: Vec::new(),
        own_shared_variables: 0,
        gates: Vec::new(),
        line: routine.line,
        guard: None,
    };
    decoder.allocate_storage(routine)?;
    decoder.statements()?;
    Ok(decoder.finish())
}

impl Decoder<'_, '_, '_> {
    fn statements(&mut self) -> Result<(), Error> {
        self.symbols.sources.start_function();
        let mut latest_label = None;
        for statement in &self.body.statements {
            match statement {
                Statement::Instruction(instruction) => {
                    self.line = instruction.line;
                    self.symbols.sources.note_instruction(instruction.line);
                    if let Err(refusal) = self.instruction(instruction) {
                        self.note(refusal, instruction.opcode().text())?;
                    }
                }
                &Statement::Label(label) => {
                    latest_label = Some(label);
                    self.labels.insert(label, self.function.code.len());
                }
                Statement::BranchTargets(targets) => {
                    self.branch_tables
                        .extend(latest_label.map(|label| (label, &targets[..])));
                }
                &Statement::Location { at, inlined_at } => {
                    self.symbols.sources.locate(at, inlined_at)
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Records an unsupported construct. An invalid one fails the load.
    fn note(&mut self, refusal: Refusal, subject: &str) -> Result<(), Error> {
        let unsupported = refusal.at(subject, self.line)?;
        self.function.needs.unsupported.push(unsupported);
        Ok(())
    }

    fn finish(mut self) -> Function {
        self.guard = None;
        self.emit(self.leave());
        self.watch_asynchronous_registers();
        self.resolve_labels();
        if !self.prologue.is_empty() {
            self.function.entry = self.function.code.len();
            for action in std::mem::take(&mut self.prologue) {
                self.emit(action);
            }
            self.emit(Action::Branch(0));
        }
        let mentions = usage::Mentions::of(&mut self.function);
        usage::find_dropped_values(&mut self.function, &self.gates, &mentions);
        guess::mark_guesses(&mut self.function.code, &mentions);
        if self.is_kernel {
            spare::drop_spare_loads(&mut self.function, &self.gates, &mentions);
            volatile::mark_data(&mut self.function, &self.gates, &mentions);
        }
        forward::forward_presets(&mut self.function);
        reuse::share_registers(&mut self.function);
        (self.function.presets).sort_by_key(|(_, preset)| !preset.differs_by_cluster());
        self.function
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

    fn instruction(&mut self, instruction: &ir::Instruction) -> Decoded {
        self.guard = match instruction.guard {
            Some(guard) => Some(Guard {
                predicate: self.register(guard.predicate)?,
                negated: guard.negated,
            }),
            None => None,
        };
        let parts = &mut Parts::of(instruction);
        self.function.needs.uses_async_proxy |=
            parts.opcode.has("bulk") || matches!(parts.opcode.name(), "wgmma" | "tcgen05");
        let decode = match parts.opcode.name() {
            "mov" => Self::mov,
            "ld" | "ldu" => Self::load,
            "st" if parts.modifiers.take("bulk") => Self::zero,
            // Without an mbarrier, nothing can wait for these, and they act as the ordinary forms.
            "st" | "red" if parts.modifiers.take("async") && parts.sources.len() == 3 => {
                Self::store_async
            }
            "st" => Self::store,
            "atom" | "red" => Self::atomic,
            "cvta" => Self::convert_address,
            "mapa" | "getctarank" => Self::cluster_address,
            "isspacep"
                if parts
                    .modifiers
                    .take_any(&["shared", "shared::cta"])
                    .is_some() =>
            {
                Self::is_own_shared
            }
            "isspacep" => Self::test_space,
            "alloca" | "stacksave" | "stackrestore" => Self::stack,
            "bra" | "brx" | "call" | "ret" | "exit" | "trap" | "brkpt" => Self::control,
            "bar" if parts.modifiers.take("warp") => Self::collective,
            "barrier" if parts.modifiers.take("cluster") => Self::cluster_barrier,
            "bar" | "barrier" => Self::barrier,
            "shfl" | "vote" | "match" | "redux" | "elect" => Self::collective,
            "ldmatrix" | "stmatrix" | "movmatrix" | "mma" | "wmma" | "wgmma" | "tcgen05" => {
                Self::matrix
            }
            "tensormap" => Self::tensor,
            "cp" if parts.opcode.has("tensor") => Self::tensor,
            "cp" => Self::copy_async,
            "tex" | "tld4" => Self::fetch,
            "txq" | "suq" => Self::query_texture,
            "suld" => Self::load_surface,
            "sust" => Self::store_surface,
            "sured" => Self::reduce_surface,
            "mbarrier" => Self::mbarrier,
            "clusterlaunchcontrol" => Self::launch_control,
            "activemask" => Self::active_mask,
            "membar" | "fence" | "nanosleep" => {
                self.emit(synchronize::fence_or_sleep(parts.opcode));
                return Ok(());
            }
            // There is no cache, profiler or overlap of launches, so these have nothing to do.
            "prefetch" | "prefetchu" | "applypriority" | "createpolicy" | "pmevent"
            | "griddepcontrol" | "setmaxnreg" | "discard" => return Ok(()),
            _ => return self.compute(parts),
        };
        decode(self, parts)?;
        parts.modifiers.finish()
    }

    /// An instruction that maps registers to registers.
    fn compute(&mut self, parts: &Parts<'_>) -> Decoded {
        let (opcode, written) = (parts.opcode, parts.sources);
        let operation = self.symbols.operation(opcode.text(), written.len())?;
        let (to, predicate) = self.destinations(parts.destination()?)?;
        let mut sources = [to; 4];
        for (index, &ty) in operation.sources().iter().enumerate() {
            sources[index] = match ty {
                OperandType::Carry => self.carry()?,
                _ => self.source(&written[index], Literal::for_operation(ty, opcode))?,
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
        let at = self.function.code.len();
        self.gates
            .extend(usage::Gate::of(opcode).map(|gate| (at, gate)));
        self.emit(Action::Compute {
            operation,
            flow: flow::of(opcode, written),
            sources,
            to,
            second,
        });
        Ok(())
    }

    /// Computes part of an operand into a new register.
    fn compute_temporary(&mut self, opcode: &str, inputs: &[Register]) -> Decoded<Register> {
        let operation = self.symbols.operation(opcode, inputs.len())?;
        let to = self.new_registers(1)?;
        self.emit_operation(operation, Flow::Compute, inputs, to);
        Ok(to)
    }

    /// Emits a computation that no opcode stands for, such as extracting a field.
    fn emit_function(
        &mut self,
        inputs: &[Register],
        to: Register,
        function: impl Fn(Inputs) -> u64 + Send + Sync + 'static,
    ) {
        let operation = Arc::new(Operation::cheap(&[], function));
        self.emit_operation(operation, Flow::Copy { data: inputs.len() }, inputs, to);
    }

    fn emit_operation(
        &mut self,
        operation: Arc<Operation>,
        flow: Flow,
        inputs: &[Register],
        to: Register,
    ) {
        let mut sources = [inputs[0]; 4];
        sources[..inputs.len()].copy_from_slice(inputs);
        self.emit(Action::Compute {
            operation,
            flow,
            sources,
            to,
            second: None,
        });
    }

    fn carry(&mut self) -> Decoded<Register> {
        let carry = self.carry.map_or_else(|| self.new_registers(1), Ok)?;
        Ok(*self.carry.insert(carry))
    }
}
