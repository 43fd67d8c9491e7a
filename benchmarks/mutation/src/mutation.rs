//! The mutations. Each replaces one instruction of a kernel's own body.

use ptx_reader::ir::{Instruction, Operand, OperandKind, SymbolId};

use crate::program::{Edit, Program, mentions};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Barrier,
    WarpBarrier,
    Fence,
    Wait,
    Initialisation,
    Atomic,
    Bound,
    /// The same change to a comparison that is no bound. The total is given with and without these.
    Selection,
}

impl Kind {
    pub const ALL: [Self; 8] = [
        Self::Barrier,
        Self::WarpBarrier,
        Self::Fence,
        Self::Wait,
        Self::Initialisation,
        Self::Atomic,
        Self::Bound,
        Self::Selection,
    ];

    pub fn description(self) -> &'static str {
        match self {
            Self::Barrier => "Drop a barrier",
            Self::WarpBarrier => "Drop a `__syncwarp`",
            Self::Fence => "Drop a fence",
            Self::Wait => "Drop a wait",
            Self::Initialisation => "Drop an initialisation",
            Self::Atomic => "Make an atomic plain",
            Self::Bound => "Loosen a bound by one",
            Self::Selection => "Shift a comparison that only selects values",
        }
    }
}

pub struct Mutant<'a> {
    pub kind: Kind,
    pub target: &'a Instruction,
    replacement: String,
}

impl Mutant<'_> {
    pub fn edit(&self) -> Edit {
        (self.target.span.clone(), self.replacement.clone())
    }
}

pub fn mutants<'a>(program: &'a Program, kind: Kind) -> Vec<Mutant<'a>> {
    let mutate = |target: &'a Instruction| {
        let opcode = target.opcode();
        let is_barrier = matches!(opcode.name(), "bar" | "barrier") && !opcode.has("red");
        let is_fence = opcode.name() == "membar" || opcode.text().contains("fence");
        let replacement = match kind {
            Kind::Barrier => (is_barrier && !opcode.has("warp")).then(String::new),
            Kind::WarpBarrier => (is_barrier && opcode.has("warp")).then(String::new),
            Kind::Fence => is_fence.then(String::new),
            Kind::Wait if is_barrier => None,
            Kind::Wait => without_wait(program, target),
            Kind::Initialisation => initialises(program, target).then(String::new),
            Kind::Atomic => plain(program, target),
            Kind::Bound => loosened(program, target).filter(|_| is_bound(program, target)),
            Kind::Selection => loosened(program, target).filter(|_| !is_bound(program, target)),
        }?;
        Some(Mutant {
            kind,
            target,
            replacement,
        })
    };
    program.instructions().filter_map(mutate).collect()
}

/// A wait for asynchronous work goes, a test of an `mbarrier` succeeds, and a loop that polls ends.
fn without_wait(program: &Program, wait: &Instruction) -> Option<String> {
    let opcode = wait.opcode();
    if opcode.text().contains("wait") {
        let succeed = |done| {
            format!(
                "{} setp.eq.u32 {}, 0, 0;",
                program.guard(wait),
                program.operand(done)
            )
        };
        return Some(match opcode.name() {
            "mbarrier" => succeed(&wait.operands[0]),
            _ => String::new(),
        });
    }
    let body = program.closed_loop(wait).filter(|_| wait.guard.is_some())?;
    let polls = |it: &&Instruction| {
        ["volatile", "acquire", "relaxed", "cg", "cas"]
            .iter()
            .any(|word| it.opcode().has(word))
            && matches!(it.opcode().name(), "ld" | "atom")
    };
    let stores = |it: &&Instruction| it.opcode().name() == "st";
    (body.iter().any(polls) && !body.iter().any(stores)).then(String::new)
}

/// `mbarrier.init`, a store that is the first write to shared or local memory, and each store of a
/// constant there.
fn initialises(program: &Program, instruction: &Instruction) -> bool {
    let is_store = |it: &Instruction| {
        it.opcode().name() == "st" && (it.opcode().has("shared") || it.opcode().has("local"))
    };
    let first = (program.instructions()).find(|it| is_store(it) || it.opcode().name() == "cp");
    instruction.opcode().text().starts_with("mbarrier.init")
        || is_store(instruction)
            && (first.is_some_and(|it| it.span == instruction.span)
                || is_constant(program, &instruction.operands[1]))
}

fn is_constant(program: &Program, operand: &Operand) -> bool {
    let sets_constant = |it: &Instruction| {
        it.opcode().name() == "mov" && matches!(it.sources()[0].kind, OperandKind::Constant(_))
    };
    let mut is_constant = true;
    operand.for_each_symbol(&mut |it| is_constant &= program.definitions(it).all(sets_constant));
    is_constant
}

