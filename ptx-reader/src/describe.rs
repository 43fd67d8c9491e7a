//! Recovered types in words, for generated docs and the command.

use crate::{Evidence, Param, ParamType, Pointer, Storage};

impl Param {
    /// Its type as a kernel's `Signature` spells it, such as `*mut f32`.
    pub fn rust_type(&self) -> String {
        match &self.ty {
            ParamType::Scalar(scalar, _) => scalar.name().to_owned(),
            ParamType::Integer | ParamType::Bits | ParamType::Undecided => {
                format!("u{}", self.size * 8)
            }
            ParamType::Pointer(pointer) => {
                let access = if pointer.is_read_only() {
                    "const"
                } else {
                    "mut"
                };
                let element = pointer
                    .element
                    .map_or("c_void", |(scalar, _)| scalar.name());
                format!("*{access} {element}")
            }
            ParamType::Aggregate | ParamType::Opaque => {
                format!("Opaque<{}, {}>", self.size, self.align)
            }
            ParamType::Unpassable(name) => name.clone(),
        }
    }

    /// What is known about its type and from where, as a phrase.
    pub fn provenance(&self) -> String {
        let size = self.size;
        match &self.ty {
            ParamType::Scalar(_, evidence) => format!("from {evidence}"),
            ParamType::Integer if size == 8 || self.storage == Storage::Bits => {
                "an integer of either sign, from how the kernel declares and uses it".to_owned()
            }
            ParamType::Integer => format!("an integer of either sign, from {}", Evidence::PtxType),
            ParamType::Bits => "untyped bits: an integer or a float".to_owned(),
            ParamType::Undecided => "an integer or a pointer: nothing shows which".to_owned(),
            ParamType::Pointer(pointer) => describe_pointer(pointer),
            ParamType::Aggregate => format!("a struct of {size} bytes, aligned to {}", self.align),
            ParamType::Opaque => format!("{size} bytes of unknown type"),
            ParamType::Unpassable(_) => "a type that a launch cannot pass".to_owned(),
        }
    }
}

fn describe_pointer(pointer: &Pointer) -> String {
    let origin = pointer.evidence;
    let what = match pointer.element {
        None => format!("a pointer, from {origin}"),
        Some((scalar, evidence)) if evidence == origin => {
            format!("a pointer to `{scalar}`, from {origin}")
        }
        Some((scalar, evidence)) => {
            format!("a pointer, from {origin}, to `{scalar}`, from {evidence}")
        }
    };
    let access = match (pointer.written, pointer.declared_const) {
        (Some(true), _) => "the kernel writes through it",
        (Some(false), _) => "the kernel never writes through it",
        (None, Some(true)) => "declared `const`, though a write cannot be ruled out",
        (None, _) => "a write cannot be ruled out",
    };
    format!("{what}; {access}")
}
