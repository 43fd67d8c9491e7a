//! Reads the kernels of a PTX file, cubin or fatbin, and recovers their types.

#![forbid(unsafe_code)]

mod cpp_words;
mod fit;
mod interface;
mod nearest;
mod rust_names;
mod target;
mod types;

pub use fit::{Claim, Misfit};
pub use interface::{
    Demangled, Format, Function, Interface, Kernel, LaunchBounds, Linkage, Param, Space, Storage,
    Variable,
};
pub use nearest::nearest;
pub use rust_names::RustNames;
pub use target::{Target, Version};
pub use types::{Evidence, ParamType, Pointer, Scalar};