/// An atomic as a load, a computation and a store.
fn plain(program: &Program, atomic: &Instruction) -> Option<String> {
    let opcode = atomic.opcode();
    if !matches!(opcode.name(), "atom" | "red") {
        return None;
    }
    let ty = opcode.text().rsplit('.').next()?;
    let find = |words: &[&'static str]| words.iter().copied().find(|word| opcode.has(word));
    let space =
        find(&["global", "shared", "shared::cluster"]).map_or(String::new(), |it| format!(".{it}"));
    let sources: Vec<_> = atomic
        .sources()
        .iter()
        .map(|it| program.operand(it))
        .collect();
    let (address, value) = (sources[0], sources[1]);
    let compute = match find(&[
        "add", "min", "max", "and", "or", "xor", "exch", "cas", "inc",
    ])? {
        "exch" => format!("mov.{ty} new, {value};"),
        "cas" => format!(
            "setp.eq.{ty} hit, old, {value}; selp.{ty} new, {}, old, hit;",
            sources[2]
        ),
        "inc" => format!(
            "setp.ge.{ty} hit, old, {value}; add.{ty} new, old, 1; selp.{ty} new, 0, new, hit;"
        ),
        operation => format!("{operation}.{ty} new, old, {value};"),
    };
    let guard = program.guard(atomic);
    let result = atomic.destination().map_or(String::new(), |to| {
        format!("{guard} mov.{ty} {}, old;", program.operand(to))
    });
    Some(format!(
        "{{ .reg .{ty} old, new; .reg .pred hit; mov.b{bits} old, 0; {guard} ld{space}.{ty} old, {address}; \
         {compute} {guard} st{space}.{ty} {address}, new; {result} }}",
        bits = &ty[1..],
    ))
}

/// A comparison of integers that lets one more value into the code that it guards.
fn loosened(program: &Program, test: &Instruction) -> Option<String> {
    let ["setp", relation, ty] = test.opcode().text().split('.').collect::<Vec<_>>()[..] else {
        return None;
    };
    let ([predicate, a, b], true) = (&test.operands[..], ty.starts_with(['s', 'u'])) else {
        return None;
    };
    let is_upper = match relation {
        "lt" | "le" => true,
        "gt" | "ge" => false,
        _ => return None,
    };
    let step = if is_upper == admits(program, test)? {
        "add"
    } else {
        "sub"
    };
    let [predicate, a, b] = [predicate, a, b].map(|it| program.operand(it));
    let guard = program.guard(test);
    Some(format!(
        "{{ .reg .{ty} bound; {step}.{ty} bound, {b}, 1; {guard} setp.{relation}.{ty} {predicate}, {a}, bound; }}"
    ))
}

/// Whether a predicate decides if anything but arithmetic runs, or how many bytes a copy reads.
fn is_bound(program: &Program, definition: &Instruction) -> bool {
    let Some(&OperandKind::Symbol(result)) = definition.destination().map(|it| &it.kind) else {
        return false;
    };
    let mut later = (program.instructions()).filter(|it| it.span.start > definition.span.start);
    later.any(|user| match user.guard {
        Some(guard) if guard.predicate == result => match program.skipped(user) {
            Some(skipped) => !skipped.into_iter().all(is_arithmetic),
            None => !is_arithmetic(user),
        },
        _ if !reads(user, result) => false,
        _ => match user.opcode().name() {
            "cp" => true,
            "selp" => is_bound(program, user),
            _ => user.opcode().text().ends_with(".pred") && is_bound(program, user),
        },
    })
}

/// Whether it only maps registers to registers.
fn is_arithmetic(instruction: &Instruction) -> bool {
    let effects = instruction.opcode().effects();
    instruction.destination().is_some()
        && instruction.opcode().name() != "call"
        && effects.is_some_and(|it| it.accesses.is_empty())
}

/// Whether more code runs when the predicate that an instruction sets is true, going by its first use.
fn admits(program: &Program, definition: &Instruction) -> Option<bool> {
    let OperandKind::Symbol(predicate) = definition.destination()?.kind else {
        return None;
    };
    let guard = |it: &Instruction| it.guard.filter(|guard| guard.predicate == predicate);
    let mut later = program
        .instructions()
        .filter(|it| it.span.start > definition.span.start);
    let user = later.find(|it| guard(it).is_some() || reads(it, predicate))?;
    match (guard(user), user.opcode().name()) {
        (Some(guard), "bra") => Some(guard.negated != program.closed_loop(user).is_some()),
        (Some(guard), "ret" | "exit") => Some(guard.negated),
        (Some(guard), _) => Some(!guard.negated),
        (None, "and" | "or") => admits(program, user),
        (None, "not") => admits(program, user).map(|it| !it),
        (None, _) => Some(true),
    }
}

fn reads(instruction: &Instruction, register: SymbolId) -> bool {
    instruction
        .sources()
        .iter()
        .any(|it| mentions(it, register))
}
