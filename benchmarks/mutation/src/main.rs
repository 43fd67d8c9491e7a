//! Puts one bug at a time into right kernels, and counts those that the emulator reports.
//!
//! `cargo run --release -- [--list] [--only TEXT] [--candle DIR]`, where `--list` prints each mutant
//! whose verdict is not its report, `--only` chooses kernels by name, and `--candle` takes candle's
//! in place of our own. [`verdict`] has the rule for which mutants are wrong.

mod kernels;
mod mutation;
mod program;
mod verdict;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;

use crate::mutation::Kind;
use crate::program::Program;
use crate::verdict::{Original, Verdict};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
/// Of each kind in one kernel, so that unrolled code does not outweigh the rest.
const MOST_MUTANTS: usize = 4;

/// For each verdict, how many mutants were reported and how many were made.
#[derive(Default)]
struct Counts([(u32, u32); 3]);

impl Counts {
    fn add(&mut self, verdict: Verdict, is_reported: bool) {
        let (reported, made) = &mut self.0[verdict as usize];
        *reported += u32::from(is_reported);
        *made += 1;
    }

    fn merge(&mut self, other: &Self) {
        for (cell, (reported, made)) in self.0.iter_mut().zip(other.0) {
            *cell = (cell.0 + reported, cell.1 + made);
        }
    }

    fn print(&self, name: &str) {
        let made: u32 = self.0.iter().map(|(_, made)| made).sum();
        let cells = self
            .0
            .map(|(reported, made)| format!("{reported} of {made}"));
        println!("| {name} | {made} | {} |", cells.join(" | "));
    }
}

fn main() -> Result<()> {
    let mut arguments = pico_args::Arguments::from_env();
    let lists_mutants = arguments.contains("--list");
    let only: String = arguments.opt_value_from_str("--only")?.unwrap_or_default();
    let (folder, list) = match arguments.opt_value_from_str("--candle")? {
        Some(folder) => (folder, include_str!("candle.txt")),
        None => (PathBuf::from(REPOSITORY), include_str!("kernels.txt")),
    };
    if let Some(unknown) = arguments.finish().first() {
        return Err(format!("{} is no option", unknown.display()).into());
    }
    let mut kernels = kernels::listed(list)?;
    kernels.retain(|kernel| kernel.name.contains(&only));

    let mut by_kind = BTreeMap::<Kind, Counts>::new();
    let mut modules = BTreeMap::new();
    for kernel in &kernels {
        let in_kernel = |error| format!("{} in {}: {error}", kernel.name, kernel.file);
        let module = match modules.entry(kernel.file) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(kernels::module(&folder.join(kernel.file)).map_err(in_kernel)?)
            }
        };
        let text = program::isolate(module, &kernel.name).map_err(in_kernel)?;
        let program = Program::parse(&text, &kernel.name)?;
        let original = Original::run(kernel, &program).map_err(in_kernel)?;
        for kind in Kind::ALL {
            let mut mutants = mutation::mutants(&program, kind);
            mutants.retain(|mutant| original.reaches(mutant));
            let count = mutants.len().min(MOST_MUTANTS);
            for mutant in (0..count).map(|index| &mutants[index * mutants.len() / count]) {
                let verdict = original.judge(mutant).map_err(in_kernel)?;
                let report = original.report(mutant).map_err(in_kernel)?;
                by_kind
                    .entry(kind)
                    .or_default()
                    .add(verdict, report.is_some());
                if lists_mutants && report.is_some() == (verdict == Verdict::Unchanged) {
                    let (line, code) = (mutant.target.line, program.text(mutant.target));
                    let report = report.map_or("silent".into(), |it| format!("{:?}", it.kind));
                    println!(
                        "{kind:?}, {verdict:?}, {report}: {} at {}:{line}: {code}",
                        kernel.name, kernel.file
                    );
                }
            }
        }
    }

    println!("{} kernels. Mutants reported, by verdict:\n", kernels.len());
    println!(
        "| Mutation | Made | Shown wrong | Presumed wrong | Result unchanged |\n|---|---|---|---|---|"
    );
    let selections = by_kind.remove(&Kind::Selection).unwrap_or_default();
    let mut total = Counts::default();
    for (kind, counts) in &by_kind {
        counts.print(kind.description());
        total.merge(counts);
    }
    total.print("All of those");
    selections.print(Kind::Selection.description());
    total.merge(&selections);
    total.print("All, with those too");
    Ok(())
}
