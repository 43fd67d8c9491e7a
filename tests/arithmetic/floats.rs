//! Floating-point arithmetic.

use crate::case::{Case, Tolerance};
use crate::exact::{BF16, F16, F32, F64, Finite, Format, ROUNDINGS, Rounding, has};
use crate::inputs::Operand::{self, Float, Pair};
use crate::inputs::Row;

const HALVES: [Operand; 4] = [Float(F16), Pair(F16), Float(BF16), Pair(BF16)];

fn operand_count(name: &str) -> usize {
    match name {
        "fma" | "mad" => 3,
        "add" | "sub" | "mul" | "div" => 2,
        _ => 1,
    }
}

/// The correctly rounded result of an instruction.
fn compute(name: &str, format: Format, rounding: Rounding, row: Row) -> u64 {
    let one = format.nearest(1.0);
    let [a, b, c] = match (name, row) {
        ("sub", [a, b, ..]) => [a, b ^ format.sign(), 0],
        ("rcp", [a, ..]) => [one, a, 0],
        (_, [a, b, c, _]) => [a, b, c],
    };
    let finite = || -> Option<Finite> {
        let (x, y, z) = (format.finite(a)?, format.finite(b)?, format.finite(c)?);
        match name {
            "add" | "sub" => Some(x.plus(y, rounding)),
            "mul" => Some(x.times(y)),
            "fma" | "mad" => Some(x.times(y).plus(z, rounding)),
            "div" | "rcp" => (format.value(b) != 0.0).then(|| x.over(y)),
            _ => (format.value(a) >= 0.0).then(|| x.root()),
        }
    };
    if let Some(number) = finite() {
        return format.round(number, rounding);
    }
    // What is left gives an infinity, a zero or a NaN, whatever the size of a finite operand.
    let [x, y, z] = [a, b, c].map(|bits| match format.value(bits) {
        value if value.is_finite() && value != 0.0 => value.signum(),
        value => value,
    });
    let special = match name {
        "add" | "sub" => x + y,
        "mul" => x * y,
        "fma" | "mad" => x * y + z,
        "div" | "rcp" => x / y,
        _ => x.sqrt(),
    };
    if special.is_nan() {
        format.nan(&row)
    } else {
        format.nearest(special)
    }
}

fn rounded(name: &'static str, modifiers: &str, rounding: Rounding, operand: Operand) -> Case {
    let (format, flush) = (operand.format().unwrap(), has(modifiers, "ftz"));
    let opcode = format!("{name}{modifiers}");
    Case::elementwise(&opcode.clone(), operand, operand_count(name), move |row| {
        let result = compute(
            name,
            format,
            rounding,
            row.map(|bits| format.flushed(bits, flush)),
        );
        format.clamped(format.flushed(result, flush), &opcode)
    })
}

pub(crate) fn single_and_double() -> Vec<Case> {
    let mut cases = Vec::new();
    for name in ["add", "sub", "mul", "fma", "mad", "div", "rcp", "sqrt"] {
        let saturates = !matches!(name, "div" | "rcp" | "sqrt");
        for (mode, rounding) in ROUNDINGS {
            let case =
                |flags, operand| rounded(name, &format!(".{mode}{flags}"), rounding, operand);
            cases.extend([
                case("", Float(F64)),
                case("", Float(F32)),
                case(".ftz", Float(F32)),
            ]);
            if saturates {
                cases.extend([case(".sat", Float(F32)), case(".ftz.sat", Float(F32))]);
            }
            if saturates && name != "mad" {
                cases.extend(["", ".ftz"].map(|flags| case(flags, Pair(F32)).since(100)));
            }
        }
    }
    for format in [F32, F64] {
        let float = Float(format);
        cases.extend(["add", "sub", "mul"].map(|name| rounded(name, "", Rounding::Even, float)));
        // The rounding error of a product: nearly everything cancels.
        for (mode, rounding) in ROUNDINGS {
            let code = format!(
                "mul.rn.{format} %d, %a, %b; neg.{format} %d, %d; fma.{mode}.{format} %d, %a, %b, %d;"
            );
            cases.push(Case::sequence(
                code,
                float,
                &[float; 2],
                move |row @ [a, b, ..]| {
                    let product = compute("mul", format, Rounding::Even, row);
                    compute("fma", format, rounding, [a, b, product ^ format.sign(), 0])
                },
            ));
        }
    }
    cases
}

