//! The root package owns `examples/` and the tests that span several crates.

#[cfg(doctest)]
#[doc = include_str!("../docs/building.md")]
mod building {}

#[cfg(doctest)]
#[doc = include_str!("../docs/guide.md")]
mod guide {}
