//! `cvt`.

use rustc_apfloat::Round;

use super::float_format::{Clamp, FloatType, Format};
use super::integer::ONE;
use super::integer_type::IntegerType;
use super::modifiers::{Modifiers, Type};
use super::operation::{OperandType, Operation};
use super::packed;

pub(super) fn decode(modifiers: &mut Modifiers) -> Option<Operation> {
    if modifiers.take("pack") {
        return packed::saturate_and_pack(modifiers);
    }
    let (to, from) = (modifiers.take_type()?, modifiers.take_type()?);
    // It applies only to the side that is `.f32`.
    let flush = [to.operand(), from.operand()].contains(&OperandType::F32) && modifiers.take("ftz");
    let is_plain = |ty: FloatType| ty.format.has_arithmetic() && !ty.pair;
    match (to, from) {
        (Type::Integer(to), Type::Integer(from)) => Some(if modifiers.take("sat") {
            Operation::costly(ONE, move |[a, ..]| to.saturate(from.value(a)))
        } else {
            Operation::cheap(ONE, move |[a, ..]| to.extend(from.extend(a)))
        }),
        (Type::Integer(to), Type::Float(from)) if is_plain(from) => {
            float_to_integer(to, from, flush, modifiers)
        }
        (Type::Float(to), Type::Integer(from)) if is_plain(to) => {
            let (format, rounding) = (to.format, modifiers.take_rounding()?);
            let clamp = if modifiers.take("sat") {
                Clamp::Unit
            } else {
                Clamp::None
            };
            let plain = rounding == Round::NearestTiesToEven && clamp == Clamp::None;
            Some(if plain && format == Format::F32 && from.bits <= 32 {
                Operation::cheap(ONE, move |[a, ..]| {
                    (from.extend(a).cast_signed() as f32).to_bits().into()
                })
            } else {
                Operation::costly(ONE, move |[a, ..]| {
                    clamp.apply(format, format.round_integer(from.value(a), rounding))
                })
            })
        }
        (Type::Float(to), Type::Float(from)) => float_to_float(to, from, flush, modifiers),
        _ => None,
    }
}

fn take_integer_rounding(modifiers: &mut Modifiers) -> Option<fn(f64) -> f64> {
    modifiers.take_one_of::<fn(f64) -> f64>(&[
        ("rni", libm::roundeven),
        ("rzi", libm::trunc),
        ("rmi", libm::floor),
        ("rpi", libm::ceil),
    ])
}

fn float_to_integer(
    to: IntegerType,
    from: FloatType,
    flush: bool,
    modifiers: &mut Modifiers,
) -> Option<Operation> {
    let to_integral = take_integer_rounding(modifiers)?;
    // The result is clamped with or without it.
    modifiers.take("sat");
    let format = from.format;
    let of_nan = if format == Format::F64 || to.bits == 64 {
        to.extend(1 << (to.bits - 1))
    } else {
        0
    };
    Some(Operation::costly(
        &[from.operand()],
        move |[a, ..]| match format.value(format.read(a, flush)) {
            value if value.is_nan() => of_nan,
            value => to.saturate(to_integral(value) as i128),
        },
    ))
}

fn float_to_float(
    to: FloatType,
    from: FloatType,
    flush: bool,
    modifiers: &mut Modifiers,
) -> Option<Operation> {
    use Format::*;
    let conversion = FloatConversion::take(to.format, from.format, flush, modifiers)?;
    let convert = move |lane| conversion.apply(lane);
    let (to_bits, from_bits) = (to.format.bits(), from.format.bits());
    let source = from.operand();
    Some(match ((to.format, to.pair), (from.format, from.pair)) {
        ((TF32, _), (F32, false)) => {
            Operation::costly(&[source], move |[a, ..]| convert(a) << (32 - to_bits))
        }
        ((F16 | BF16 | E4M3 | E5M2, true), (F32, false)) => {
            Operation::costly(&[source; 2], move |[a, b, ..]| {
                convert(a) << to_bits | convert(b)
            })
        }
        ((E4M3 | E5M2, true), (F16 | BF16, true)) | ((F16, true), (E4M3 | E5M2, true)) => {
            Operation::costly(&[source], move |[a, ..]| {
                convert(a >> from_bits) << to_bits | convert(a)
            })
        }
        ((F16 | BF16 | F32 | F64, false), (F16 | BF16 | F32 | F64, false)) => {
            Operation::costly(&[source], move |[a, ..]| convert(a))
        }
        _ => return None,
    })
}

/// The conversion of one float.
#[derive(Clone, Copy)]
struct FloatConversion {
    to: Format,
    from: Format,
    flush: bool,
    to_integral: Option<fn(f64) -> f64>,
    /// The largest magnitude that the result may have: finite with `.satfinite`.
    limit: f64,
    rounding: Round,
    clamp: Clamp,
}

impl FloatConversion {
    fn take(to: Format, from: Format, flush: bool, modifiers: &mut Modifiers) -> Option<Self> {
        let to_integral = if to == from {
            take_integer_rounding(modifiers)
        } else {
            None
        };
        let rounding = if to == Format::TF32 && modifiers.take("rna") {
            Round::NearestTiesToAway
        } else if to.bits() < from.bits() {
            modifiers.take_rounding()?
        } else {
            let written = if to == from {
                None
            } else {
                modifiers.take_rounding()
            };
            written.unwrap_or(Round::NearestTiesToEven)
        };
        let narrow = to.bits() < 32;
        let finite = narrow && modifiers.take("satfinite");
        if to.bits() == 8 && !finite {
            return None;
        }
        let limit = if finite { to.largest() } else { f64::INFINITY };
        let clamp = if narrow && modifiers.take("relu") {
            Clamp::Rectify
        } else if to.has_arithmetic() && modifiers.take("sat") {
            Clamp::Unit
        } else {
            Clamp::None
        };
        Some(Self {
            to,
            from,
            flush,
            to_integral,
            limit,
            rounding,
            clamp,
        })
    }

    fn apply(self, lane: u64) -> u64 {
        let Self {
            to, from, flush, ..
        } = self;
        let value = from.value(from.read(lane, flush && from == Format::F32));
        let result = if value.is_nan() {
            to.nan(&[from.widen(lane)])
        } else {
            let value = self
                .to_integral
                .map_or(value, |to_integral| to_integral(value));
            to.round(value.clamp(-self.limit, self.limit), self.rounding)
        };
        self.clamp
            .apply(to, to.read(result, flush && to == Format::F32))
    }
}
