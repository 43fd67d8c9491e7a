//! The corpus's kernels give a host reference's result on the emulator, from every producer's PTX.
//!
//! The kernels of a file are those that ptxas lists for it, and each one must have a check. The few
//! that need an unsupported feature have a check that they are refused for that reason.

/// Lists a source's checks. Each is named after its kernel.
macro_rules! checks {
    ($($kernel:ident),* $(,)?) => {
        pub(crate) const CHECKS: &[crate::Check] = &[$((stringify!($kernel), $kernel)),*];
    };
}

mod algorithms;
mod data;
mod module;
mod numba;
mod pointers;
mod run;
mod scalars;
mod structs;
mod triton;

use std::collections::BTreeSet;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use ptx_runtime::Module;
use run::Run;

type Check = (&'static str, fn(&Run));

#[test]
fn algorithms() {
    check_files("*/algorithms.*", algorithms::CHECKS);
}

#[test]
fn pointers() {
    check_files("*/pointers.*", pointers::CHECKS);
}

#[test]
fn scalars() {
    check_files("*/scalars.*", scalars::CHECKS);
}

#[test]
fn structs() {
    check_files("*/structs.*", structs::CHECKS);
}

#[test]
fn module() {
    check_files("*/module.*", module::CHECKS);
}

#[test]
fn triton() {
    check_files("triton-*/*", triton::CHECKS);
}

#[test]
fn numba() {
    check_files("numba/*", numba::CHECKS);
}

fn symbols_by_ptxas(file: &Path) -> Vec<String> {
    let json = fs::read(file.with_extension("ptx.json")).unwrap();
    let json: serde_json::Value = serde_json::from_slice(&json).unwrap();
    let entries = json["entries"].as_array().unwrap();
    entries
        .iter()
        .map(|entry| entry["name"].as_str().unwrap().into())
        .collect()
}

/// A mangled symbol holds the name after its length.
fn is_named(symbol: &str, name: &str) -> bool {
    symbol == name || symbol.starts_with("_Z") && symbol.contains(&format!("{}{name}", name.len()))
}

fn check_files(pattern: &str, checks: &[Check]) {
    let mut unused: BTreeSet<_> = checks.iter().map(|check| check.0).collect();
    let mut failures = Vec::new();
    for file in glob::glob(&format!("tests/corpus/{pattern}.ptx")).unwrap() {
        let file = file.unwrap();
        let module = Module::from_file(&file).unwrap();
        for symbol in symbols_by_ptxas(&file) {
            let place = format!("`{symbol}` of {}", file.display());
            let Some((name, check)) = checks.iter().find(|check| is_named(&symbol, check.0)) else {
                panic!("{place} has no check");
            };
            unused.remove(name);
            println!("{place}");
            if catch_unwind(AssertUnwindSafe(|| check(&Run::new(&module, &symbol)))).is_err() {
                failures.push(place);
            }
        }
    }
    assert!(
        failures.is_empty(),
        "these failed:\n{}",
        failures.join("\n")
    );
    assert!(unused.is_empty(), "no file has the kernels {unused:?}");
}
