use std::fmt::Write;
use std::process::Command;

use tempfile::TempDir;

use crate::{assert_contains, assert_fails, fixture, ptx, run_in, stdout};

const CUBIN: &str = "binary/small.nvcc-13.0.sm_75.cubin";
const FATBIN: &str = "binary/small.nvcc-13.0.multi-no-ptx.fatbin";

fn sass(file: &str, options: &[&str]) -> Command {
    let mut command = ptx("sass", fixture("corpus").join(file));
    command.args(options);
    command
}

/// The lines that give a kernel's usage, up to the colon.
fn kernels_shown(listing: &str) -> Vec<&str> {
    let headings = listing.lines().filter(|line| line.contains(" registers, "));
    headings
        .map(|line| line.split_once(':').unwrap().0)
        .collect()
}

#[test]
fn a_missing_tool_is_named() {
    let empty = TempDir::new().unwrap();
    for (file, tool) in [(CUBIN, "nvdisasm"), ("nvcc-13.0/module.sm_80.ptx", "ptxas")] {
        let message = format!("{tool} is not on PATH");
        assert_fails(sass(file, &[]).env("PATH", empty.path()), &[&message]);
    }
}

#[test]
fn a_kernel_or_architecture_that_is_not_there_is_refused() {
    for (file, options, cause) in [
        (
            CUBIN,
            ["--kernel", "nothing"],
            "no kernel is named \"nothing\"",
        ),
        (
            CUBIN,
            ["--arch", "sm_80"],
            "no code for sm_80, only for sm_75",
        ),
        (FATBIN, ["--arch", "sm_89"], "no code for sm_89"),
        (CUBIN, ["--arch", "ampere"], "not an architecture"),
    ] {
        assert_fails(&mut sass(file, &options), &[cause]);
    }
}

#[cfg(unix)]
mod with_a_mock_disassembler {
    use super::*;

    fn mocked(file: &str, options: &[&str], release: &str) -> Command {
        let tools = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/commands/mock_tools");
        let mut command = sass(file, options);
        command.env("PATH", tools).env("MOCK_RELEASE", release);
        command
    }

    #[test]
    fn hex_is_asked_for_from_version_11_on() {
        for (release, options) in [("9.2", "-g /"), ("10.2", "-g /"), ("11.0", "-g -hex /")] {
            let listing = stdout(&mut mocked(CUBIN, &[], release));
            assert_contains(&listing, &[&format!("arguments: -c {options}")]);
        }
    }

    #[test]
    fn a_failing_tool_is_named_with_its_status() {
        let parts = ["nvdisasm failed with exit status: 3", "out of luck"];
        assert_fails(mocked(CUBIN, &[], "13.0").env("MOCK_STATUS", "3"), &parts);
    }

    #[test]
    fn a_kernel_is_found_by_any_of_its_names() {
        for name in [
            "_Z8clamp_toIdEvb5RangePT_",
            "clamp_to<double>",
            "clamp_to_f64",
        ] {
            let options = ["--kernel", name, "--arch", "sm_90"];
            let listing = stdout(&mut mocked(FATBIN, &options, "13.0"));
            assert_eq!(
                kernels_shown(&listing),
                ["// _Z8clamp_toIdEvb5RangePT_ on sm_90a"]
            );
        }
    }

    #[test]
    fn a_file_cannot_control_the_terminal() {
        assert!(!stdout(&mut mocked(CUBIN, &[], "13.0")).contains('\x1b'));
    }
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn ptx_is_assembled_and_shown_with_source_lines() {
    let options = ["--kernel", "static_shared", "--arch", "sm_120"];
    let listing = stdout(&mut sass("nvcc-13.0/module.sm_100.lineinfo.ptx", &options));
    assert_eq!(kernels_shown(&listing), ["// static_shared on sm_120"]);
    // The kernel is on line 28 of the source, and has 128 shared `int`s.
    let parts = [
        "module.cu\", line 28",
        "512 bytes shared memory",
        "BAR.SYNC",
        "/* 0x",
    ];
    assert_contains(&listing, &parts);
    assert_eq!(listing.matches(".section\t.text.").count(), 1);
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn every_kind_of_file_is_disassembled() {
    for (file, options, kernel) in [
        (
            "binary/small.nvcc-12.1.sm_75.cubin",
            &[][..],
            "amplify on sm_75",
        ),
        ("binary/small.nvcc-12.1.lz4.fatbin", &[], "amplify on sm_90"),
        (
            "binary/small.nvcc-13.0.ptx-only.fatbin",
            &[],
            "amplify on sm_80",
        ),
        (
            "binary/small.nvcc-13.0.zstd.fatbin",
            &["--arch", "sm_100"],
            "idle on sm_100",
        ),
        ("nvcc-13.0/linked.sm_90.rdc.ptx", &[], "parent on sm_90"),
        ("nvrtc-13.0/structs.sm_90.ptx", &[], " on sm_90"),
    ] {
        assert_contains(&stdout(&mut sass(file, options)), &[kernel, "EXIT"]);
    }
    let mut too_new = sass("nvcc-13.0/module.sm_80.ptx", &["--arch", "sm_999"]);
    assert_fails(&mut too_new, &["ptxas failed with exit status: ", "sm_999"]);
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn spills_are_counted() {
    // 64 values are live at once, and there are 24 registers.
    let mut kernel = ".entry k(.param .u64 p) .maxnreg 24 {
        .reg .b64 %p; .reg .b32 %r<64>; ld.param.u64 %p, [p];"
        .to_owned();
    for index in 0..64 {
        writeln!(kernel, "ld.volatile.global.b32 %r{index}, [%p];").unwrap();
    }
    for index in 0..64 {
        writeln!(kernel, "st.volatile.global.b32 [%p], %r{index};").unwrap();
    }
    let folder = crate::folder_with_module(&(kernel + "}"));
    let listing = stdout(ptx("sass", "in.ptx").current_dir(&folder));
    let count = |opcode: &str| listing.matches(opcode).count();
    let (stores, loads) = (count(" STL"), count(" LDL"));
    assert!(stores >= 40, "{listing}");
    let bytes = format!(
        "{} bytes spill stores, {} bytes spill loads",
        4 * stores,
        4 * loads
    );
    assert_contains(&listing, &["24 registers", &bytes]);

    run_in(&folder, "ptxas -arch=sm_75 in.ptx -o in.cubin");
    let listing = stdout(ptx("sass", "in.cubin").current_dir(&folder));
    assert_contains(
        &listing,
        &[&format!(" {} spill instructions", stores + loads)],
    );
}
