//! The procedural macros of ptx-runtime.
