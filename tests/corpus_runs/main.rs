//! The corpus's kernels give a host reference's result on the emulator, from every producer's PTX.
//!
//! The kernels of a file are those that ptxas lists for it, and each one must have a check. The few
//! that need an unsupported feature have a check that they are refused for that reason.
//! The hardware suite runs the same checks on a GPU, from the files that suit it.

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

use ptx_runtime::emulator::Settings;
use ptx_runtime::{Device, Module, Version};
use run::Run;

type Check = (&'static str, fn(&Run));

macro_rules! sources {
    ($($source:ident: $pattern:literal,)*) => {
        $(
            #[test]
            fn $source() {
                check_files($pattern, $source::CHECKS, false);
            }
        )*

        mod on_gpu {$(
            #[test]
            #[ignore = "needs a GPU"]
            fn $source() {
                crate::check_files($pattern, crate::$source::CHECKS, true);
            }
        )*}
    };
}
sources! {
    algorithms: "*/algorithms.*",
    pointers: "*/pointers.*",
    scalars: "*/scalars.*",
    structs: "*/structs.*",
    module: "*/module.*",
    triton: "triton-*/*",
    numba: "numba/*",
}

/// The checks that expect the emulator's poison, captured output, report or refusal.
const EMULATOR_ONLY: [&str; 7] = [
    "dynamic_shared_in_callee",
    "print_values",
    "checked",
    "sample_texture",
    "write_surface",
    "tile_dot",
    "tma_fetch",
];

/// Whether the GPU and its driver are sure to take the PTX.
fn suits_gpu(module: &Module) -> bool {
    let device = Device::open(0).unwrap();
    let (gpu, driver) = (
        device.properties().compute_capability,
        device.properties().driver_version,
    );
    let interface = module.interface().unwrap();
    let target = &interface.targets[0];
    let (needed, number) = (target.number().unwrap(), 10 * gpu.major + gpu.minor);
    let is_specific = target.name.ends_with(['a', 'f']);
    let first_cuda = interface.version.unwrap().first_cuda().unwrap();
    (needed == number || needed < number && !is_specific)
        && Version::new(first_cuda.major, first_cuda.minor) <= driver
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

fn check_files(pattern: &str, checks: &[Check], on_gpu: bool) {
    let mut unused: BTreeSet<_> = checks.iter().map(|check| check.0).collect();
    let (mut failures, mut runs) = (Vec::new(), 0);
    for file in glob::glob(&format!("tests/corpus/{pattern}.ptx")).unwrap() {
        let file = file.unwrap();
        let module = Module::from_file(&file).unwrap();
        let is_runnable = !on_gpu || suits_gpu(&module);
        for symbol in symbols_by_ptxas(&file) {
            let place = format!("`{symbol}` of {}", file.display());
            let Some((name, check)) = checks.iter().find(|check| is_named(&symbol, check.0)) else {
                panic!("{place} has no check");
            };
            unused.remove(name);
            if !is_runnable || on_gpu && EMULATOR_ONLY.contains(name) {
                continue;
            }
            println!("{place}");
            runs += 1;
            let device = if on_gpu {
                Device::open(0)
            } else {
                Device::emulated_with(Settings::default().capture_printf(true))
            };
            let run = Run::new(device.unwrap(), &module, &symbol);
            if catch_unwind(AssertUnwindSafe(|| check(&run))).is_err() {
                failures.push(place);
            }
        }
    }
    assert!(
        failures.is_empty(),
        "these failed:\n{}",
        failures.join("\n")
    );
    assert!(runs > 0, "no file suits the device");
    assert!(unused.is_empty(), "no file has the kernels {unused:?}");
}
