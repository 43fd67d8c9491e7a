//! NVRTC takes a header's byte order mark for code, so it gets such headers from memory, without.

use std::ffi::CString;
use std::path::{self, PathBuf};

use crate::includes::Include;
use crate::text::{c_string, one_line, path_text};
use crate::{Error, Result};

#[derive(Default)]
pub(crate) struct UnmarkedHeaders {
    /// Spellings and contents.
    pub(crate) headers: Vec<(CString, CString)>,
    /// Where they came from, since a header in memory does not see what lies beside it.
    pub(crate) folders: Vec<PathBuf>,
}

impl UnmarkedHeaders {
    pub(crate) fn among(includes: &[Include]) -> Result<Self> {
        let mut unmarked = Self::default();
        for Include { spelling, header } in includes {
            if !header.has_byte_order_mark() {
                continue;
            }
            header.check()?;
            if includes
                .iter()
                .filter(|other| other.spelling == *spelling)
                .count()
                > 1
            {
                return Err(Error::Invalid(format!(
                    "{} starts with a byte order mark, and another header is also included as \
                     \"{spelling}\"; save it without the mark",
                    header.path.display()
                )));
            }
            let path = path::absolute(&header.path).map_err(Error::io(&header.path))?;
            let path = path_text(&path)?.replace('\\', r"\\").replace('"', "\\\"");
            let text = [format!("#line 1 \"{path}\"\n").as_bytes(), header.text()].concat();
            unmarked
                .headers
                .push((one_line(spelling)?, c_string(&text)?));
            unmarked.folders.push(header.folder().to_owned());
        }
        Ok(unmarked)
    }
}
