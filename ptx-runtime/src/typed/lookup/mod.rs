//! Finds a kernel or variable by name at run time, and checks its type against the module.

#[cfg(feature = "reader")]
mod checked;

use crate::{DeviceCopy, Global, Kernel, Module, Result, Signature};

impl Module {
    /// The kernel called `name`, if its parameters fit the signature `S`. No device is touched.
    ///
    /// `name` is a symbol, or C++ such as `scale<float, 4>`. Everything that is known about the
    /// parameters counts, data flow too; `c_void` leaves a pointer's element unchecked. Keep the
    /// result, since it remembers its function on each device. Needs the `reader` feature.
    ///
    /// ```no_run
    /// # fn run(module: ptx_runtime::Module, stream: ptx_runtime::Stream) -> ptx_runtime::Result<()> {
    /// # use ptx_runtime::LaunchConfig;
    /// # let (x, mut y) = (stream.zeros::<f32>(64)?, stream.zeros::<f32>(64)?);
    /// # #[cfg(feature = "reader")] {
    /// type Saxpy = unsafe extern "C" fn(i32, f32, *const f32, *mut f32);
    ///
    /// let saxpy = module.kernel::<Saxpy>("saxpy")?;
    /// unsafe { saxpy.launch(&stream, LaunchConfig::for_elements(64), (64, 2.0, &x, &mut y))? };
    /// # }
    /// # Ok(()) }
    /// ```
    pub fn kernel<S: Signature>(&self, name: &str) -> Result<Kernel<S>>
    where
        for<'a> &'a (): Lookup,
    {
        <&()>::kernel::<S>(self, name)
    }

    /// The variable called `name`, if it has the size of `T`. Needs the `reader` feature.
    pub fn global<T: DeviceCopy>(&self, name: &str) -> Result<Global<T>>
    where
        for<'a> &'a (): Lookup,
    {
        <&()>::global::<T>(self, name)
    }
}

/// Holds when the `reader` feature is on; see `features.rs`.
#[diagnostic::on_unimplemented(
    message = "a lookup at run time needs the `reader` feature of ptx-runtime",
    label = "add `features = [\"reader\"]` to ptx-runtime in Cargo.toml"
)]
pub trait Lookup {
    fn kernel<S: Signature>(module: &Module, name: &str) -> Result<Kernel<S>>;
    fn global<T: DeviceCopy>(module: &Module, name: &str) -> Result<Global<T>>;
}