pub(crate) fn halves() -> Vec<Case> {
    let mut cases = Vec::new();
    for operand in HALVES {
        let case = |name, flags| rounded(name, flags, Rounding::Even, operand);
        if operand.format() == Some(F16) {
            for name in ["add", "sub", "mul", "fma"] {
                cases.extend(
                    [".rn", ".rn.ftz", ".rn.sat", ".rn.ftz.sat"].map(|flags| case(name, flags)),
                );
            }
            cases.extend([case("add", ""), case("fma", ".rn.ftz.relu").since(80)]);
        } else {
            cases.extend(["add", "sub", "mul"].map(|name| case(name, ".rn").since(90)));
            cases.push(case("fma", ".rn").since(80));
        }
        cases.push(case("fma", ".rn.relu").since(80));
    }
    for (narrow, name) in [F16, BF16]
        .into_iter()
        .flat_map(|f| ["add", "sub", "fma"].map(|n| (f, n)))
    {
        let last = operand_count(name) - 1;
        let sources = &[Float(narrow), Float(narrow), Float(F32)][2 - last..];
        for (mode, rounding) in ROUNDINGS {
            let case = Case::new(
                format!("{name}.{mode}.f32.{narrow}"),
                Float(F32),
                sources,
                move |mut row| {
                    for bits in &mut row[..last] {
                        *bits = F32.nearest(narrow.value(*bits));
                    }
                    compute(name, F32, rounding, row)
                },
            );
            cases.push(case.since(100));
        }
    }
    cases
}

pub(crate) fn signs_and_extrema() -> Vec<Case> {
    let mut cases = Vec::new();
    for operand in [Float(F32), Float(F64)].into_iter().chain(HALVES) {
        let format = operand.format().unwrap();
        let flushes: &[_] = if format == F16 || format == F32 {
            &["", ".ftz"]
        } else {
            &[""]
        };
        for &ftz in flushes {
            let read = move |bits| format.flushed(bits, !ftz.is_empty());
            let sm = if format == BF16 { 80 } else { 75 };
            cases.extend(
                [
                    Case::elementwise(&format!("neg{ftz}"), operand, 1, move |[a, ..]| {
                        read(a) ^ format.sign()
                    }),
                    Case::elementwise(&format!("abs{ftz}"), operand, 1, move |[a, ..]| {
                        if format == F64 && F64.value(a).is_nan() {
                            a
                        } else {
                            read(a) & !format.sign()
                        }
                    }),
                ]
                .map(|case| case.since(sm)),
            );

            let mut forms = vec![("", 2, if format.bits() == 16 { 80 } else { 75 })];
            if format != F64 {
                forms.extend([
                    (".NaN", 2, 80),
                    (".xorsign.abs", 2, 86),
                    (".NaN.xorsign.abs", 2, 86),
                ]);
            }
            if format == F32 {
                forms.extend([("", 3, 100), (".NaN", 3, 100), (".abs", 3, 100)]);
            }
            for (flags, count, sm) in forms {
                cases.extend(["min", "max"].map(|name| {
                    let opcode = format!("{name}{ftz}{flags}");
                    Case::elementwise(&opcode.clone(), operand, count, move |row| {
                        extremum(&opcode, format, &row.map(read)[..count])
                    })
                    .since(sm)
                }));
            }
        }
    }
    cases.extend([F32, F64].map(|format| {
        Case::elementwise("copysign", Float(format), 2, move |[a, b, ..]| {
            a & format.sign() | b & !format.sign()
        })
    }));
    cases
}

