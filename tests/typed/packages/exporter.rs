//! A kernels crate.

#![deny(warnings, missing_docs)]
#![forbid(unsafe_code, dead_code, unreachable_pub, unused_imports)]

pub use gpu;

/// `struct Range` of the kernels.
#[derive(Clone, Copy, gpu::DeviceCopy)]
#[device_copy(crate = gpu)]
#[repr(C)]
pub struct Range(pub i16, pub f64);

gpu::embed_ptx! {
    pub mod ops = "kernels.ptx";

    fn clamp(range: Range, values: *mut f64);

    #[symbol = "scale<{T}, 4>"]
    #[members(f32, f64)]
    fn scale<T>(values: *mut T, by: T);

    static weights: [f32; 4];
}

gpu::embed_ptx!(pub mod unused = "unused.ptx");

/// Where this crate finds the image.
pub fn image() -> &'static [u8] {
    ops::IMAGE.as_bytes()
}
