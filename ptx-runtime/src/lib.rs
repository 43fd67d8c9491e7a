//! Launch CUDA kernels as typed Rust functions, generated from their PTX.

#[cfg(feature = "cudarc")]
mod cudarc;
mod device;
mod driver;
#[cfg(feature = "emulator")]
pub mod emulator;
mod error;
mod features;
mod kernel;
mod launch;
mod memory;
mod module;
mod plain;
mod stream;
mod typed;
mod version;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use device::{Device, Properties};
pub use driver::Status;
pub use error::{Error, ErrorKind, Result};
pub use kernel::{KernelAttributes, LaunchBounds};
pub use launch::{Dim3, LaunchConfig, LaunchStream};
pub use memory::{
    Buffer, DeviceMemory, DeviceMemoryMut, DevicePtr, DeviceSlice, DeviceSliceMut, HostBuffer,
    View, ViewMut,
};
pub use module::{Format, Image, LoadOptions, Module};
pub use plain::{DeviceCopy, Element};
pub use stream::{Event, Graph, Stream};
pub use typed::derives::{DeviceCopy, KernelLaunch};
pub use typed::{Global, Kernel, Null, Opaque, Signature, args, layout};
pub use version::Version;

/// What generated code and this project's tests need. It is not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::driver::SYMBOLS;
    pub use crate::kernel::RawKernel;
    pub use crate::launch::{Launch, Target};
    pub use crate::module::RawGlobal;
    pub use crate::typed::private::*;
}

use sealed::Sealed;

mod sealed {
    /// Keeps other crates from implementing a trait that our soundness rests on.
    pub trait Sealed {}
}

/// Ignores poisoning: no user code runs under our locks, and a drop must not panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The text that the driver has written into a zeroed buffer.
fn text_before_nul(buffer: &[u8]) -> String {
    let end = buffer
        .iter()
        .position(|&byte| byte == 0)
        .unwrap_or(buffer.len());
    String::from_utf8_lossy(&buffer[..end]).into_owned()
}
