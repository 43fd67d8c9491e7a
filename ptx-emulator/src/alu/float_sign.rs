//! Floating-point instructions that never round: they pick an operand or change its sign.

use super::float_format::{FloatType, Format};
use super::modifiers::Modifiers;
use super::operation::{OperandType, Operation};

/// Only 16-bit floats come in pairs here.
fn is_defined_on(ty: FloatType) -> bool {
    ty.format.has_arithmetic() && (!ty.pair || ty.format.bits() == 16)
}

/// `abs`, `neg` and `copysign`.
pub(super) fn change_sign(
    name: &str,
    ty: FloatType,
    modifiers: &mut Modifiers,
) -> Option<Operation> {
    let (format, operand) = (ty.format, ty.operand());
    let sign = format.sign();
    if name == "copysign" {
        return (operand != OperandType::Half)
            .then(|| Operation::cheap(&[operand; 2], move |[a, b, ..]| a & sign | b & (sign - 1)));
    }
    let flush = format.has_flush() && modifiers.take("ftz");
    let negate = name == "neg";
    is_defined_on(ty).then(|| {
        Operation::costly(&[operand], move |inputs| {
            ty.map(inputs, |[a, ..]| match format.read(a, flush) {
                a if negate => a ^ sign,
                // The ISA passes a NaN through `abs.f64` unchanged.
                a if format == Format::F64 && f64::from_bits(a).is_nan() => a,
                a => a & !sign,
            })
        })
    })
}

/// `min` and `max`, of two operands or, for `.f32`, of three.
pub(super) fn extremum(
    name: &str,
    ty: FloatType,
    modifiers: &mut Modifiers,
    operands: usize,
) -> Option<Operation> {
    let format = ty.format;
    if !is_defined_on(ty) || !(operands == 2 || operands == 3 && format == Format::F32) {
        return None;
    }
    let least = name == "min";
    let flush = format.has_flush() && modifiers.take("ftz");
    let keep_nan = format != Format::F64 && modifiers.take("NaN");
    let xor_sign = format != Format::F64 && operands == 2 && modifiers.take("xorsign");
    let magnitudes = (xor_sign || operands == 3) && modifiers.take("abs");
    if xor_sign && !magnitudes {
        return None;
    }

    let read = move |lane| {
        format.read(
            if magnitudes {
                format.magnitude(lane)
            } else {
                lane
            },
            flush,
        )
    };
    let pick = move |a, b| {
        let (left, right) = (format.value(a), format.value(b));
        match (left.is_nan(), right.is_nan()) {
            // This order puts -0 below +0, as the ISA does.
            (false, false) if left.total_cmp(&right).is_lt() == least => a,
            (false, false) => b,
            (false, true) if !keep_nan => a,
            (true, false) if !keep_nan => b,
            _ => format.nan(&[a, b]),
        }
    };
    Some(Operation::costly(
        &[ty.operand(); 3][..operands],
        move |inputs| {
            ty.map(inputs, |[a, b, c, _]| match pick(read(a), read(b)) {
                picked if operands == 3 => pick(picked, read(c)),
                picked if xor_sign && picked != format.nan(&[]) => picked | (a ^ b) & format.sign(),
                picked => picked,
            })
        },
    ))
}
