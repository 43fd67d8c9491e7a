//! Integer arithmetic, computed on the host in 128 bits.

use std::fmt;

use crate::case::Case;
use crate::inputs::Operand::{Integer, Predicate};
use crate::inputs::mask;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Type {
    pub(crate) bits: u32,
    pub(crate) signed: bool,
}

pub(crate) const S32: Type = Type {
    bits: 32,
    signed: true,
};

pub(crate) fn types(widths: &[u32]) -> impl Iterator<Item = Type> {
    widths
        .iter()
        .flat_map(|&bits| [false, true].map(|signed| Type { bits, signed }))
}

impl Type {
    pub(crate) fn value(self, bits: u64) -> i128 {
        let unsigned = i128::from(bits & mask(self.bits));
        let negative = self.signed && unsigned >> (self.bits - 1) == 1;
        if negative {
            unsigned - (1 << self.bits)
        } else {
            unsigned
        }
    }

    pub(crate) fn clamp(self, value: i128) -> i128 {
        let half = 1 << (self.bits - 1);
        if self.signed {
            value.clamp(-half, half - 1)
        } else {
            value.clamp(0, 2 * half - 1)
        }
    }

    /// The values of this type that a word holds, from the lowest.
    pub(crate) fn unpack(self, word: u64) -> impl Iterator<Item = i128> {
        (0..32)
            .step_by(self.bits as usize)
            .map(move |shift| self.value(word >> shift))
    }

    pub(crate) fn with_bits(self, bits: u32) -> Self {
        Self { bits, ..self }
    }

    /// A case whose operands and result all have this type.
    fn case(self, opcode: &str, count: usize, host: impl Fn([i128; 4]) -> i128 + 'static) -> Case {
        let operand = Integer(self.bits);
        Case::new(
            format!("{opcode}.{self}"),
            operand,
            &vec![operand; count],
            move |row| host(row.map(|bits| self.value(bits))) as u64,
        )
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.signed { 's' } else { 'u' }, self.bits)
    }
}

/// The upper half of a product, by long multiplication, since the whole may need 129 bits.
fn high(ty: Type, a: i128, b: i128) -> i128 {
    let half = ty.bits / 2;
    let (upper, lower) = (b >> half, b & i128::from(mask(half)));
    (a * upper + ((a * lower) >> half)) >> half
}

pub(crate) fn arithmetic() -> Vec<Case> {
    let mut cases = Vec::new();
    for ty in types(&[16, 32, 64]) {
        let divisor_is_sound = move |[a, b, ..]: [u64; 4]| {
            let quotient = ty.value(a).checked_div(ty.value(b));
            quotient.is_some_and(|quotient| ty.clamp(quotient) == quotient)
        };
        cases.extend([
            ty.case("add", 2, |[a, b, ..]| a + b),
            ty.case("sub", 2, |[a, b, ..]| a - b),
            ty.case("mul.lo", 2, |[a, b, ..]| a.wrapping_mul(b)),
            ty.case("mul.hi", 2, move |[a, b, ..]| high(ty, a, b)),
            ty.case("mad.lo", 3, |[a, b, c, _]| {
                a.wrapping_mul(b).wrapping_add(c)
            }),
            ty.case("mad.hi", 3, move |[a, b, c, _]| high(ty, a, b) + c),
            ty.case("sad", 3, |[a, b, c, _]| c + (a - b).abs()),
            ty.case("min", 2, |[a, b, ..]| a.min(b)),
            ty.case("max", 2, |[a, b, ..]| a.max(b)),
            ty.case("div", 2, |[a, b, ..]| if b == 0 { -1 } else { a / b })
                .specified_where(divisor_is_sound),
            ty.case("rem", 2, |[a, b, ..]| if b == 0 { -1 } else { a % b })
                .specified_where(divisor_is_sound),
        ]);
        if ty.signed {
            cases.extend([
                ty.case("abs", 1, |[a, ..]| a.abs()),
                ty.case("neg", 1, |[a, ..]| -a),
            ]);
        }
    }
    for ty in types(&[16, 32]) {
        let (narrow, wide) = (Integer(ty.bits), Integer(2 * ty.bits));
        let product = move |a, b| (ty.value(a) * ty.value(b)) as u64;
        cases.extend([
            Case::new(
                format!("mul.wide.{ty}"),
                wide,
                &[narrow; 2],
                move |[a, b, ..]| product(a, b),
            ),
            Case::new(
                format!("mad.wide.{ty}"),
                wide,
                &[narrow, narrow, wide],
                move |[a, b, c, _]| product(a, b).wrapping_add(c),
            ),
        ]);
    }
    let product_24 = |ty: Type, a: i128, b: i128| {
        ty.with_bits(24).value(a as u64) * ty.with_bits(24).value(b as u64)
    };
    for ty in types(&[32]) {
        for (half, shift) in [("lo", 0), ("hi", 16)] {
            let product = move |a, b| product_24(ty, a, b) >> shift;
            cases.extend([
                ty.case(&format!("mul24.{half}"), 2, move |[a, b, ..]| product(a, b)),
                ty.case(&format!("mad24.{half}"), 3, move |[a, b, c, _]| {
                    product(a, b) + c
                }),
            ]);
        }
    }
    cases.extend([
        S32.case("add.sat", 2, |[a, b, ..]| S32.clamp(a + b)),
        S32.case("sub.sat", 2, |[a, b, ..]| S32.clamp(a - b)),
        S32.case("mad.hi.sat", 3, |[a, b, c, _]| {
            S32.clamp(high(S32, a, b) + c)
        }),
        S32.case("mad24.hi.sat", 3, move |[a, b, c, _]| {
            S32.clamp((product_24(S32, a, b) >> 16) + c)
        }),
        S32.case("min.relu", 2, |[a, b, ..]| a.min(b).max(0))
            .since(90),
        S32.case("max.relu", 2, |[a, b, ..]| a.max(b).max(0))
            .since(90),
    ]);
    cases
}

