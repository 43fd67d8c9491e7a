//! GPU architectures, by name.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// An architecture such as `sm_90a`. NVRTC decides which ones exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Arch {
    pub(crate) number: u32,
    pub(crate) suffix: Option<char>,
}

impl Arch {
    /// The oldest that both CUDA 12 and 13 compile for.
    pub(crate) const DEFAULT: Self = Self {
        number: 75,
        suffix: None,
    };
}

impl FromStr for Arch {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let parse = || {
            let rest = name
                .strip_prefix("sm_")
                .or_else(|| name.strip_prefix("compute_"))?;
            let suffix = rest
                .chars()
                .next_back()
                .filter(|last| matches!(last, 'a' | 'f'));
            let number = rest.strip_suffix(['a', 'f']).unwrap_or(rest).parse().ok()?;
            Some(Self { number, suffix })
        };
        parse().ok_or_else(|| {
            Error::Invalid(format!(
                "{name:?} is not an architecture such as sm_80 or sm_90a"
            ))
        })
    }
}

/// The name without its `sm_` or `compute_`.
impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.number)?;
        self.suffix.map_or(Ok(()), |suffix| write!(f, "{suffix}"))
    }
}
