//! Comparing, classifying and selecting.

use std::cmp::Ordering;

use crate::case::{Case, element, float_type};
use crate::exact::{BF16, F16, F32, F64};
use crate::inputs::Operand::{self, Float, Integer, Pair, Predicate};
use crate::integers::{S32, types};

const ORDERED: [&str; 6] = ["eq", "ne", "lt", "le", "gt", "ge"];
const UNSIGNED: [&str; 4] = ["lo", "ls", "hi", "hs"];
const UNORDERED: [&str; 8] = ["equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan"];

fn holds(relation: &str, order: Option<Ordering>) -> bool {
    let Some(order) = order else {
        return relation == "nan" || relation.ends_with('u');
    };
    match relation.trim_end_matches('u') {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "lt" | "lo" => order.is_lt(),
        "le" | "ls" => order.is_le(),
        "gt" | "hi" => order.is_gt(),
        "ge" | "hs" => order.is_ge(),
        other => other == "num",
    }
}

/// Compares one element of two floats or pairs.
fn float_holds(relation: &str, operand: Operand, ftz: &str, [a, b]: [u64; 2], index: u32) -> bool {
    let format = operand.format().unwrap();
    let value = |bits| format.value(format.flushed(element(format, bits, index), !ftz.is_empty()));
    holds(relation, value(a).partial_cmp(&value(b)))
}

/// `setp` with two destinations, which end up in the two low bits of `%d`.
fn both_predicates(opcode: &str, operands: &str) -> String {
    format!(
        ".reg .pred %p, %q; {opcode} %p|%q, {operands}; selp.u32 %d, 1, 0, %p; @%q add.u32 %d, %d, 2;"
    )
}

fn two_bits(p: bool, q: bool) -> u64 {
    u64::from(p) + 2 * u64::from(q)
}

