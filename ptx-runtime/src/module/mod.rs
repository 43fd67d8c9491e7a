//! Modules: the units in which a device loads kernels and variables.

mod diagnosis;
mod global;
mod image;
mod jit;
mod loaded;
#[cfg(feature = "reader")]
mod owned;

use std::ffi::c_void;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub use global::RawGlobal;
pub use image::{Format, Image};
pub use jit::LoadOptions;
pub(crate) use loaded::LoadedModules;

use crate::error::bail;
use crate::features::ReaderFeature;
use crate::{Device, Result};

/// A PTX file, cubin or fatbin. Each device loads it when it first needs one of its kernels or
/// variables. A clone is the same module.
#[derive(Clone)]
pub struct Module(Source);

#[derive(Clone)]
enum Source {
    Embedded(&'static Image<'static>),
    #[cfg(feature = "reader")]
    Owned(Arc<owned::OwnedImage>),
}

impl Module {
    #[doc(hidden)]
    pub const fn new(image: &'static Image<'static>) -> Self {
        Self(Source::Embedded(image))
    }

    /// Checks and copies a module that the program has in memory. `name` stands for it in errors.
    ///
    /// Needs the `reader` feature, and for a cubin or fatbin the `binary` feature. Devices unload
    /// the module when it and all its kernels have been dropped.
    pub fn from_bytes(name: &str, bytes: impl AsRef<[u8]>) -> Result<Self>
    where
        for<'a> &'a (): ReaderFeature,
    {
        <&()>::read(name, bytes.as_ref())
    }

    /// As [`from_bytes`](Self::from_bytes), for a file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self>
    where
        for<'a> &'a (): ReaderFeature,
    {
        let name = path.as_ref().display().to_string();
        match <&()>::file_bytes(path.as_ref()) {
            Ok(bytes) => Self::from_bytes(&name, bytes),
            Err(error) => bail!(Module, "cannot read {name}: {error}"),
        }
    }

    /// Its bytes, format, ISA version and target.
    pub fn image(&self) -> Image<'_> {
        match &self.0 {
            Source::Embedded(image) => **image,
            #[cfg(feature = "reader")]
            Source::Owned(owned) => owned.image(),
        }
    }

    /// Loads it now, so that the time and any error do not fall on its first launch. Loading it
    /// again does nothing, and a load that failed can be retried.
    pub fn load(&self, device: &Device) -> Result<()> {
        self.as_raw(device).map(drop)
    }

    /// Loads it with compiler options, or linked with other modules. Its kernels and variables
    /// then come from the result. It is an error if the device has loaded it already.
    pub fn load_with(&self, device: &Device, options: &LoadOptions) -> Result<()> {
        device
            .context
            .modules
            .load_with(&device.context, self, options)
    }

    /// Loads it if need be, and gives its `CUmodule`, valid while it and the device are alive.
    pub fn as_raw(&self, device: &Device) -> Result<*mut c_void> {
        Ok(device.context.modules.handle(&device.context, self)?.0 as *mut c_void)
    }

    /// Its bytes, unless they are static.
    fn storage(&self) -> Option<Arc<Vec<u8>>> {
        match &self.0 {
            Source::Embedded(_) => None,
            #[cfg(feature = "reader")]
            Source::Owned(owned) => Some(Arc::clone(&owned.storage)),
        }
    }

    pub(crate) fn key(&self) -> usize {
        self.image().key()
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.image().fmt(f)
    }
}
