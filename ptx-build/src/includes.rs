//! Follows `#include` lines through the user's own headers, since NVRTC does not list them.
//!
//! Conditions are not evaluated and macros are not expanded. So the list may have headers that
//! the compiler skips, and lacks those that a macro names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::source::Source;

/// A header of the user's, and how one `#include` line spells it.
pub(crate) struct Include {
    pub(crate) spelling: String,
    pub(crate) header: Source,
}

/// What `source` includes, directly or not, from beside a file or from `folders`. A header is
/// listed once for each spelling.
pub(crate) fn scan(source: &Source, folders: &[PathBuf]) -> Vec<Include> {
    let mut pending = direct_includes(source, folders);
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    while let Some((spelling, path)) = pending.pop() {
        // The compiler reports an unreadable header, if it comes to need it.
        if let Ok(canonical) = path.canonicalize()
            && seen.insert((spelling.clone(), canonical))
            && let Ok(header) = Source::read(&path)
        {
            pending.extend(direct_includes(&header, folders));
            found.push(Include { spelling, header });
        }
    }
    found
}

fn direct_includes(file: &Source, folders: &[PathBuf]) -> Vec<(String, PathBuf)> {
    let resolve = |line: &str| {
        let operand = line
            .trim_start()
            .strip_prefix('#')?
            .trim_start()
            .strip_prefix("include")?;
        let (spelling, beside): (_, Option<&Path>) =
            match operand.trim_start().split_at_checked(1)? {
                ("\"", rest) => (rest.split_once('"')?.0, Some(file.folder())),
                ("<", rest) => (rest.split_once('>')?.0, None),
                _ => return None,
            };
        let folders = beside
            .into_iter()
            .chain(folders.iter().map(PathBuf::as_path));
        let path = folders
            .map(|folder| folder.join(spelling))
            .find(|path| path.is_file())?;
        Some((spelling.to_owned(), path))
    };
    String::from_utf8_lossy(file.text())
        .lines()
        .filter_map(resolve)
        .collect()
}