/// Each instruction runs after one that sets the flag from `%e`, and before one that reads it.
pub(crate) fn carry_chains() -> Vec<Case> {
    let mut cases = Vec::new();
    let forms = [("add", ""), ("sub", ""), ("mad", ".lo"), ("mad", ".hi")];
    for (ty, (name, half)) in types(&[32, 64]).flat_map(|ty| forms.map(|form| (ty, form))) {
        let (set_flag, read_flag) = match name {
            "sub" => (
                format!("sub.cc.{ty} %d, 0, %d"),
                format!("subc.{ty} %d, 0, 0"),
            ),
            _ => (
                format!("add.cc.{ty} %d, %d, -1"),
                format!("addc.{ty} %d, 0, 0"),
            ),
        };
        for (carry_in, carry_out) in [("", ".cc"), ("c", ".cc"), ("c", "")] {
            let total = move |[a, b, c, flag]: [u64; 4]| {
                let unsigned = |value: i128| value & i128::from(mask(ty.bits));
                let (a, b, c) = (ty.value(a), ty.value(b), ty.value(c));
                let flag = if carry_in.is_empty() {
                    0
                } else {
                    i128::from(flag)
                };
                match (name, half) {
                    ("add", _) => unsigned(a) + unsigned(b) + flag,
                    ("sub", _) => unsigned(a) - unsigned(b) - flag,
                    (_, ".lo") => unsigned(a.wrapping_mul(b)) + unsigned(c) + flag,
                    _ => unsigned(high(ty, a, b)) + unsigned(c) + flag,
                }
            };
            let operands = if name == "mad" {
                "%a, %b, %c"
            } else {
                "%a, %b"
            };
            let code = format!(
                "selp.{ty} %d, 1, 0, %e; {set_flag}; {name}{carry_in}{half}{carry_out}.{ty} %d, {operands};"
            );
            let word = Integer(ty.bits);
            let sources = [word, word, word, Predicate];
            if !carry_out.is_empty() {
                let code = format!("{code} {read_flag};");
                cases.push(Case::sequence(code, word, &sources, move |row| {
                    (total(row) >> ty.bits) as u64
                }));
            }
            cases.push(Case::sequence(code, word, &sources, move |row| {
                total(row) as u64
            }));
        }
    }
    // Mixed chains, as ptxas compiles them: the flag after a subtraction means "no borrow".
    let word = Integer(32);
    let mixed =
        |code: &str, host: fn([u64; 4]) -> u64| Case::sequence(code.into(), word, &[word; 2], host);
    cases.extend([
        mixed(
            "sub.cc.u32 %d, %a, %b; addc.u32 %d, 16, 0;",
            |[a, b, ..]| if a < b { 16 } else { 17 },
        ),
        mixed(
            "add.cc.u32 %d, %a, %b; subc.u32 %d, 32, 0;",
            |[a, b, ..]| 31 + ((a + b) >> 32),
        ),
    ]);
    cases
}
