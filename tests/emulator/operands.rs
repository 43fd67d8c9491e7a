//! Every form of operand that ptxas accepts (PTX ISA, "Instruction Operands").
//!
//! How an array's index is scaled was read from the machine code that ptxas makes of it.

use std::process::Command;

use ptx_runtime::{ErrorKind, LaunchConfig, Result};

use crate::support::{assert_contains, emulator, recent_snippet, run, snippet, snippet_text};

const DECLARATIONS: &str = ".global .u32 table[4] = {10, 11, 12, 13};
    .global .u32 rows[2][2] = {{20, 21}, {22, 23}};
    .global .v2.u32 pairs[2] = {{30, 31}, {32, 33}};
    .const .u16 halves[3] = {40, 41, 42};
    .func (.reg .b32 out) second(.reg .v2.b32 in) { mov.b32 out, in.y; ret; }";

const PRELUDE: &str = ".reg .b32 %out, %r<3>; .reg .b64 %a; .reg .b16 %h; .reg .pred %p;
    .reg .v4.b32 V; .reg .v2.b32 W; .shared .u32 tile[4]; .local .u32 stack[4];";

/// Each body, and what it leaves in `%out` when `%n` is 2.
const FORMS: &[(&str, u32)] = &[
    // An array's element, as an address and as memory.
    (
        "mov.u64 %a, tile[0]; st.shared.u32 [%a], 7; ld.shared.u32 %out, [tile];",
        7,
    ),
    (
        "st.shared.u32 [tile+12], 8; mov.u32 %r0, tile[3]; ld.shared.u32 %out, [%r0];",
        8,
    ),
    (
        "st.shared.u32 tile[%n], 9; cvta.shared.u64 %a, tile[2]; ld.u32 %out, [%a];",
        9,
    ),
    (
        "st.local.u32 stack[%n+1], 6; ld.local.u32 %out, [stack+12];",
        6,
    ),
    ("mov.u64 %a, table[%n]; ld.global.u32 %out, [%a];", 12),
    ("ld.global.u32 %out, table[1+2*1];", 13),
    ("ld.u32 %out, table[1];", 11),
    ("mov.b32 %r0, -1; ld.global.u32 %out, table[%r0+2];", 11),
    ("cvt.u64.u32 %a, %n; ld.global.u32 %out, table[%a+-1];", 11),
    ("cvt.u16.u32 %h, %n; ld.const.u16 %out, halves[%h];", 42),
    ("ld.global.u8 %out, table[3];", 13),
    ("ld.global.u32 %out, rows[1];", 21),
    ("ld.global.u32 %out, pairs[1];", 31),
    // Offsets.
    ("mov.u64 %a, table+12; ld.global.u32 %out, [%a+-4];", 12),
    ("add.u32 %out, %n+4, (1+2)*WARP_SZ;", 102),
    ("mov.u64 %a, table; ld.global.u32 %out, [%a].unified;", 10),
    // Vectors.
    ("ld.global.v4.u32 V, [table]; add.u32 %out, V.y, V .a;", 24),
    (
        "mov.v2.u32 W, {5, %n}; mov.v2.u32 W, {W.y, W.x}; mov.b32 %out, W.g;",
        5,
    ),
    (
        "mov.b64 %a, 0x300000004; mov.b64 W, %a; mov.b64 %a, W; mov.b64 {_, %out}, %a;",
        3,
    ),
    ("mov.v2.u32 W, {5, %n}; call (%out), second, (W);", 2),
    ("ld.global.u32 {%out}, [table];", 10),
    // Special registers as vectors.
    ("mov.v4.u32 V, %ntid; mad.lo.u32 %out, V.z, 10, V.w;", 10),
    ("mov.u32 %out, %nctaid.r;", 1),
    // Predicates.
    (
        "setp.eq.u32 _|%p, %n, 2; mov.pred %p, !%p; selp.u32 %out, 1, 0, %p;",
        1,
    ),
    ("mov.pred %p, !0; selp.u32 %out, 1, 0, %p;", 1),
    // Ranges of names.
    ("mov.u32 %r1, 4; mov.u32 %r01, 5; mov.u32 %out, %r1;", 5),
    (
        ".shared .u32 q<3>; st.shared.u32 [q1], 1; st.shared.u32 [q2], 2; ld.shared.u32 %out, [q1];",
        1,
    ),
    (
        "T: .branchtargets L<3>; mov.u32 %out, 1; brx.idx %n, T; L0: L1: mov.u32 %out, 0; L2:",
        1,
    ),
    // A label of an inner scope hides an outer one, even from a branch above it.
    (
        "mov.u32 %out, 0; L: add.u32 %out, %out, 1; { bra L; add.u32 %out, %out, 2; L: }",
        1,
    ),
];

