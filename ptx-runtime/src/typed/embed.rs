//! The front of `embed_ptx!`, and the storage of what it embeds.

use crate::Result;
use crate::error::bail;

/// Embeds a PTX file, and generates a module with a typed launch function for each kernel.
///
/// ```ignore
/// embed_ptx!("kernels/saxpy.ptx"); // pub(crate) mod saxpy
/// embed_ptx!(pub mod ops = concat!(env!("OUT_DIR"), "/ops.ptx"));
/// ```
///
/// A relative path is looked for beside the calling file, and then in the package's root. With
/// the `binary` feature, the file may be a cubin or fatbin. Editing it rebuilds the crate.
///
/// | Item | What it is |
/// |---|---|
/// | `IMAGE` | The [`Image`](crate::Image): the bytes, with their format, ISA version and target |
/// | `MODULE` | The [`Module`](crate::Module), which each device loads on first use |
/// | `saxpy(stream, config, ..)` | An `unsafe fn` that launches the kernel; see [`args`](crate::args) |
/// | `saxpy::Signature` | Its parameters, as an `unsafe extern "C" fn(..)` |
/// | `saxpy::KERNEL` | The [`Kernel`](crate::Kernel): launch bounds, attributes, occupancy |
/// | `globals::name` | A [`Global`](crate::Global) for each variable that the host can reach |
///
/// # Declarations
///
/// A declaration gives a kernel or variable its names, docs and exact types, and is checked
/// against the file. It replaces what would have been generated.
///
/// ```ignore
/// embed_ptx! {
///     /// The module's docs.
///     #[declared_only] // Optional: generate nothing else.
///     pub mod ops = "ops.ptx";
///
///     /// `y = a * x + y`.
///     fn saxpy(/** The length of both. */ n: i32, a: f32, x: *const f32, y: *mut f32);
///
///     #[symbol = "scale<float, 4>"] // Mangled or not.
///     fn scale4(values: *mut f32, by: f32, n: _); // `_` keeps what was recovered.
///
///     static taps: [f32; 5];
///
///     // A family: `cast_f32_u8`, `cast_f64_u8` and, if the file has it, `cast_f8_e4m3_f32`.
///     #[symbol = "cast_{S}_{D}"] // The default.
///     #[members((f32 | f64, u8))]
///     #[optional((Fp8 as "f8_e4m3", f32))]
///     fn cast<S, D>(n: usize, from: *const S, to: *mut D);
/// }
/// ```
///
/// A family's module has the trait `Member`, which generic code uses as a bound
/// (`S: ops::cast::Member<D>`), and `kernel::<S, D>()` in place of `KERNEL`.
///
/// `f16`, `bf16`, `c_void` and [`Opaque<SIZE, ALIGN>`](crate::Opaque) need no import. Any other
/// type must be in scope in the calling module: a type that is local to a function is not.
#[macro_export]
macro_rules! embed_ptx {
    ($($input:tt)*) => {
        $crate::__private::embed! { $crate $($input)* }
    };
}

/// A file's bytes, aligned as the driver needs a binary, and followed by the NUL that ends PTX.
#[repr(C, align(16))]
pub struct Embedded<const N: usize>([u8; N], u8);

impl<const N: usize> Embedded<N> {
    /// Copies the bytes, once, at compile time.
    pub const fn new(bytes: &[u8; N]) -> Self {
        Self(*bytes, 0)
    }

    /// The bytes alone.
    pub const fn binary(&self) -> &[u8] {
        &self.0
    }

    /// The bytes and the NUL.
    pub const fn text(&self) -> &[u8] {
        // SAFETY: `repr(C)` puts the NUL straight after the array.
        unsafe { std::slice::from_raw_parts(std::ptr::from_ref(self).cast(), N + 1) }
    }
}

/// The error for launching an optional member of a family that the file lacks.
pub fn absent_member<T>(symbol: &str, file: &str) -> Result<T> {
    bail!(
        NotFound,
        "{file} has no kernel `{symbol}`: it is an optional member of its family, and the file \
         was compiled without it"
    )
}
