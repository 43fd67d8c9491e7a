//! Reads the kernels of a PTX file, cubin or fatbin, and recovers their types.

#![forbid(unsafe_code)]

mod interface;
mod target;
mod types;

pub use interface::{
    Demangled, Format, Function, Interface, Kernel, LaunchBounds, Linkage, Param, Space, Storage,
    Variable,
};
pub use target::{Target, Version};
pub use types::{Evidence, ParamType, Pointer, Scalar};
