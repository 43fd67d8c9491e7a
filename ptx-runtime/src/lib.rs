//! Launch CUDA kernels as typed Rust functions, generated from their PTX.

mod plain;

pub use plain::{DeviceCopy, Element};
