//! Reads the file that a command is given.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use ptx_reader::Interface;

/// The bytes of a file within the reader's limit.
pub(crate) fn bytes(path: &Path) -> Result<Vec<u8>> {
    ptx_reader::file_bytes(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The interface of the module that was read from `path`.
pub(crate) fn interface(path: &Path, bytes: &[u8]) -> Result<Interface> {
    ptx_reader::read(bytes).map_err(|error| anyhow!(error.in_file(path)))
}
