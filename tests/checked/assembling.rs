//! ptxas accepts what the rewriter writes.

use std::fs;
use std::process::Command;

use ptx_checked::{Kernel, limit_registers};
use ptx_reader::Usage;

use crate::judge::Subject;
use crate::subjects;

/// The newest ISA that the toolkit of `tools/toolkit.sh` knows. The corpus's newer files need none of
/// what came later.
const NEWEST: &str = ".version 9.0";

/// Assembles a module for its own target, or for the oldest that the toolkit has.
fn assemble(ptx: &str) -> Result<Vec<Usage>, String> {
    let module = ptx_reader::syntax::parse(ptx.as_bytes()).unwrap();
    let is_too_old = module.target.number() < Some(75);
    let target = if is_too_old {
        "sm_75"
    } else {
        &module.target.name
    };
    let lines = ptx.lines().map(|line| match line.starts_with(".version") {
        true => line.min(NEWEST),
        false => line,
    });
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("k.ptx"),
        lines.collect::<Vec<_>>().join("\n"),
    )
    .unwrap();
    let toolkit = std::env::var("CUDA_HOME").expect("CUDA_HOME is set by tools/toolkit.sh");
    let mut ptxas = Command::new(format!("{toolkit}/bin/ptxas"));
    // Some files call functions of other modules, which `-c` allows.
    ptxas
        .current_dir(&folder)
        .args(["-c", "-arch", target, "k.ptx", "-o", "k.cubin"]);
    let output = ptxas.output().unwrap();
    match output.status.success() {
        true => Ok(Usage::of_cubin(&fs::read(folder.path().join("k.cubin")).unwrap()).unwrap()),
        false => Err(format!("{:.600}", String::from_utf8_lossy(&output.stderr))),
    }
}

/// Assembles the original, and then the checked kernels within its registers, as the runtime does.
fn assemble_both(subject: &Subject) -> Result<Vec<Usage>, String> {
    let originals = assemble(subject.original.ptx.trim_end_matches('\0'))?;
    let limit = |kernel: &Kernel| {
        let original = originals.iter().find(|it| it.symbol == kernel.name);
        Some((kernel.register_limit_at?, original.unwrap().registers))
    };
    let limits: Vec<_> = subject.rewritten.kernels.iter().filter_map(limit).collect();
    let limited = limit_registers(subject.rewritten.ptx.as_bytes(), &limits, 2048);
    assemble(str::from_utf8(&limited).unwrap())
}

fn assert_assembled(subjects: impl Iterator<Item = Subject>) {
    let refusal = |it: Subject| Some(format!("{}: {}", it.name, assemble_both(&it).err()?));
    let refusals: Vec<_> = subjects.filter_map(refusal).collect();
    assert!(refusals.is_empty(), "{}", refusals.join("\n"));
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn corpus() {
    assert_assembled(subjects::read(subjects::CORPUS));
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn hazards_and_triton() {
    assert_assembled(subjects::read(subjects::HAZARDS).chain(subjects::read(subjects::TRITON)));
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn random_programs() {
    assert_assembled((0..100).map(subjects::generated));
}
