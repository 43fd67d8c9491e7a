//! Measures what the checks of a checked launch add to a kernel's machine code.
//!
//! ```sh
//! eval "$(tools/toolkit.sh)"
//! cargo run --release --manifest-path benchmarks/checked/Cargo.toml -- DIR/candle
//! ```

mod assemble;
mod cold;
mod listing;
mod occupancy;
mod report;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use assemble::Assembler;
use cold::ColdLines;
use report::{Cost, Measured, Report};

const USAGE: &str = "usage: checked-benchmark [OPTIONS] FILE_OR_FOLDER...
  --only TEXT    assemble only the kernels whose names hold TEXT
  --every N      assemble only every Nth of them
  --list         print each kernel's figures
  --show         print each checked kernel's machine code, with its cold paths marked
  --unlimited    do not limit a checked kernel's registers
  --verify       also assemble without line information, and compare the code";

struct Options {
    only: String,
    every: usize,
    list: bool,
    show: bool,
    unlimited: bool,
    verify: bool,
}

fn main() -> Result<()> {
    let mut arguments = pico_args::Arguments::from_env();
    let options = Options {
        only: arguments.opt_value_from_str("--only")?.unwrap_or_default(),
        every: arguments.opt_value_from_str("--every")?.unwrap_or(1),
        list: arguments.contains("--list"),
        show: arguments.contains("--show"),
        unlimited: arguments.contains("--unlimited"),
        verify: arguments.contains("--verify"),
    };
    let mut files = Vec::new();
    for path in arguments.finish() {
        files.extend(ptx_files(path.into()).context(USAGE)?);
    }
    ensure!(!files.is_empty() && options.every > 0, USAGE);

    let mut report = Report::default();
    for file in files {
        let part = measure(&file, &options).with_context(|| file.display().to_string())?;
        if options.list {
            part.kernels.iter().for_each(|it| println!("  {it}"));
        }
        let name = file.file_name().unwrap_or_default();
        println!("{:<24} {}", name.display(), part.summary());
        report.add(part);
    }
    println!("\n{report}");
    Ok(())
}

fn ptx_files(path: PathBuf) -> Result<Vec<PathBuf>> {
    if path.is_file() {
        return Ok(vec![path]);
    }
    let entries = fs::read_dir(&path).with_context(|| format!("cannot list {}", path.display()))?;
    let mut files = entries
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "ptx"));
    files.sort();
    Ok(files)
}

fn measure(file: &Path, options: &Options) -> Result<Report> {
    let original = fs::read_to_string(file)?;
    let module = ptx_reader::syntax::parse(original.as_bytes())?;
    let rewritten = ptx_checked::rewrite(&original)?;
    for refusal in &rewritten.refusals {
        println!("  {refusal}");
    }
    let refused: HashSet<_> = rewritten.refusals.iter().map(|it| &it.kernel).collect();
    let mut report = Report {
        checked: rewritten.kernels.len(),
        refused: refused.len(),
        kernels: Vec::new(),
    };

    let names = rewritten.kernels.iter().map(|kernel| kernel.name.as_str());
    let names: Vec<_> = names
        .filter(|name| name.contains(&options.only))
        .step_by(options.every)
        .collect();
    if names.is_empty() {
        return Ok(report);
    }
    let assembler = Assembler::new(&module.target, &names, options.verify);
    let before = assembler.assemble(&original)?;
    // As the runtime does, with ptxas in the driver's place.
    let limits: Vec<_> = (rewritten.kernels.iter().filter(|_| !options.unlimited))
        .filter_map(|it| Some((it.register_limit_at?, before.get(&it.name)?.usage.registers)))
        .collect();
    let limited =
        ptx_checked::limit_registers(rewritten.ptx.as_bytes(), &limits, occupancy::MAX_THREADS);
    let after = assembler.assemble(str::from_utf8(&limited)?)?;
    let cold_lines = ColdLines::of(&rewritten.ptx)?;
    for routine in &module.routines {
        if routine.body.is_none() || !names.contains(&routine.name) {
            continue;
        }
        let (before, after) = (&before[routine.name], &after[routine.name]);
        let split = cold_lines.split(&after.code);
        if options.show {
            println!("{}:\n{split}", routine.name);
        }
        let threads = occupancy::block_threads(&routine.bounds);
        let unsplit = ColdLines::default().split(&before.code);
        report.kernels.push(Measured {
            name: routine.name.to_owned(),
            unchecked: Cost::new(&unsplit, &before.usage, threads),
            checked: Cost::new(&split, &after.usage, threads),
            is_unclear: split.is_unclear,
        });
    }
    Ok(report)
}
