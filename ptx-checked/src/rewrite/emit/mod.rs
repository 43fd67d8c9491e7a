//! Prints a checked routine.
//!
//! | Module | Prints |
//! |---|---|
//! | this one | The head, and the statements of each copy of a region |
//! | `prologue` | Declarations, zeros, and the frame's entries |
//! | `test` | The test that spares a region its cold path |
//! | `cold`, `search` | That path, which tries all memory that may be used |
//! | `failure`, `report` | A thread's note of a bad access, and the record that the host reads |

/// Adds a line to a [`Printer`]'s text.
macro_rules! put {
    ($printer:expr, $($line:tt)*) => {{
        use std::fmt::Write;
        _ = writeln!($printer.text, "\t{}", format_args!($($line)*));
    }};
}

mod cold;
mod failure;
mod prologue;
mod report;
mod search;
mod test;

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use ptx_reader::ir::{Instruction, OperandKind, Statement, SymbolId};
use ptx_reader::syntax::{self, SourcePlace, Type};

use super::access::{Access, Size};
use super::builtins::Replacement;
use super::calls::{Analysed, CallGraph};
use super::classify::{Cooperation, Step};
use super::file::File;
use super::names::{Names, checked_copy};
use super::regions::{Region, regions};
use super::routine::Routine;
use super::spans::Span;
use super::sums::Value;
use crate::Plan;
use crate::plan::Bound;

/// What the routines of a module share.
#[derive(Default)]
pub(super) struct Output {
    /// Strings, shared variables and prototypes.
    pub(super) declarations: String,
    /// Routines.
    pub(super) definitions: String,
    pub(super) sites: String,
    site_numbers: HashMap<String, u32>,
    string_numbers: HashMap<Vec<u8>, usize>,
}

impl Output {
    /// The name of a private variable that holds `text`.
    fn string(&mut self, text: &[u8]) -> String {
        let next = self.string_numbers.len();
        let number = *self.string_numbers.entry(text.to_owned()).or_insert(next);
        let name = format!("__ptx_checked_string_{number}");
        if number == next {
            let bytes: String = text.iter().map(|byte| format!("{byte}, ")).collect();
            _ = writeln!(self.declarations, ".global .b8 {name}[] = {{{bytes}0}};");
        }
        name
    }
}

/// What a statement's labels are printed as.
#[derive(Clone, Copy, PartialEq)]
enum Labels {
    /// As debug information knows them.
    Own,
    /// As in the second copy of a region.
    Renamed,
}

struct Printer<'p> {
    text: String,
    analysed: &'p Analysed<'p, 'p>,
    routine: &'p Routine<'p, 'p>,
    names: &'p Names,
    file: &'p File<'p, 'p>,
    output: &'p mut Output,
    cooperation: Cooperation,
    /// The values that tests read, of registers that can change.
    copies: BTreeSet<Value>,
    /// Where each statement came from, in the function that it was inlined into.
    places: Vec<Option<SourcePlace>>,
    limits: Vec<Vec<Bound>>,
    /// Of any one region.
    most_spans: usize,
    labels: usize,
    /// Whether anything jumps to the report.
    has_report: bool,
}

/// Prints a kernel, or a function's checked copy. Returns the words of its plan, and where its head
/// ends among the definitions.
pub(super) fn routine(
    analysed: &Analysed<'_, '_>,
    graph: &CallGraph<'_, '_>,
    output: &mut Output,
) -> (Vec<u64>, usize) {
    let (routine, regions) = (&analysed.routine, regions(analysed));
    let values = regions
        .iter()
        .flat_map(|it| &it.spans)
        .flat_map(Span::values);
    // Integer instructions do not take a register that is declared as a float.
    let needs_copy = |value: &Value| {
        let ty = routine.declaration(value.register).map(|it| it.ty);
        analysed.definitions.only[value.register].is_none() || matches!(ty, Some(Type::Float(_)))
    };
    let mut printer = Printer {
        text: String::new(),
        analysed,
        routine,
        names: &routine.names,
        file: graph.file,
        output,
        cooperation: match routine.head.is_kernel {
            true => analysed.cooperation,
            false => graph.cooperation,
        },
        copies: values.filter(needs_copy).collect(),
        places: places(routine),
        limits: Vec::new(),
        most_spans: regions.iter().map(|it| it.spans.len()).max().unwrap_or(0),
        labels: 0,
        has_report: false,
    };
    printer.prologue();
    printer.body(&regions);
    let head = printer.head();
    let definitions = &mut printer.output.definitions;
    _ = write!(definitions, "\n{head}");
    let head_end = definitions.len();
    _ = writeln!(definitions, "\n{{\n{}}}", printer.text);
    (Plan::pack(&routine.buffers, &printer.limits), head_end)
}

