//! The dotted words of an opcode.
//!
//! A decoder takes only the words that its form allows. Any word left over refuses the opcode.

use rustc_apfloat::Round;

use super::float_format::{FloatType, Format};
use super::integer_type::IntegerType;
use super::operation::OperandType;

/// A type in an opcode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Type {
    /// `.b32` and the like, read as unsigned.
    Bits(IntegerType),
    Integer(IntegerType),
    /// `.s16x2` or `.u16x2`, by its element.
    IntegerPair(IntegerType),
    Float(FloatType),
}

impl Type {
    fn parse(word: &str) -> Option<Self> {
        let (element, pair) = word
            .strip_suffix("x2")
            .map_or((word, false), |rest| (rest, true));
        if let Some(format) = Format::parse(element) {
            return FloatType::new(format, pair).map(Self::Float);
        }
        let (kind, bits) = element.split_at_checked(1)?;
        let (_, bits) = [("8", 8), ("16", 16), ("32", 32), ("64", 64)]
            .into_iter()
            .find(|&(digits, _)| digits == bits)?;
        let ty = IntegerType::new(bits, kind == "s");
        match (kind, pair) {
            ("b", false) => Some(Self::Bits(ty)),
            ("s" | "u", false) => Some(Self::Integer(ty)),
            ("s" | "u", true) if bits == 16 => Some(Self::IntegerPair(ty)),
            _ => None,
        }
    }

    pub(super) fn operand(self) -> OperandType {
        match self {
            Self::Float(ty) => ty.operand(),
            _ => OperandType::Integer,
        }
    }
}

pub(super) struct Modifiers<'a>(Vec<&'a str>);

impl<'a> Modifiers<'a> {
    pub(super) fn new(dotted: &'a str) -> Self {
        Self(dotted.split('.').collect())
    }

    pub(super) fn all_taken(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn has(&self, word: &str) -> bool {
        self.0.contains(&word)
    }

    /// Takes the first word that `parse` understands.
    pub(super) fn take_with<T>(&mut self, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let (index, value) =
            (self.0.iter().enumerate()).find_map(|(index, word)| Some((index, parse(word)?)))?;
        self.0.remove(index);
        Some(value)
    }

    pub(super) fn take(&mut self, word: &str) -> bool {
        self.take_one_of(&[(word, ())]).is_some()
    }

    pub(super) fn take_one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        self.take_with(|word| Some(choices.iter().find(|choice| choice.0 == word)?.1))
    }

    pub(super) fn take_type(&mut self) -> Option<Type> {
        self.take_with(Type::parse)
    }

    /// Takes the next type, which must be `.s32` or `.u32`.
    pub(super) fn take_word_type(&mut self) -> Option<IntegerType> {
        match self.take_type()? {
            Type::Integer(ty) if ty.bits == 32 => Some(ty),
            _ => None,
        }
    }

    pub(super) fn take_rounding(&mut self) -> Option<Round> {
        self.take_one_of(&[
            ("rn", Round::NearestTiesToEven),
            ("rz", Round::TowardZero),
            ("rm", Round::TowardNegative),
            ("rp", Round::TowardPositive),
        ])
    }

    /// Takes `.hi` (true) or `.lo` (false).
    pub(super) fn take_high(&mut self) -> Option<bool> {
        self.take_one_of(&[("hi", true), ("lo", false)])
    }
}
