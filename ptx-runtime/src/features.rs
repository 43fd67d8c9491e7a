//! Makes the use of a disabled Cargo feature a compile error that names the feature.
//!
//! A function that needs a feature exists without it too, and has the bound
//! `for<'a> &'a (): SomeFeature`. The lifetime defers the check from its definition to its calls.

/// Holds when the `emulator` feature is on.
#[diagnostic::on_unimplemented(
    message = "this needs the `emulator` feature of ptx-runtime",
    label = "add `features = [\"emulator\"]` to ptx-runtime in Cargo.toml"
)]
pub trait EmulatorFeature {
    fn open() -> crate::Result<crate::Device>;
}

#[cfg(feature = "emulator")]
impl EmulatorFeature for &() {
    fn open() -> crate::Result<crate::Device> {
        crate::Device::emulated_with(Default::default())
    }
}

/// Holds when the `reader` feature is on.
#[diagnostic::on_unimplemented(
    message = "reading a module at run time needs the `reader` feature of ptx-runtime",
    label = "add `features = [\"reader\"]` to ptx-runtime in Cargo.toml"
)]
pub trait ReaderFeature {
    fn read(name: &str, bytes: &[u8]) -> crate::Result<crate::Module>;
    fn file_bytes(path: &std::path::Path) -> std::io::Result<Vec<u8>>;
}
