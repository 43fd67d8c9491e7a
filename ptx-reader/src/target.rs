//! ISA versions and GPU architectures.

use std::fmt;

/// A PTX ISA or CUDA version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The number before the dot.
    pub major: u32,
    /// The number after the dot.
    pub minor: u32,
}

impl Version {
    /// The newest PTX ISA whose limits this crate knows. Newer files are read without them.
    pub const NEWEST_KNOWN: Self = Self::new(9, 4);

    /// The version `major.minor`.
    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }

    /// The first CUDA version whose driver accepts PTX of this ISA version, from CUDA 11.0 on.
    pub fn first_cuda(self) -> Option<Self> {
        match (self.major, self.minor) {
            (..7, _) => Some(Self::new(11, 0)),
            (7, minor @ ..=8) => Some(Self::new(11, minor)),
            (8, minor @ ..=5) => Some(Self::new(12, minor)),
            // CUDA 12.6 brought no new ISA.
            (8, minor @ 6..=8) => Some(Self::new(12, minor + 1)),
            (9, minor) if self <= Self::NEWEST_KNOWN => Some(Self::new(13, minor)),
            _ => None,
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// An architecture that a module has code for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// Its name, such as `sm_80` or `sm_90a`.
    pub name: String,
    /// Whether the code is a cubin's. Otherwise it is PTX.
    pub machine_code: bool,
}

impl Target {
    /// The number in its name: 90 for `sm_90a`.
    pub fn number(&self) -> Option<u32> {
        let (_, suffix) = self.name.split_once('_')?;
        suffix.trim_end_matches(char::is_alphabetic).parse().ok()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
