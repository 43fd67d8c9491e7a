//! Modules, which a device loads as a unit, and their kernels and variables without types.

mod bounds;
mod cache;
#[cfg(feature = "checked")]
mod checks;
mod diagnosis;
mod function;
mod handle;
mod image;
mod jit;
mod kernel;
mod loaded;
#[cfg(feature = "reader")]
mod owned;
#[cfg(feature = "reader")]
mod reading;

pub use bounds::LaunchBounds;
#[cfg(feature = "checked")]
pub(crate) use checks::Checks;
pub(crate) use function::Function;
pub use function::KernelAttributes;
pub use handle::Module;
pub use image::{Format, Image};
pub use jit::LoadOptions;
pub use kernel::RawKernel;
