//! Integer arithmetic.

use super::integer_type::IntegerType;
use super::modifiers::Modifiers;
use super::operation::OperandType::{self, Integer};
use super::operation::Operation;

pub(super) const ONE: &[OperandType] = &[Integer];
pub(super) const TWO: &[OperandType] = &[Integer; 2];
pub(super) const THREE: &[OperandType] = &[Integer; 3];
pub(super) const FOUR: &[OperandType] = &[Integer; 4];

/// The ISA leaves a quotient or remainder by zero unspecified. It is not a fault.
const BY_ZERO: i128 = -1;

pub(super) fn decode(name: &str, ty: IntegerType, modifiers: &mut Modifiers) -> Option<Operation> {
    if ty.bits < 16 {
        return None;
    }
    if ty == IntegerType::S32 && modifiers.take("sat") {
        return saturating(name, modifiers);
    }
    Some(match name {
        "add" => Operation::cheap(TWO, |[a, b, ..]| a.wrapping_add(b)),
        "sub" => Operation::cheap(TWO, |[a, b, ..]| a.wrapping_sub(b)),
        "mul" => multiply::<false>(ty, modifiers)?,
        "mad" => multiply::<true>(ty, modifiers)?,
        "mul24" if ty.bits == 32 => {
            let high = modifiers.take_high()?;
            Operation::cheap(TWO, move |[a, b, ..]| product_24(ty, a, b, high))
        }
        "mad24" if ty.bits == 32 => {
            let high = modifiers.take_high()?;
            Operation::cheap(THREE, move |[a, b, c, _]| {
                product_24(ty, a, b, high).wrapping_add(c)
            })
        }
        "sad" => Operation::cheap(THREE, move |[a, b, c, _]| {
            c.wrapping_add(ty.rank(a).abs_diff(ty.rank(b)))
        }),
        "div" => Operation::costly(TWO, move |[a, b, ..]| {
            ty.value(a).checked_div(ty.value(b)).unwrap_or(BY_ZERO) as u64
        }),
        "rem" => Operation::costly(TWO, move |[a, b, ..]| {
            ty.value(a).checked_rem(ty.value(b)).unwrap_or(BY_ZERO) as u64
        }),
        "abs" if ty.signed() => Operation::cheap(ONE, move |[a, ..]| {
            ty.extend(a).cast_signed().unsigned_abs()
        }),
        "neg" if ty.signed() => Operation::cheap(ONE, |[a, ..]| a.wrapping_neg()),
        "min" | "max" => {
            let pick = extremum(name, ty, ty == IntegerType::S32 && modifiers.take("relu"));
            Operation::cheap(TWO, move |[a, b, ..]| pick(a, b))
        }
        _ => return None,
    })
}

/// `min` or `max`; with `relu`, a negative result becomes zero.
pub(super) fn extremum(
    name: &str,
    ty: IntegerType,
    relu: bool,
) -> impl Fn(u64, u64) -> u64 + use<> {
    let least = name == "min";
    move |a, b| {
        let picked = if (ty.rank(a) < ty.rank(b)) == least {
            a
        } else {
            b
        };
        if relu && ty.value(picked) < 0 {
            0
        } else {
            picked
        }
    }
}

/// `mul`, or with `ADD`, `mad`.
fn multiply<const ADD: bool>(ty: IntegerType, modifiers: &mut Modifiers) -> Option<Operation> {
    let sources = if ADD { THREE } else { TWO };
    let add = |product: u64, c| {
        if ADD {
            product.wrapping_add(c)
        } else {
            product
        }
    };
    if ty.bits < 64 && modifiers.take("wide") {
        return Some(Operation::cheap(sources, move |[a, b, c, _]| {
            add(ty.extend(a).wrapping_mul(ty.extend(b)), c)
        }));
    }
    Some(if modifiers.take_high()? {
        Operation::cheap(sources, move |[a, b, c, _]| add(ty.high_product(a, b), c))
    } else {
        Operation::cheap(sources, move |[a, b, c, _]| add(a.wrapping_mul(b), c))
    })
}

/// The high or low 32 bits of a 48-bit product.
fn product_24(ty: IntegerType, a: u64, b: u64, high: bool) -> u64 {
    let narrow = ty.resized(24);
    narrow.extend(a).wrapping_mul(narrow.extend(b)) >> if high { 16 } else { 0 }
}

fn saturating(name: &str, modifiers: &mut Modifiers) -> Option<Operation> {
    const TY: IntegerType = IntegerType::S32;
    let add = |a, b| TY.saturate(TY.value(a) + TY.value(b));
    Some(match name {
        "add" => Operation::costly(TWO, move |[a, b, ..]| add(a, b)),
        "sub" => Operation::costly(TWO, |[a, b, ..]| TY.saturate(TY.value(a) - TY.value(b))),
        "mad" if modifiers.take("hi") => {
            Operation::costly(THREE, move |[a, b, c, _]| add(TY.high_product(a, b), c))
        }
        "mad24" if modifiers.take("hi") => Operation::costly(THREE, move |[a, b, c, _]| {
            add(product_24(TY, a, b, true), c)
        }),
        _ => return None,
    })
}
