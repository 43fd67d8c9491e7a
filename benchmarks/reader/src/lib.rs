//! The inputs of the reader's benchmarks.

use std::{env, fs, io};

/// The PTX files of one folder.
pub struct Library {
    pub name: String,
    pub files: Vec<String>,
}

/// The folders that the command line names.
pub fn libraries() -> io::Result<Vec<Library>> {
    let library = |name: String| {
        let files = fs::read_dir(&name)?.map(|entry| fs::read_to_string(entry?.path()));
        let files = files.collect::<io::Result<_>>()?;
        Ok(Library { name, files })
    };
    env::args().skip(1).map(library).collect()
}