pub(crate) fn cases() -> Vec<Case> {
    [
        integers(),
        floats(),
        combinations(),
        selections(),
        properties(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn integers() -> Vec<Case> {
    let mut cases = Vec::new();
    for ty in types(&[16, 32, 64]) {
        let mut forms: Vec<_> = ORDERED.map(|relation| (relation, ty.to_string())).into();
        if !ty.signed {
            forms.extend(UNSIGNED.map(|relation| (relation, ty.to_string())));
            forms.extend(["eq", "ne"].map(|relation| (relation, format!("b{}", ty.bits))));
        }
        let sources = [Integer(ty.bits); 2];
        for (relation, name) in forms {
            cases.push(Case::new(
                format!("setp.{relation}.{name}"),
                Predicate,
                &sources,
                move |[a, b, ..]| holds(relation, Some(ty.value(a).cmp(&ty.value(b)))).into(),
            ));
        }
        for (name, result, truth) in [
            ("u32", Integer(32), u64::MAX),
            ("f32", Float(F32), F32.nearest(1.0)),
            ("f16", Float(F16), F16.nearest(1.0)),
        ] {
            cases.push(Case::new(
                format!("set.lt.{name}.{ty}"),
                result,
                &sources,
                move |[a, b, ..]| {
                    if ty.value(a) < ty.value(b) { truth } else { 0 }
                },
            ));
        }
    }
    cases
}

fn floats() -> Vec<Case> {
    let mut cases = Vec::new();
    for (format, ftz) in [
        (F16, ""),
        (F16, ".ftz"),
        (BF16, ""),
        (F32, ""),
        (F32, ".ftz"),
        (F64, ""),
    ] {
        let first = cases.len();
        let (single, pair) = (Float(format), Pair(format));
        for relation in ORDERED.into_iter().chain(UNORDERED) {
            let opcode = format!("setp.{relation}{ftz}.{format}");
            cases.push(Case::new(
                &opcode,
                Predicate,
                &[single; 2],
                move |[a, b, ..]| float_holds(relation, single, ftz, [a, b], 0).into(),
            ));
            if format.bits() == 16 {
                let code = both_predicates(&format!("{opcode}x2"), "%a, %b");
                cases.push(Case::sequence(
                    code,
                    Integer(32),
                    &[pair; 2],
                    move |[a, b, ..]| {
                        let half = |index| float_holds(relation, pair, ftz, [a, b], index);
                        two_bits(half(0), half(1))
                    },
                ));
            }
        }
        let mut sets = vec![("s32".to_owned(), Integer(32), single, u64::MAX)];
        match format {
            F32 | F64 => sets.push(("f32".into(), Float(F32), single, F32.nearest(1.0))),
            _ => sets.extend([
                ("u16".into(), Integer(16), single, u64::MAX),
                ("u32".into(), Integer(32), pair, 0xffff),
                (float_type(pair), pair, pair, format.nearest(1.0)),
            ]),
        }
        if format == F16 {
            sets.push(("f16".into(), single, single, F16.nearest(1.0)));
        }
        for (name, result, source, truth) in sets {
            let opcode = format!("set.leu{ftz}.{name}.{}", float_type(source));
            cases.push(Case::new(
                opcode,
                result,
                &[source; 2],
                move |[a, b, ..]| {
                    let half =
                        |index| truth * u64::from(float_holds("leu", source, ftz, [a, b], index));
                    if source == pair {
                        half(1) << 16 | half(0)
                    } else {
                        half(0)
                    }
                },
            ));
        }
        if format == BF16 {
            cases[first..].iter_mut().for_each(|case| case.sm = 90);
        }
    }
    cases
}

fn combinations() -> Vec<Case> {
    type Operator = fn(bool, bool) -> bool;
    let operators: [(&str, Operator); 3] = [
        ("and", |a, b| a && b),
        ("or", |a, b| a || b),
        ("xor", |a, b| a != b),
    ];
    let word = Integer(32);
    let mut cases = vec![Case::sequence(
        both_predicates("setp.lt.s32", "%a, %b"),
        word,
        &[word; 2],
        |[a, b, ..]| if S32.value(a) < S32.value(b) { 1 } else { 2 },
    )];
    for (name, combine) in operators {
        for not in ["", "!"] {
            let code = both_predicates(&format!("setp.gt.{name}.f32"), &format!("%a, %b, {not}%c"));
            let sources = [Float(F32), Float(F32), Predicate];
            cases.push(Case::sequence(code, word, &sources, move |[a, b, c, _]| {
                let (outcome, c) = (F32.value(a) > F32.value(b), (c == 1) == not.is_empty());
                two_bits(combine(outcome, c), combine(!outcome, c))
            }));
        }
        let opcode = format!("set.hs.{name}.u32.u32");
        cases.push(Case::new(
            opcode,
            word,
            &[word, word, Predicate],
            move |[a, b, c, _]| {
                if combine(a >= b, c == 1) { u64::MAX } else { 0 }
            },
        ));
    }
    cases
}

fn selections() -> Vec<Case> {
    let mut cases = Vec::new();
    for (ty, bits) in [
        ("b16", 16),
        ("s32", 32),
        ("u64", 64),
        ("f32", 32),
        ("f64", 64),
    ] {
        // As integers, since even a NaN is copied bit for bit.
        let operand = Integer(bits);
        let case = |opcode: String, condition, picks_first: fn(u64) -> bool| {
            Case::new(
                opcode,
                operand,
                &[operand, operand, condition],
                move |[a, b, c, _]| {
                    if picks_first(c) { a } else { b }
                },
            )
        };
        cases.extend([
            case(format!("selp.{ty}"), Predicate, |c| c == 1),
            case(format!("slct.{ty}.s32"), Integer(32), |c| S32.value(c) >= 0),
            case(format!("slct.{ty}.f32"), Float(F32), |c| {
                F32.value(c) >= 0.0
            }),
            case(format!("slct.ftz.{ty}.f32"), Float(F32), |c| {
                F32.value(F32.flushed(c, true)) >= 0.0
            }),
        ]);
    }
    cases
}

fn properties() -> Vec<Case> {
    use std::num::FpCategory::{self, Infinite, Nan, Normal, Subnormal, Zero};
    const TESTS: [(&str, &[FpCategory]); 6] = [
        ("finite", &[Zero, Subnormal, Normal]),
        ("infinite", &[Infinite]),
        ("number", &[Zero, Subnormal, Normal, Infinite]),
        ("notanumber", &[Nan]),
        ("normal", &[Zero, Normal]),
        ("subnormal", &[Subnormal]),
    ];
    let cases = TESTS.into_iter().flat_map(|(name, classes)| {
        [
            Case::new(
                format!("testp.{name}.f32"),
                Predicate,
                &[Float(F32)],
                move |[a, ..]| {
                    classes
                        .contains(&f32::from_bits(a as u32).classify())
                        .into()
                },
            ),
            Case::new(
                format!("testp.{name}.f64"),
                Predicate,
                &[Float(F64)],
                move |[a, ..]| classes.contains(&f64::from_bits(a).classify()).into(),
            ),
        ]
    });
    cases.collect()
}
