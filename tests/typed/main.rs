//! What `embed_ptx!` and the derives generate, compiled under strict lints and run on the emulator.

#![deny(warnings, missing_docs, clippy::pedantic)]

mod producers;