fn places(routine: &Routine<'_, '_>) -> Vec<Option<SourcePlace>> {
    let (mut outermost, mut current) = (HashMap::new(), None);
    let place = |statement: &Statement<'_>| {
        if let Statement::Location { at, inlined_at } = *statement {
            let call = inlined_at.map(|call| outermost.get(&call).copied().unwrap_or(call));
            current = Some(call.unwrap_or(at));
            outermost.insert(at, call.unwrap_or(at));
        }
        current
    };
    routine.body.statements.iter().map(place).collect()
}

impl<'p> Printer<'p> {
    fn body(&mut self, regions: &[Region]) {
        self.copy_values(0);
        let mut done = 0;
        for region in regions {
            let start = region.statements.start;
            (done..start).for_each(|at| self.statement(at, Labels::Own));
            if let Some(guard) = self.guard(start).filter(|_| region.is_warp_wide) {
                put!(self, "@{} bra $ptx_done_{start};", negate(&guard));
            }
            let has_run = match &region.conditions {
                Some(conditions) => {
                    self.test(conditions, region.is_warp_wide);
                    put!(self, "@!%ptx_fast bra $ptx_cold_{start};");
                    _ = writeln!(self.text, "$ptx_allowed_{start}:");
                    false
                }
                None => self.cold_path(region),
            };
            if !has_run {
                region
                    .statements
                    .clone()
                    .for_each(|at| self.statement(at, Labels::Own));
            }
            _ = writeln!(self.text, "$ptx_done_{start}:");
            done = region.statements.end;
            self.copy_values(done);
        }
        (done..self.analysed.steps.len()).for_each(|at| self.statement(at, Labels::Own));
        if self.routine.head.is_kernel {
            self.report_if_failed(None);
        }
        put!(self, "ret;");

        for region in regions.iter().filter(|region| region.conditions.is_some()) {
            let start = region.statements.start;
            _ = writeln!(self.text, "$ptx_cold_{start}:");
            self.location(start);
            let next = if self.cold_path(region) {
                "done"
            } else {
                "allowed"
            };
            put!(self, "bra $ptx_{next}_{start};");
        }
        if self.has_report {
            self.report();
        }
    }

    fn is_failed_assertion(&self, at: usize) -> bool {
        matches!(self.analysed.steps[at], Step::Call(callee)
            if matches!(self.routine.module.routines[callee], syntax::Routine { name: "__assertfail", body: None, .. }))
    }

