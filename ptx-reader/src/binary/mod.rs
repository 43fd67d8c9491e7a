//! Cubins and fatbins.
//!
//! The driver takes an image without its length and trusts the sizes and offsets inside. So these
//! readers check all that they can, including parts that the interface does not need.
//!
//! NVIDIA documents neither format. The constants here are what its tools write, and the tests
//! compare the results with `cuobjdump` and `ptxas`.

mod attributes;
mod cubin;
mod elf;
mod fatbin;
mod merge;
mod params;
mod usage;

use std::borrow::Cow;

pub(crate) use cubin::read_cubin;
pub(crate) use fatbin::read_fatbin;
pub use usage::Usage;

use crate::{Error, Format, Target, syntax};

/// Code for one architecture: a cubin or PTX text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image<'a> {
    /// The architecture, and whether this is a cubin or PTX.
    pub target: Target,
    /// The code, decompressed. PTX from a fatbin comes without its final NUL.
    pub bytes: Cow<'a, [u8]>,
}

/// The cubins and PTX inside a fatbin, in its order. A cubin or PTX file is its own only image.
///
/// ```no_run
/// let fatbin = std::fs::read("kernels.fatbin")?;
/// for image in ptx_reader::images(&fatbin)? {
///     println!("{}: {} bytes", image.target, image.bytes.len());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If the module is damaged, or expands to more than 1 GiB. Only [`read`](crate::read) checks
/// all that a driver relies on.
pub fn images(module: &[u8]) -> Result<Vec<Image<'_>>, Error> {
    let target = match Format::of(module) {
        Format::Ptx => syntax::parse(module)?.target,
        Format::Cubin => cubin::target(&elf::Elf::parse(module)?)?,
        Format::Fatbin => {
            let entries = fatbin::entries(module)?;
            return entries.iter().map(fatbin::Entry::unpack).collect();
        }
    };
    let bytes = Cow::Borrowed(module);
    Ok(vec![Image { target, bytes }])
}

/// The `size` bytes at `offset`, if they lie within `bytes`.
fn slice(bytes: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    bytes
        .get(usize::try_from(offset).ok()?..)?
        .get(..usize::try_from(size).ok()?)
}

/// The little-endian number in up to eight bytes.
fn number(bytes: &[u8]) -> u64 {
    let from_highest = bytes.iter().rev();
    from_highest.fold(0, |number, &byte| number << 8 | u64::from(byte))
}
