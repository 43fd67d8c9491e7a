//! Constant expressions, with the values that the PTX ISA's rules give.

use ptx_reader::syntax::Constant::{self, F32, F64, Signed, Unsigned};
use ptx_reader::syntax::{evaluate, parse};

fn value(expression: &str) -> Option<Constant> {
    let file = format!(".version 8.0 .target sm_80 .global .b64 x = {expression};");
    let tokens = parse(file.as_bytes())
        .ok()?
        .variables
        .remove(0)
        .initializer?;
    evaluate(&Vec::from_iter(tokens))
}

#[test]
fn expressions_follow_c() {
    for (expression, expected) in [
        ("0x1e+1", Signed(31)),
        ("017 + 0b11", Signed(18)),
        ("1 + 2 * 3 << 1", Signed(14)),
        ("10 - 3 - 2", Signed(5)),
        ("-7 / 2", Signed(-3)),
        ("-1 < 1U", Signed(0)),
        ("-8 >> 1", Signed(-4)),
        ("(.u64) -8 >> 62", Unsigned(3)),
        ("~0", Unsigned(u64::MAX)),
        ("7 % 4", Unsigned(3)),
        ("(1 << 4) | (2 > 1 ? 1 : 0)", Signed(17)),
        ("1 && !2 || 0", Signed(0)),
        ("-0f3F800000", F32(-1.0)),
        ("1.5e-1 * 2.0", F64(0.3)),
        ("0d4000000000000000", F64(2.0)),
    ] {
        assert_eq!(value(expression), Some(expected), "{expression}");
    }
}

#[test]
fn malformed_expressions_have_no_value() {
    let deep = "-".repeat(100_000) + "1";
    for expression in [
        "1 / 0",
        "1 +",
        "1 2",
        "08",
        "18446744073709551616",
        "1.0 & 1",
        "y",
        &deep,
    ] {
        assert_eq!(value(expression), None, "{expression:.20}");
    }
}