    /// The name of the module's function that a statement calls.
    fn checked_callee(&self, at: usize) -> Option<&'p str> {
        let Step::Call(callee) = self.analysed.steps[at] else {
            return None;
        };
        let callee = &self.routine.module.routines[callee];
        callee.body.as_ref().map(|_| callee.name)
    }

    fn new_label(&mut self) -> String {
        self.labels += 1;
        format!("$ptx_{}", self.labels)
    }

    fn accesses(&self, at: usize) -> &'p [Access] {
        match &self.analysed.steps[at] {
            Step::Access(accesses) => accesses,
            _ => &[],
        }
    }

    /// Prints a statement, with no check.
    fn statement(&mut self, at: usize, labels: Labels) {
        let label = |printer: &Self, symbol: SymbolId| match printer
            .analysed
            .flow
            .label(printer.routine, symbol)
        {
            Some(at) if labels == Labels::Renamed => format!("$ptx_copy_{at}"),
            _ => printer.names.of(symbol).to_owned(),
        };
        let statements = &self.routine.body.statements;
        match &statements[at] {
            Statement::Label(symbol) => match statements.get(at + 1) {
                Some(Statement::Directive(".callprototype" | ".calltargets")) => {}
                // Nothing may come between a list of targets and its label.
                Some(Statement::BranchTargets(targets)) => {
                    let targets: Vec<_> = targets.iter().map(|&it| self.names.of(it)).collect();
                    put!(
                        self,
                        "{}: .branchtargets {};",
                        self.names.of(*symbol),
                        targets.join(", ")
                    );
                }
                _ => {
                    let name = label(self, *symbol);
                    _ = writeln!(self.text, "{name}:");
                }
            },
            Statement::Location { .. } => self.location(at),
            // Others are left out. One of them lets ptxas leave part of a load's result unset.
            Statement::Directive(name @ ".pragma") if self.file.is_nounroll(name) => {
                put!(self, ".pragma \"nounroll\";");
            }
            Statement::Instruction(instruction) => {
                self.report_before(at, instruction.opcode().name());
                let mut operands = self.operands(at, instruction);
                if let ("bra", [target]) = (instruction.opcode().name(), &*instruction.operands)
                    && let OperandKind::Symbol(target) = target.kind
                {
                    operands = vec![label(self, target)];
                }
                if !matches!(self.analysed.steps[at], Step::Hint) {
                    self.instruction(self.guard(at), instruction, &operands);
                }
                if self.checked_callee(at).is_some() {
                    self.reread_note();
                }
                // It never returns, but ptxas would keep registers for what follows.
                if self.is_failed_assertion(at) {
                    let guard = self.guard(at).map(|it| format!("@{it} "));
                    put!(self, "{}trap;", guard.unwrap_or_default());
                }
            }
            _ => {}
        }
        self.copy_values(at + 1);
    }

    /// An instruction's operands, after any lines that make one of them harmless.
    fn operands(&mut self, at: usize, instruction: &Instruction) -> Vec<String> {
        let mut operands: Vec<_> = (instruction.operands.iter())
            .map(|it| self.names.operand(it))
            .collect();
        // A cache policy is opaque bits for the memory system, and could be any that a launch gives.
        if instruction.opcode().has("L2::cache_hint") {
            operands.pop();
        }
        match (
            &self.analysed.steps[at],
            self.analysed.replacements.get(&at),
        ) {
            (_, Some(Replacement::String(text))) => {
                put!(
                    self,
                    "cvta.global.u64 %ptx_at, {};",
                    self.output.string(text)
                );
                operands[1] = "%ptx_at".to_owned();
            }
            (_, Some(Replacement::Values(variable, strings))) => {
                for (offset, text) in strings {
                    put!(
                        self,
                        "cvta.global.u64 %ptx_at, {};",
                        self.output.string(text)
                    );
                    put!(self, "st.local.u64 [{variable}+{offset}], %ptx_at;");
                }
            }
            (_, Some(Replacement::Number(number))) => operands[1] = number.to_string(),
            (Step::IndexedBranch(targets), _) => {
                put!(self, "min.u32 %ptx_size, {}, {};", operands[0], targets - 1);
                operands[0] = "%ptx_size".to_owned();
            }
            (Step::Access(accesses), _) => {
                if let [
                    _,
                    Access {
                        size: Size::Counted { most, .. },
                        ..
                    },
                ] = **accesses
                {
                    put!(self, "min.u32 %ptx_size, {}, {most};", operands[3]);
                    operands[3] = "%ptx_size".to_owned();
                }
            }
            _ => {}
        }
        if let Some(callee) = self.checked_callee(at) {
            let position = operands.len() - instruction.sources().len();
            let own = (operands.get(position + 1)).map_or("", |it| it.trim_matches(['(', ')']));
            let separator = if own.is_empty() { "" } else { ", " };
            let arguments = format!("({own}{separator}%ptx_table, %ptx_list, %ptx_failure)");
            operands.truncate(position);
            operands.extend([checked_copy(callee), arguments]);
        }
        operands
    }

    fn instruction(
        &mut self,
        guard: Option<String>,
        instruction: &Instruction,
        operands: &[String],
    ) {
        // ptxas trusts a claim that all lanes agree, and could then use one lane's check for all.
        let opcode = instruction.opcode();
        let opcode = match opcode.name() {
            "ldu" => opcode.text().replacen("ldu", "ld", 1),
            "bra" | "brx" | "call" | "ret" => opcode.text().replace(".uni", ""),
            _ => opcode.text().replace(".L2::cache_hint", ""),
        };
        let guard = guard.map(|guard| format!("@{guard} ")).unwrap_or_default();
        put!(self, "{guard}{opcode} {};", operands.join(", "));
    }

    /// `%p` or `!%p`
    fn guard(&self, at: usize) -> Option<String> {
        let guard = self.routine.instruction(at)?.guard?;
        let sign = if guard.negated { "!" } else { "" };
        Some(format!("{sign}{}", self.names.of(guard.predicate)))
    }

    fn location(&mut self, at: usize) {
        if let Some(SourcePlace { file, line, column }) = self.places[at] {
            put!(self, ".loc {file} {line} {column}");
        }
    }

    /// The register that holds a value wherever a test needs it.
    fn value(&self, value: Value) -> String {
        match self.copies.contains(&value) {
            true => format!("%ptx_{}_at_{}", value.register, value.since),
            false => self.names.of(value.register).to_owned(),
        }
    }

    /// Copies the values that start after this many statements.
    fn copy_values(&mut self, since: usize) {
        let at = |since| Value { since, register: 0 };
        for &value in self.copies.range(at(since)..at(since + 1)) {
            let (ty, copy) = (self.register_type(value.register), self.value(value));
            put!(self, "mov.{ty} {copy}, {};", self.names.of(value.register));
        }
    }

    fn register_type(&self, register: SymbolId) -> String {
        match self.routine.width(register) {
            Some(bits @ 1..) => format!("b{bits}"),
            _ => "pred".to_owned(),
        }
    }
}

fn negate(guard: &str) -> String {
    guard
        .strip_prefix('!')
        .map_or_else(|| format!("!{guard}"), str::to_owned)
}
