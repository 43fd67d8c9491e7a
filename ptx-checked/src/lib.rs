//! Rewrites PTX so that a kernel keeps within the memory that it is given.
//!
//! This is the machinery of `#[checked]` in `ptx_runtime::embed_ptx!`, and of `ptx checked`.
//!
//! `rewrite` puts a check before each access, and gives each kernel one more parameter: a table of
//! the memory that its launch lends. The kernel's [`Plan`] fills that table. A bad access does not
//! happen, and is written to a record, from which the host takes a [`Violation`].
//!
//! | Module | Job |
//! |---|---|
//! | `layout` | The table and the record, as both sides read them |
//! | `plan` | Filling the table for a launch |
//! | `registers` | Limiting a kernel's registers, once its device is known |
//! | `site`, `violation` | Reading the record, and putting it into words |
//! | `rewrite` | The rewriter, behind the feature of that name |
//! | `source` | Finding the PTX to rewrite in a file |

#![forbid(unsafe_code)]

mod layout;
mod plan;
mod registers;
#[cfg(feature = "rewrite")]
mod rewrite;
mod site;
#[cfg(feature = "rewrite")]
mod source;
mod violation;

pub use layout::{MAX_TABLE_WORDS, RECORD_WORDS};
pub use plan::{Extent, Plan};
pub use registers::limit_registers;
#[cfg(feature = "rewrite")]
pub use rewrite::{Kernel, Refusal, Rewritten, rewrite};
#[cfg(feature = "rewrite")]
pub use source::ptx_of;
pub use violation::Violation;
