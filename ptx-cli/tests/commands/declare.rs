use std::fs;
use std::path::Path;

use crate::{assert_contains, fixture, folder_with_module, modules, ptx, stdout};

/// The block for `file`, without comments and with single spaces.
fn declarations(file: &str) -> String {
    let block = stdout(&mut ptx("declare", fixture(file)));
    let code = block.lines().map(|line| line.split("// ").next().unwrap());
    let words: Vec<_> = code.flat_map(str::split_whitespace).collect();
    words.join(" ")
}

#[test]
fn declares_what_was_recovered() {
    assert_contains(
        &declarations("corpus/binary/small.nvcc-13.0.ptx-only.fatbin"),
        &[
            "fn idle();",
            "fn amplify( param_0: u32, param_1: *const f32, param_2: *mut f32, );",
            "#[symbol = \"_Z8clamp_toIdEvb5RangePT_\"] \
             fn clamp_to_f64( param_0: bool, param_1: Opaque<16, 8>, param_2: *mut f64, );",
            "static gain: _;",
        ],
    );
}

#[test]
fn leaves_open_what_is_not_known() {
    let block = declarations("corpus/binary/small.nvcc-13.0.sm_75.cubin");
    assert_contains(
        &block,
        &["fn amplify( param_0: _, param_1: _, param_2: _, );"],
    );
}

#[test]
#[cfg(unix)]
fn the_path_stays_a_string() {
    let folder = folder_with_module("");
    let name = "a\";\n\\.ptx";
    fs::rename(folder.path().join("in.ptx"), folder.path().join(name)).unwrap();
    let block = stdout(ptx("declare", name).current_dir(&folder));
    assert_contains(&block, &[r#"mod a = "a\";\n\\.ptx";"#]);
}

#[test]
fn what_it_prints_compiles() {
    let producers = [
        "binary",
        "clang-19",
        "numba",
        "nvcc-13.3",
        "rustc-1.95",
        "triton-3.9",
    ];
    let folders = producers.map(|producer| format!("corpus/{producer}"));
    let folders = folders.iter().map(String::as_str).chain(["cases/accept"]);
    let mut program = "#![deny(warnings)]\nfn main() {}\n".to_owned();
    for (index, file) in folders.flat_map(modules).enumerate() {
        let block = stdout(&mut ptx("declare", file));
        program += &format!("mod file_{index} {{\n{block}}}\n");
    }
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("declared.rs");
    fs::write(&path, program).unwrap();
    trybuild::TestCases::new().pass(path);
}
