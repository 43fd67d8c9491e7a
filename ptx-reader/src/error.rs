//! Why a module was refused, and where.

use std::fmt;
use std::path::Path;

/// A module that cannot be read. Its `Display` gives the cause; [`Error::in_file`] adds the place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    cause: String,
    location: Option<Box<Location>>,
}

/// A place in PTX text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The line, from 1.
    pub line: u32,
    /// The column in bytes, from 1.
    pub column: u32,
    /// The line's text in printable ASCII; of a long line, the part around the column.
    pub excerpt: String,
    caret: usize,
}

impl Error {
    /// A fault of the file as a whole.
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            location: None,
        }
    }

    /// A fault at byte `offset` of PTX text.
    pub(crate) fn at(source: &[u8], offset: usize, cause: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            location: Some(Box::new(Location::of(source, offset))),
        }
    }

    /// A fault at byte `offset` of a cubin or fatbin.
    #[cfg(feature = "binary")]
    pub(crate) fn binary(offset: usize, cause: impl fmt::Display) -> Self {
        Self::new(format!("{cause} (at byte {offset})"))
    }

    /// Where the fault is, if the module is PTX text.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_deref()
    }

    /// The error as a compiler prints one: `FILE:LINE:COLUMN: cause`, then the line itself.
    pub fn in_file(&self, path: impl AsRef<Path>) -> String {
        let (path, cause) = (path.as_ref().display(), &self.cause);
        let Some(Location {
            line,
            column,
            excerpt,
            caret,
        }) = self.location()
        else {
            return format!("{path}: {cause}");
        };
        let headline = format!("{path}:{line}:{column}: {cause}");
        if excerpt.is_empty() {
            return headline;
        }
        format!("{headline}\n    {excerpt}\n    {:caret$}^", "")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}

impl Location {
    /// How much of a line is shown on either side of the fault.
    const CONTEXT: usize = 60;

    fn of(source: &[u8], offset: usize) -> Self {
        let (before, after) = source.split_at(offset);
        let is_newline = |byte: &u8| *byte == b'\n';
        let head = before.rsplit(is_newline).next().unwrap_or_default();
        let tail = after.split(is_newline).next().unwrap_or_default();
        let shown_head = head[head.len().saturating_sub(Self::CONTEXT)..].trim_ascii_start();
        let shown_tail = tail[..tail.len().min(Self::CONTEXT)].trim_ascii_end();
        Self {
            line: before.split(is_newline).count() as u32,
            column: head.len() as u32 + 1,
            excerpt: shown_head.iter().chain(shown_tail).map(printable).collect(),
            caret: shown_head.len(),
        }
    }
}

fn printable(byte: &u8) -> char {
    match byte {
        _ if byte.is_ascii_graphic() => char::from(*byte),
        _ if byte.is_ascii_whitespace() => ' ',
        _ => '?',
    }
}
