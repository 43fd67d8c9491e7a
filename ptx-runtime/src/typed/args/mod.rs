//! What the parameters of a generated launcher take.
//!
//! A call is refused only on evidence, so each trait here admits all that one degree of knowledge
//! allows. They appear in generated signatures and in errors, and serve as bounds in your own
//! generic code. They cannot be implemented outside this crate.
//!
//! | What is known | The launcher takes |
//! |---|---|
//! | A float, or a scalar of known C type | That type; at 64 bits [`Like`] |
//! | A float or an integer, from data flow | [`UsedAs`], [`UsedAsInt`] |
//! | An integer of unknown sign | [`Int`] |
//! | Untyped bits | [`Bits`] |
//! | 64 bits that may be a pointer | [`IntOrMemory`], [`BitsOrMemory`] |
//! | A struct, or only a size | [`Value`], [`ValueOrMemory`] |
//! | A pointer to a named type | `&` [`Reads`], `&mut` [`Writes`] |
//! | A pointer to a float, from data flow | `&` [`ReadsAs`], `&mut` [`WritesAs`] |
//! | Any other pointer | `&` [`ReadsAny`], `&mut` [`WritesAny`] |

pub(super) mod memory;
mod optional;
mod scalars;
mod values;

pub use memory::{Reads, ReadsAny, ReadsAs, Writes, WritesAny, WritesAs};
pub use scalars::{Bits, BitsOrMemory, Int, IntOrMemory, Like, UsedAs, UsedAsInt};
pub use values::{Value, ValueOrMemory};
