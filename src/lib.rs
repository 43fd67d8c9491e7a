//! The root package owns `examples/` and the tests that span several crates.
