//! Integer instructions on the bytes and halves of a word.

use crate::case::Case;
use crate::inputs::Operand::{self, Integer};
use crate::inputs::mask;
use crate::integers::{S32, Type, types};

const WORD: Operand = Integer(32);

type Binary = fn(i128, i128) -> i128;

fn pack(bits: u32, values: impl Iterator<Item = i128>) -> u64 {
    values
        .zip((0..).step_by(bits as usize))
        .map(|(value, shift)| (value as u64 & mask(bits)) << shift)
        .sum()
}

fn type_pairs() -> impl Iterator<Item = (Type, Type)> {
    types(&[32]).flat_map(|left| types(&[32]).map(move |right| (left, right)))
}

pub(crate) fn cases() -> Vec<Case> {
    [dot_products(), pairs(), video(), saturating_packs()]
        .into_iter()
        .flatten()
        .collect()
}

fn dot_products() -> Vec<Case> {
    let mut cases = Vec::new();
    for (left, right) in type_pairs() {
        for (name, bits, skipped) in [("dp4a", 8, 0), ("dp2a.lo", 16, 0), ("dp2a.hi", 16, 2)] {
            cases.push(Case::new(
                format!("{name}.{left}.{right}"),
                WORD,
                &[WORD; 3],
                move |[a, b, c, _]| {
                    let terms = left
                        .with_bits(bits)
                        .unpack(a)
                        .zip(right.with_bits(8).unpack(b).skip(skipped));
                    terms.fold(i128::from(c), |sum, (a, b)| sum + a * b) as u64
                },
            ));
        }
    }
    cases
}

fn pairs() -> Vec<Case> {
    let forms: [(&str, Binary); 5] = [
        ("add", |a, b| a + b),
        ("min", i128::min),
        ("max", i128::max),
        ("min.relu", |a, b| a.min(b).max(0)),
        ("max.relu", |a, b| a.max(b).max(0)),
    ];
    let mut cases = Vec::new();
    for ty in types(&[16]) {
        for &(name, host) in &forms[..if ty.signed { 5 } else { 3 }] {
            let case = Case::new(
                format!("{name}.{ty}x2"),
                WORD,
                &[WORD; 2],
                move |[a, b, ..]| pack(16, ty.unpack(a).zip(ty.unpack(b)).map(|(a, b)| host(a, b))),
            );
            cases.push(case.since(90));
        }
    }
    cases
}

fn video() -> Vec<Case> {
    let arithmetic: [(&str, Binary); 6] = [
        ("vadd", |a, b| a + b),
        ("vsub", |a, b| a - b),
        ("vavrg", |a, b| ((a + b) as f64 / 2.0).round() as i128),
        ("vabsdiff", |a, b| a.max(b) - a.min(b)),
        ("vmin", i128::min),
        ("vmax", i128::max),
    ];
    let relations: [(&str, Binary); 3] = [
        ("ne", |a, b| (a != b).into()),
        ("lt", |a, b| (a < b).into()),
        ("ge", |a, b| (a >= b).into()),
    ];
    let mut cases = Vec::new();
    for ((left, right), count) in type_pairs().flat_map(|types| [(types, 2), (types, 4)]) {
        let bits = 32 / count;
        let case = |opcode: String, finish: &'static str, host: Binary| {
            Case::new(opcode + finish, WORD, &[WORD; 3], move |[a, b, c, _]| {
                let (left, right) = (left.with_bits(bits), right.with_bits(bits));
                let values = left.unpack(a).zip(right.unpack(b)).map(|(a, b)| host(a, b));
                match finish {
                    ".add" => (i128::from(c) + values.sum::<i128>()) as u64,
                    ".sat" => pack(bits, values.map(|value| right.clamp(value))),
                    _ => pack(bits, values),
                }
            })
        };
        for (name, host) in arithmetic {
            let opcode = format!("{name}{count}.{right}.{left}.{right}");
            cases.extend(["", ".sat", ".add"].map(|finish| case(opcode.clone(), finish, host)));
        }
        for (name, host) in relations {
            let opcode = format!("vset{count}.{left}.{right}.{name}");
            cases.extend(["", ".add"].map(|finish| case(opcode.clone(), finish, host)));
        }
    }
    cases
}

fn saturating_packs() -> Vec<Case> {
    let case = |ty: Type| {
        let (third, count) = if ty.bits == 16 { ("", 2) } else { (".b32", 3) };
        let opcode = format!("cvt.pack.sat.{ty}.s32{third}");
        Case::new(opcode, WORD, &[WORD; 3][..count], move |[a, b, c, _]| {
            pack(
                ty.bits,
                [b, a].into_iter().map(|bits| ty.clamp(S32.value(bits))),
            ) | c << (2 * ty.bits)
        })
    };
    types(&[2, 4, 8, 16]).map(case).collect()
}
