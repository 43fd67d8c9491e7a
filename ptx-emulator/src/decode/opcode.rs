//! An opcode's modifiers, each of which must be understood before the instruction may run.

use super::operand::Literal;
use super::{Decoded, Refusal};
use crate::code::Element;
use crate::memory::Space;

pub(super) struct Opcode<'o> {
    pub(super) text: &'o str,
    pub(super) name: &'o str,
    /// Those that have not been taken.
    modifiers: Vec<&'o str>,
}

/// The type of an instruction that moves data.
#[derive(Clone, Copy)]
pub(super) struct DataType<'o> {
    pub(super) name: &'o str,
    pub(super) element: Element,
    /// The registers that an operand has: the vector's length, and two for `.b128`.
    pub(super) count: usize,
    pub(super) literal: Literal,
}

impl<'o> Opcode<'o> {
    pub(super) fn new(text: &'o str) -> Self {
        let mut parts = text.split('.');
        Self {
            text,
            name: parts.next().unwrap_or_default(),
            modifiers: parts.collect(),
        }
    }

    /// Takes the first modifier that `parse` understands.
    pub(super) fn take_with<T>(&mut self, parse: impl Fn(&'o str) -> Option<T>) -> Option<T> {
        let (index, parsed) = self
            .modifiers
            .iter()
            .enumerate()
            .find_map(|(index, it)| Some((index, parse(it)?)))?;
        self.modifiers.remove(index);
        Some(parsed)
    }

    pub(super) fn take_any(&mut self, wanted: &[&str]) -> Option<&'o str> {
        self.take_with(|modifier| wanted.contains(&modifier).then_some(modifier))
    }

    pub(super) fn take(&mut self, wanted: &str) -> bool {
        self.take_any(&[wanted]).is_some()
    }

    /// Takes the modifiers of an access that concern caches and scope, and tells whether the
    /// access is one by which threads can signal.
    pub(super) fn take_ordering(&mut self) -> bool {
        const NO_EFFECT: [&str; 13] = [
            "weak", "mmio", "cta", "cluster", "gpu", "sys", "nc", "ca", "cg", "cs", "lu", "wb",
            "wt",
        ];
        let is_hint = |modifier: &str| modifier.starts_with("L1::") || modifier.starts_with("L2::");
        self.modifiers
            .retain(|modifier| !NO_EFFECT.contains(modifier) && !is_hint(modifier));
        self.take_any(&["volatile", "cv", "relaxed", "acquire", "release", "acq_rel"])
            .is_some()
    }

    pub(super) fn take_space(&mut self) -> Option<Space> {
        self.take_with(|modifier| match modifier {
            "global" => Some(Space::Global),
            "const" => Some(Space::Const),
            // Without clusters, a cluster's shared memory is its one block's.
            "shared" | "shared::cta" | "shared::cluster" => Some(Space::Shared),
            "local" => Some(Space::Local),
            "param" | "param::entry" | "param::func" => Some(Space::Param),
            _ => None,
        })
    }

    pub(super) fn take_type(&mut self) -> Decoded<DataType<'o>> {
        let vector = self.take_with(|modifier| match modifier {
            "v2" => Some(2),
            "v4" => Some(4),
            "v8" => Some(8),
            _ => None,
        });
        let parsed = self.take_with(|name| {
            let (bytes, literal) = match name {
                "pred" => (1, Literal::Predicate),
                "b8" | "u8" | "s8" => (1, Literal::Narrow),
                "b16" | "u16" | "s16" => (2, Literal::Narrow),
                "b32" | "u32" | "s32" => (4, Literal::Narrow),
                "b64" | "u64" | "s64" | "b128" => (8, Literal::Wide),
                "f16" | "bf16" => (2, Literal::None),
                "f16x2" | "bf16x2" => (4, Literal::None),
                "f32" => (4, Literal::F32),
                "f64" => (8, Literal::F64),
                _ => return None,
            };
            let count = vector.unwrap_or(1) * if name == "b128" { 2 } else { 1 };
            let element = Element {
                bytes,
                signed: name.starts_with('s'),
            };
            Some(DataType {
                name,
                element,
                count,
                literal,
            })
        });
        parsed
            .filter(|ty| ty.element.bytes * ty.count <= Element::WIDEST_VECTOR)
            .ok_or(Refusal::OPCODE)
    }

    /// Refuses the instruction if a modifier is left.
    pub(super) fn finish(&self) -> Decoded {
        if self.modifiers.is_empty() {
            Ok(())
        } else {
            Err(Refusal::OPCODE)
        }
    }
}
