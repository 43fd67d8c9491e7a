//! Untyped access to a module's variables.

use std::borrow::Cow;
use std::ffi::c_void;

use super::{Image, Module};
use crate::device::Context;
use crate::driver::CUdeviceptr;
use crate::error::bail;
use crate::launch::Target;
use crate::memory::{copy_from_host, copy_to_host};
use crate::{Device, Result};

/// A `.global` or `.const` variable, as bytes.
///
/// Kernels use variables without being passed them, so no use is tracked. Instead a read or write
/// first waits for the whole device, and returns when it is done.
#[derive(Clone)]
pub struct RawGlobal {
    module: Module,
    symbol: Cow<'static, str>,
    size: usize,
}

impl RawGlobal {
    /// A variable of an embedded module.
    pub const fn new(image: &'static Image<'static>, symbol: &'static str, size: usize) -> Self {
        Self {
            module: Module::new(image),
            symbol: Cow::Borrowed(symbol),
            size,
        }
    }

    /// A variable of any module.
    pub fn in_module(module: &Module, symbol: &str, size: usize) -> Self {
        Self {
            module: module.clone(),
            symbol: Cow::Owned(symbol.to_owned()),
            size,
        }
    }

    /// The name that the driver knows it by.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// Its size in bytes, as the file gives it.
    pub const fn size(&self) -> usize {
        self.size
    }

    /// Its address on a device, which loads the module if need be.
    pub fn address(&self, device: &Device) -> Result<u64> {
        self.locate(&device.context, 0)
    }

    /// Copies its first `bytes` bytes to the host.
    ///
    /// # Safety
    ///
    /// `to` must be valid for writing that many bytes.
    pub unsafe fn read(&self, target: Target<'_>, to: *mut c_void, bytes: usize) -> Result<()> {
        let address = self.prepare(target, bytes)?;
        // SAFETY: the variable has that many bytes, and the caller vouches for `to`.
        unsafe { copy_to_host(target.context, target.handle, address, to, bytes) }
    }

    /// Overwrites its first `bytes` bytes.
    ///
    /// # Safety
    ///
    /// `from` must be valid for reading that many bytes.
    pub unsafe fn write(
        &self,
        target: Target<'_>,
        from: *const c_void,
        bytes: usize,
    ) -> Result<()> {
        let address = self.prepare(target, bytes)?;
        // SAFETY: the variable has that many bytes, and the caller vouches for `from`.
        unsafe { copy_from_host(target.context, target.handle, from, address, bytes) }
    }

    fn prepare(&self, target: Target<'_>, bytes: usize) -> Result<CUdeviceptr> {
        let address = self.locate(target.context, bytes)?;
        let waited = target.context.synchronize();
        waited.map_err(|error| error.during(format_args!("cannot reach `{}`", self.symbol)))?;
        Ok(address)
    }

    /// Goes by the driver's size, since linking may have chosen another definition than the file's.
    fn locate(&self, context: &Context, bytes: usize) -> Result<CUdeviceptr> {
        let (address, size) = context
            .modules
            .variable(context, &self.module, &self.symbol)?;
        if bytes > size {
            bail!(
                InvalidArgument,
                "`{}` has {size} bytes, so {bytes} cannot be copied",
                self.symbol
            );
        }
        Ok(address)
    }
}