fn extremum(opcode: &str, format: Format, operands: &[u64]) -> u64 {
    let values = operands.iter().map(|&bits| format.value(bits));
    let mut numbers: Vec<_> = values.filter(|value| !value.is_nan()).collect();
    if numbers.is_empty() || has(opcode, "NaN") && numbers.len() < operands.len() {
        return format.nan(operands);
    }
    if has(opcode, "abs") {
        numbers.iter_mut().for_each(|value| *value = value.abs());
    }
    let order = |value: &f64| (*value, value.is_sign_positive());
    numbers.sort_by(|a, b| order(a).partial_cmp(&order(b)).unwrap());
    let picked = numbers[if has(opcode, "min") {
        0
    } else {
        numbers.len() - 1
    }];
    let sign = if has(opcode, "xorsign") {
        (operands[0] ^ operands[1]) & format.sign()
    } else {
        0
    };
    format.nearest(picked) | sign
}

/// The emulator promises the rounded double-precision result, here from the platform's own
/// mathematics library. A GPU is held to the ISA's bound, with a little room for that rounding.
fn approximate(opcode: &str, operand: Operand, error: [i32; 2], host: fn(f64, f64) -> f64) -> Case {
    let (format, flush) = (operand.format().unwrap(), has(opcode, "ftz"));
    let count = if has(opcode, "div") { 2 } else { 1 };
    let case = Case::elementwise(opcode, operand, count, move |row| {
        let [a, b, ..] = row.map(|bits| format.value(format.flushed(bits, flush)));
        match host(a, b) {
            result if result.is_nan() => format.nan(&row),
            result => format.flushed(format.nearest(result), flush),
        }
    });
    let [relative, absolute] = error.map(|exponent| 2f64.powi(exponent));
    case.within(Tolerance { relative, absolute })
}

pub(crate) fn approximations() -> Vec<Case> {
    let mut cases = Vec::new();
    for ftz in ["", ".ftz"] {
        let single =
            |name, error, host| approximate(&format!("{name}{ftz}"), Float(F32), error, host);
        let within_a_turn = |[a, ..]: Row| F32.value(a).abs() <= std::f64::consts::TAU;
        cases.extend([
            single("div.full", [-21, -126], |a, b| a / b),
            single("div.approx", [-21, -126], |a, b| {
                if b.abs() > 2f64.powi(126) {
                    a * (b.signum() * 0.0)
                } else {
                    a / b
                }
            })
            .specified_where(|[_, b, ..]| F32.value(b).abs() >= 2f64.powi(-126)),
            single("rcp.approx", [-22, -126], |a, _| a.recip()),
            single("sqrt.approx", [-22, -149], |a, _| a.sqrt()),
            single("rsqrt.approx", [-22, -149], |a, _| a.sqrt().recip()),
            single("sin.approx", [-23, -20], |a, _| a.sin()).specified_where(within_a_turn),
            single("cos.approx", [-23, -20], |a, _| a.cos()).specified_where(within_a_turn),
            single("lg2.approx", [-21, -22], |a, _| a.log2()),
            single("ex2.approx", [-21, -126], |a, _| a.exp2()),
        ]);
    }
    cases.push(approximate(
        "tanh.approx",
        Float(F32),
        [-10, -149],
        |a, _| a.tanh(),
    ));
    cases.push(approximate(
        "rsqrt.approx",
        Float(F64),
        [-20, -1022],
        |a, _| a.sqrt().recip(),
    ));
    for operand in HALVES {
        let (exp2, bound, sm) = match operand.format() {
            Some(F16) => ("ex2.approx", [-9, -24], 75),
            _ => ("ex2.approx.ftz", [-6, -126], 90),
        };
        cases.push(approximate(exp2, operand, bound, |a, _| a.exp2()).since(sm));
        cases.push(approximate("tanh.approx", operand, [bound[0]; 2], |a, _| a.tanh()).since(sm));
    }
    cases.extend(["rcp", "rsqrt"].map(|name| {
        let upper_word = |bits: u64| F64.flushed(bits & !0xffff_ffff, true);
        Case::elementwise(
            &format!("{name}.approx.ftz"),
            Float(F64),
            1,
            move |[a, ..]| {
                let value = F64.value(upper_word(a));
                let result = 1.0 / if name == "rsqrt" { value.sqrt() } else { value };
                if result.is_nan() {
                    0x7fff_ffff_0000_0000
                } else {
                    upper_word(result.to_bits())
                }
            },
        )
        .within(Tolerance {
            relative: 2f64.powi(-18),
            absolute: f64::MIN_POSITIVE,
        })
    }));
    cases
}
