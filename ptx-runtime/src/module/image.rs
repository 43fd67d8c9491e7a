//! The bytes of a module, with what error messages need to know about them.

use std::fmt;

use crate::version::Version;

/// How a module is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// PTX text, which the driver compiles.
    Ptx,
    /// Machine code for one architecture.
    Cubin,
    /// A bundle of PTX and cubins, from which the driver picks.
    Fatbin,
}

/// A module's bytes, checked and in the form that the driver takes: PTX ends in a NUL, and
/// binary formats are aligned.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    name: &'a str,
    bytes: &'a [u8],
    format: Format,
    version: Option<Version>,
    pub(super) first_cuda: Option<Version>,
    target: &'a str,
    #[cfg(feature = "checked")]
    pub(super) original: Option<Original>,
}

/// What `#[checked]` has rewritten. It is loaded only to count its kernels' registers.
#[cfg(feature = "checked")]
#[derive(Clone, Copy)]
pub(super) struct Original {
    pub(super) image: &'static Image<'static>,
    /// Each checked kernel's symbol, and where its limit goes in the rewritten text.
    pub(super) kernels: &'static [(&'static str, usize)],
}

impl<'a> Image<'a> {
    /// `first_cuda` is the oldest driver that reads PTX of this `version`.
    ///
    /// # Safety
    ///
    /// `bytes` must have passed `ptx-reader`, and be NUL-terminated PTX or a binary aligned to 8.
    /// Their address identifies the module, so they must be a `static` or allocation of their own.
    #[doc(hidden)]
    pub const unsafe fn new(
        name: &'a str,
        bytes: &'a [u8],
        format: Format,
        version: Option<Version>,
        first_cuda: Option<Version>,
        target: &'a str,
    ) -> Self {
        Self {
            name,
            bytes,
            format,
            version,
            first_cuda,
            target,
            #[cfg(feature = "checked")]
            original: None,
        }
    }

    /// Marks it as what `ptx-checked` has made of `image`.
    ///
    /// # Safety
    ///
    /// `kernels` must have the symbols and offsets that the rewriter gave for these bytes.
    #[cfg(feature = "checked")]
    #[doc(hidden)]
    pub const unsafe fn checked(
        mut self,
        image: &'static Image<'static>,
        kernels: &'static [(&'static str, usize)],
    ) -> Self {
        self.original = Some(Original { image, kernels });
        self
    }

    pub(crate) fn is_checked(&self) -> bool {
        #[cfg(feature = "checked")]
        return self.original.is_some();
        #[cfg(not(feature = "checked"))]
        false
    }

    /// The file that it came from.
    pub const fn name(&self) -> &'a str {
        self.name
    }

    /// The bytes, including the NUL that ends PTX.
    pub const fn as_bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Whether it is PTX, a cubin or a fatbin.
    pub const fn format(&self) -> Format {
        self.format
    }

    /// The PTX ISA version, if it holds PTX.
    pub const fn version(&self) -> Option<Version> {
        self.version
    }

    /// The architecture that it has code for, such as `sm_80`. A fatbin's are separated by commas.
    pub const fn target(&self) -> &'a str {
        self.target
    }

    /// Identifies the module among all that are alive or loaded: the address of its bytes.
    pub(super) fn key(&self) -> usize {
        self.bytes.as_ptr().addr()
    }
}

impl fmt::Debug for Image<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, target, .. } = self;
        match (self.format, self.version) {
            (Format::Ptx, Some(version)) => write!(f, "{name} (PTX ISA {version} for {target})"),
            (Format::Ptx, None) => write!(f, "{name} (PTX for {target})"),
            (Format::Cubin, _) => write!(f, "{name} (a cubin for {target})"),
            (Format::Fatbin, Some(version)) => {
                write!(f, "{name} (a fatbin with PTX ISA {version} for {target})")
            }
            (Format::Fatbin, None) => write!(f, "{name} (a fatbin for {target})"),
        }
    }
}