fn body(form: &str) -> String {
    format!("{PRELUDE} {form} st.u32 [%data], %out;")
}

#[test]
fn each_form_gives_its_value() {
    for &(form, expected) in FORMS {
        let module = snippet(DECLARATIONS, &body(form));
        let out = run(
            &emulator(),
            &module,
            "test",
            LaunchConfig::new(1, 1),
            &[0],
            2,
        );
        assert_eq!(
            out.map_err(|error| error.to_string()),
            Ok(vec![expected]),
            "{form}"
        );
    }
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn ptxas_accepts_each_form() {
    let toolkit = std::env::var("CUDA_HOME").expect("CUDA_HOME is set by tools/toolkit.sh");
    let folder = tempfile::tempdir().unwrap();
    for (form, _) in FORMS {
        std::fs::write(
            folder.path().join("k.ptx"),
            snippet_text(DECLARATIONS, &body(form)),
        )
        .unwrap();
        let mut ptxas = Command::new(format!("{toolkit}/bin/ptxas"));
        let status = ptxas
            .args(["-arch=sm_80", "k.ptx"])
            .current_dir(&folder)
            .status();
        assert!(status.unwrap().success(), "{form}");
    }
}

#[test]
fn an_operand_of_no_known_form_is_refused_by_its_text() {
    let module = snippet(DECLARATIONS, &body("ld.global.u32 %out, rows[1][ 1 ];"));
    let error = run(
        &emulator(),
        &module,
        "test",
        LaunchConfig::new(1, 1),
        &[0],
        2,
    )
    .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnsupportedInstruction);
    assert_contains(&error, "the operand `rows[1][ 1 ]`");
}

#[test]
fn a_warp_reduces_floats() -> Result<()> {
    let values = [1.5, -4.0, f32::NAN, 3.0].map(f32::to_bits);
    for (modifiers, expected) in [
        ("max", 3f32.to_bits()),
        ("min", (-4f32).to_bits()),
        ("max.abs", 4f32.to_bits()),
        ("min.abs.NaN", 0x7fff_ffff),
    ] {
        let body = format!(
            "mad.wide.u32 %a, %r0, 4, %data; ld.b32 %r1, [%a];
             redux.sync.{modifiers}.f32 %r1, %r1, 15; st.b32 [%a], %r1;"
        );
        let (module, config) = (recent_snippet("", &body), LaunchConfig::new(1, 4));
        let results = run(&emulator(), &module, "test", config, &values, 0)?;
        assert_eq!(results, [expected; 4], "{modifiers}");
    }
    Ok(())
}

#[test]
fn a_copy_of_an_argument_holds_it_only_where_the_move_has_run() {
    let poison = ptx_runtime::emulator::POISON as u32;
    let store = "mad.wide.u32 %a, %r0, 4, %data; st.u32 [%a], %r1;";
    for (body, expected) in [
        (
            "setp.eq.u32 %p, %r0, 0; @%p bra past; mov.u32 %r1, %n; past:",
            [poison, 9],
        ),
        ("setp.eq.u32 %p, %r0, 0; @%p mov.u32 %r1, %n;", [9, poison]),
        (
            "bra copy; trap; copy: mov.u32 %r2, %n; add.u32 %r1, %r2, %r0;",
            [9, 10],
        ),
        (
            "mov.u32 %r3, 0; again: add.u32 %r1, %r2, %r0; mov.u32 %r2, %n;
            add.u32 %r3, %r3, 1; setp.lt.u32 %p, %r3, 2; @%p bra again;",
            [9, 10],
        ),
    ] {
        let module = recent_snippet("", &format!("{body} {store}"));
        let data = run(
            &emulator(),
            &module,
            "test",
            LaunchConfig::new(1, 2),
            &[0; 2],
            9,
        );
        assert_eq!(data.unwrap(), expected, "{body}");
    }
}
