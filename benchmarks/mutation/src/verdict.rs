//! Decides whether a mutant is wrong, by its results with every optional check off.
//!
//! It runs in [`ORDERS`] seeded orders. In every second one, warps also pause at memory accesses, so
//! that they interleave between barriers. A mutant is shown wrong if a run cannot finish, or if it
//! changes a word of the result on which the original's runs all agree.
//!
//! No order can show a weak memory order, a late copy, or lanes that fall out of step. So a dropped
//! fence, wait or `__syncwarp` is presumed wrong even if its results are right.

use ptx_emulator::{Check, Fault, Settings};
use ptx_reader::ir::Instruction;

use crate::Result;
use crate::kernels::Kernel;
use crate::mutation::{Kind, Mutant};
use crate::program::Program;

const ORDERS: u64 = 8;
const STEP_BUDGET: u64 = 2_000_000;
/// As many sleeps as end a warp's turn.
const SLEEPS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    ShownWrong,
    PresumedWrong,
    Unchanged,
}

pub struct Original<'a> {
    kernel: Kernel,
    program: &'a Program<'a>,
    /// Each word of the buffers, unless it depends on the order.
    result: Vec<Option<u32>>,
}

impl<'a> Original<'a> {
    /// Fails unless the kernel is silent in every order, with all checks on.
    pub fn run(kernel: &Kernel, program: &'a Program) -> Result<Self> {
        let (mut kernel, text) = (kernel.clone(), program.edited([]));
        kernel.fit_buffers(|kernel| {
            (0..ORDERS).all(|seed| matches!(run_unchecked(kernel, &text, seed), Ok(Ok(_))))
        });
        let mut result: Vec<_> = kernel
            .run(&text, checked())??
            .into_iter()
            .map(Some)
            .collect();
        for seed in 0..ORDERS {
            kernel.run(&text, checked().seed(seed))??;
            for (word, found) in result.iter_mut().zip(run_unchecked(&kernel, &text, seed)??) {
                *word = word.filter(|&it| it == found);
            }
        }
        Ok(Self {
            kernel,
            program,
            result,
        })
    }

    /// Whether some thread executes the instruction that a mutant replaces.
    pub fn reaches(&self, mutant: &Mutant) -> bool {
        let start = mutant.target.span.start;
        // A loop that polls may find its flag set in the default order, and so never repeat.
        let guard = match mutant.target.opcode().name() {
            "bra" => String::new(),
            _ => self.program.guard(mutant.target),
        };
        let text = self
            .program
            .edited([(start..start, format!("{guard} trap; "))]);
        matches!(self.kernel.run(&text, unchecked()), Ok(Err(_)))
    }

    pub fn judge(&self, mutant: &Mutant) -> Result<Verdict> {
        let text = self.program.edited([mutant.edit()]);
        let is_right = |words: Vec<u32>| {
            self.result
                .iter()
                .zip(words)
                .all(|(word, found)| word.is_none_or(|it| it == found))
        };
        for seed in 0..ORDERS {
            if !run_unchecked(&self.kernel, &text, seed)?.is_ok_and(is_right) {
                return Ok(Verdict::ShownWrong);
            }
        }
        Ok(match mutant.kind {
            Kind::Fence | Kind::Wait | Kind::WarpBarrier => Verdict::PresumedWrong,
            _ => Verdict::Unchanged,
        })
    }

    /// What a user's test gets: one run in the default order, with all checks on.
    pub fn report(&self, mutant: &Mutant) -> Result<Option<Fault>> {
        Ok(self
            .kernel
            .run(&self.program.edited([mutant.edit()]), checked())?
            .err())
    }
}

fn checked() -> Settings {
    Settings::default().step_budget(STEP_BUDGET)
}

fn unchecked() -> Settings {
    let checks = [
        Check::Races,
        Check::DivergentBarriers,
        Check::Views,
        Check::UndefinedValues,
    ];
    checks
        .into_iter()
        .fold(checked(), |settings, check| settings.check(check, false))
}

fn run_unchecked(
    kernel: &Kernel,
    text: &str,
    seed: u64,
) -> Result<std::result::Result<Vec<u32>, Fault>> {
    let settings = unchecked().seed(seed);
    if seed.is_multiple_of(2) {
        return kernel.run(text, settings);
    }
    let program = Program::parse(text, &kernel.name)?;
    let is_access = |it: &&Instruction| {
        matches!(it.opcode().name(), "ld" | "st" | "atom" | "red") && !it.opcode().has("param")
    };
    // Before every access in the first such order, before every second in the next, and so on.
    let accesses = program
        .instructions()
        .filter(is_access)
        .step_by(seed as usize / 2 + 1);
    let pause = |it: &Instruction| {
        (
            it.span.start..it.span.start,
            "nanosleep.u32 0; ".repeat(SLEEPS),
        )
    };
    kernel.run(&program.edited(accesses.map(pause)), settings)
}
