//! Whether a Rust type fits a parameter: the rule for declarations, and for lookups at run time.

use crate::{Evidence, Param, ParamType, Pointer, Scalar, Storage};

/// What a programmer says that a parameter is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// A number or a truth value.
    Scalar(Scalar),
    /// Any other value of this many bytes.
    Bytes(usize),
    /// A pointer to device memory.
    Pointer {
        /// Whether it is `*mut`.
        mutable: bool,
        /// What it points to, if that is a scalar.
        element: Option<Scalar>,
    },
}

/// Why a [`Claim`] does not fit a parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misfit {
    /// The cause, as a clause about the parameter: "it has 4 bytes, not 8".
    pub cause: String,
    /// Whether the module only suggests otherwise, so that a declaration prevails.
    pub overrulable: bool,
}

impl Param {
    /// Checks `claim` against everything that is known about this parameter.
    pub fn fits(&self, claim: Claim) -> Result<(), Misfit> {
        let size = match claim {
            Claim::Scalar(scalar) => scalar.size() as usize,
            Claim::Bytes(size) => size,
            Claim::Pointer { .. } => 8,
        };
        if let ParamType::Unpassable(name) = &self.ty {
            return refuse(format!("it is a `{name}`, which no launch can pass"));
        }
        if size != self.size as usize {
            let unit = if self.size == 1 { "byte" } else { "bytes" };
            return refuse(format!("it has {} {unit}, not {size}", self.size));
        }
        self.storage.fits(claim)?;
        match (&self.ty, claim) {
            (ParamType::Pointer(pointer), _) => pointer.fits(claim),
            (&ParamType::Scalar(found, evidence), Claim::Scalar(claimed)) if found != claimed => {
                Err(Misfit {
                    cause: format!("{evidence} shows it to be `{found}`"),
                    overrulable: evidence == Evidence::DataFlow || found.is_like(claimed),
                })
            }
            (&ParamType::Scalar(found, evidence), Claim::Pointer { .. }) => {
                contradict(evidence, &format!("it to be `{found}`, not a pointer"))
            }
            (ParamType::Integer, Claim::Pointer { .. }) => {
                contradict(Evidence::DataFlow, "it to be an integer, not a pointer")
            }
            (ParamType::Integer, Claim::Scalar(claimed)) if claimed.is_float() => {
                contradict(Evidence::DataFlow, "it to be an integer, not a float")
            }
            _ => Ok(()),
        }
    }
}

impl Storage {
    /// Checks that `claim` is a float where the module declares one, and only there.
    pub fn fits(self, claim: Claim) -> Result<(), Misfit> {
        let float = match claim {
            Claim::Scalar(scalar) => scalar.is_float(),
            Claim::Pointer { .. } => false,
            Claim::Bytes(_) => return Ok(()),
        };
        match self {
            Self::Float if !float => refuse("it is a float".to_owned()),
            Self::Integer if float => refuse("it is not a float".to_owned()),
            _ => Ok(()),
        }
    }
}

impl Pointer {
    fn fits(&self, claim: Claim) -> Result<(), Misfit> {
        let Claim::Pointer { mutable, element } = claim else {
            return contradict(self.evidence, "it to be a pointer");
        };
        if !mutable && self.written == Some(true) {
            return refuse("the kernel stores through it, so it must be `*mut`".to_owned());
        }
        let (Some((found, evidence)), Some(claimed)) = (self.element, element) else {
            return Ok(());
        };
        let also_fits = match (evidence, found, claimed) {
            (_, Scalar::Bool, Scalar::U8) => true,
            (Evidence::DataFlow, _, Scalar::U8 | Scalar::I8) => true,
            (Evidence::DataFlow, Scalar::F16 | Scalar::Bf16, Scalar::U16) => true,
            _ => found == claimed,
        };
        if also_fits {
            return Ok(());
        }
        Err(Misfit {
            cause: format!("{evidence} shows that it points to `{found}`"),
            overrulable: evidence == Evidence::DataFlow || found.is_like(claimed),
        })
    }
}

impl Scalar {
    /// Whether the two are integers that differ at most in sign.
    fn is_like(self, other: Self) -> bool {
        self.size() == other.size() && !self.is_float() && !other.is_float()
    }
}

fn refuse(cause: String) -> Result<(), Misfit> {
    Err(Misfit {
        cause,
        overrulable: false,
    })
}

fn contradict(evidence: Evidence, fact: &str) -> Result<(), Misfit> {
    Err(Misfit {
        cause: format!("{evidence} shows {fact}"),
        overrulable: evidence == Evidence::DataFlow,
    })
}
