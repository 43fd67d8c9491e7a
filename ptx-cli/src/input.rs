//! Reads the file that a command is given.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use ptx_reader::{Interface, MAX_FILE_SIZE};

const TOO_LARGE: &str = "it is larger than the limit of 1 GiB";

/// The bytes of a file within the reader's limit.
pub(crate) fn bytes(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let (file, limit) = (File::open(path)?, MAX_FILE_SIZE as u64);
        let size = file.metadata()?.len();
        ensure!(size <= limit, TOO_LARGE);
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(limit + 1).read_to_end(&mut bytes)?;
        // A pipe shows its size only now.
        ensure!(bytes.len() <= MAX_FILE_SIZE, TOO_LARGE);
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The interface of the module that was read from `path`.
pub(crate) fn interface(path: &Path, bytes: &[u8]) -> Result<Interface> {
    ptx_reader::read(bytes).map_err(|error| anyhow!(error.in_file(path)))
}
