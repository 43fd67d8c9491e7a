//! Files that are not what they should be.

use std::fs;

use ptx_reader::{MAX_FILE_SIZE, ParamType};

use crate::{read, try_read};

#[test]
fn a_file_of_another_kind_is_named() {
    let case = |name| fs::read(format!("tests/cases/reject/{name}.ptx")).unwrap();
    let utf16_without_mark = ".version 8.0".encode_utf16().flat_map(u16::to_le_bytes);
    for (file, kind) in [
        (case("empty"), "empty"),
        (case("cuda_source"), "CUDA C++"),
        (case("git_lfs_pointer"), "Git LFS"),
        (case("utf16_le"), "UTF-16"),
        (utf16_without_mark.collect(), "UTF-16"),
        (
            b"; ModuleID = 'k.cu'\ntarget triple = \"nvptx64\"".to_vec(),
            "LLVM IR",
        ),
        (b"BC\xc0\xde\x35\x14".to_vec(), "LLVM bitcode"),
        (case("missing_version"), "must start with a `.version`"),
        (b"\x89PNG\r\n".to_vec(), "none of the known formats"),
    ] {
        let error = ptx_reader::read(&file).unwrap_err().to_string();
        assert!(error.contains(kind), "{error}");
    }
}

#[test]
fn an_error_shows_its_place() {
    let error = try_read(".entry k(\n\t.param .u32 a\n\t.param .u32 b\n) {}").unwrap_err();
    let expected = "k.ptx:6:2: expected `,` or `)`, found `.param`\n    .param .u32 b\n    ^";
    assert_eq!(error.in_file("k.ptx"), expected);
}

#[test]
fn an_error_is_short_and_printable_whatever_the_line() {
    let line = format!(
        "{0}/*\x1b[2J*/ oops{1} {0}",
        ".global .b8 x; ".repeat(1000),
        "s".repeat(9000)
    );
    let message = try_read(&line).unwrap_err().in_file("k.ptx");
    assert!(
        message.len() < 400 && !message.contains('\x1b'),
        "{message}"
    );
}

#[test]
fn nesting_is_refused_just_past_the_limit() {
    let body = |depth| format!(".entry k() {}{}", "{".repeat(depth), "}".repeat(depth));
    let table = |depth| {
        format!(
            ".global .b8 x[1] = {}0{};",
            "{".repeat(depth),
            "}".repeat(depth)
        )
    };
    let array = |depth| format!(".global .b8 x{};", "[1]".repeat(depth));
    for nested in [body, table, array] {
        read(&nested(1024));
        assert!(
            try_read(&nested(1025))
                .unwrap_err()
                .to_string()
                .contains("1024")
        );
    }
}

#[test]
fn a_file_over_the_limit_is_refused_unread() {
    // Zeroed pages that nobody touches take no memory.
    let error = ptx_reader::read(&vec![0; MAX_FILE_SIZE + 1]).unwrap_err();
    assert!(error.to_string().contains("1 GiB"));
}

#[test]
fn a_body_too_tangled_for_linear_time_proves_nothing() {
    let each = |line: fn(usize) -> String| String::from_iter((0..2000).map(line));
    let assignments = each(|n| format!("mov.b64 %rd{n}, 0; mov.b64 %rd{n}, 1;"));
    let blocks = each(|n| format!("L{n}:"));
    let uses = each(|n| format!("st.u64 [%a], %rd{n};"));
    let interface = read(&format!(
        ".entry k(.param .u64 p) {{
            .reg .b64 %rd<2000>, %a; ld.param.u64 %a, [p]; {assignments} {blocks} {uses}
        }}"
    ));
    assert_eq!(interface.kernels[0].params[0].ty, ParamType::Undecided);
}

#[test]
fn huge_counts_allocate_nothing() {
    let body =
        "{ .reg .b64 %rd<4294967295>; ld.param.u64 %rd4294967294, [p]; st.u8 [%rd4294967294], 1; }";
    let interface = read(&format!(".entry k(.param .u64 p) {body}"));
    assert_eq!(interface.kernels[0].params[0].rust_type(), "*mut c_void");
    assert!(try_read(".func f(.param .b8 a[0xffffffffffffffff], .param .b64 b);").is_err());
}

#[test]
fn a_brace_among_operands_lets_no_name_outlive_its_body() {
    let interface = read(
        ".entry first(.param .u64 p) { odd {; } .reg .b64 a, b, c, d, e, f, stale; }
         .entry second(.param .u64 p) { ld.param.u64 stale, [p]; st.u8 [stale], 1; }",
    );
    assert_eq!(interface.kernels[1].params[0].rust_type(), "*mut c_void");
}

#[test]
fn what_hides_the_version_is_named() {
    for (text, cause) in [
        ("// nvcc\r.version 8.0\r.target sm_80\r", "CR alone"),
        ("// nv\0cc\n.version 8.0\n.target sm_80\n", "a NUL byte"),
        ("\x1b[0m.version 8.0\n.target sm_80\n", "control character"),
        ("/* nvcc\n.version 8.0\n.target sm_80\n", "never closed"),
    ] {
        let error = ptx_reader::read(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
