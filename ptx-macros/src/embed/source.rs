//! Finds and reads the embedded file.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use ptx_reader::{Contents, Format, Version};

/// Where the macro was called from, as far as the compiler says.
pub(crate) struct Caller {
    /// The Rust file with the call. rust-analyzer usually does not give it.
    pub file: Option<PathBuf>,
    pub package: Option<PathBuf>,
}

/// A file that has been read.
pub(super) struct Source {
    /// Absolute, for `include_bytes!`.
    pub path: String,
    /// Without its folders, for docs and errors.
    pub name: String,
    pub bytes: Vec<u8>,
    pub contents: Contents,
    /// Present for `#[checked]`. `bytes` and `contents` then describe the PTX before rewriting.
    pub checked: Option<Checked>,
}

/// The module with its checks, which is launched in place of the file.
pub(super) struct Checked {
    pub ptx: String,
    pub version: Version,
    pub target: String,
    /// The list of accesses, from which reports take their lines.
    pub sites: String,
    /// By symbol: the plan of a kernel's table, or why it has no checks.
    pub kernels: HashMap<String, Result<Vec<u64>, Refusal>>,
    /// Where in `ptx` each kernel's limit of registers goes, by symbol.
    pub register_limits: Vec<(String, usize)>,
}

/// The instruction that keeps a kernel from being checked.
pub(super) struct Refusal {
    pub instruction: String,
    pub line: usize,
    /// The rest of a sentence about it. It quotes nothing from the file.
    pub reason: String,
}

impl Source {
    /// Reads `path`, or says why not.
    pub(super) fn read(path: &str, caller: &Caller) -> Result<Self, String> {
        let found = caller.locate(path)?;
        let shown = caller.shorten(&found);
        let bytes = ptx_reader::file_bytes(&found)
            .map_err(|error| format!("cannot read {}: {error}", shown.display()))?;
        if !cfg!(feature = "binary") && matches!(Format::of(&bytes), Format::Cubin | Format::Fatbin)
        {
            return Err(format!(
                "{} is a cubin or fatbin, which needs the `binary` feature of ptx-runtime",
                shown.display()
            ));
        }
        let contents = Contents::read(&bytes).map_err(|error| error.in_file(shown).to_string())?;
        let Some(path) = found.to_str() else {
            return Err(format!("the path {} is not UTF-8", found.display()));
        };
        let name = found.file_name().unwrap_or_default();
        Ok(Self {
            path: path.to_owned(),
            name: name.to_string_lossy().into_owned(),
            bytes,
            contents,
            checked: None,
        })
    }
}

impl Caller {
    /// Looks beside the calling file, then in the package's root.
    fn locate(&self, path: &str) -> Result<PathBuf, String> {
        let file = match &self.file {
            _ if Path::new(path).is_absolute() => None,
            Some(file) => Some(file.clone()),
            None => (self.package.as_deref()).and_then(|package| find_caller(package, path)),
        };
        let folders = [
            file.as_deref().and_then(Path::parent),
            self.package.as_deref(),
        ];
        let mut places: Vec<_> = (folders.into_iter().flatten())
            .map(|folder| folder.join(path))
            .collect();
        if places.is_empty() {
            places.push(path.into());
        }
        for place in &mut places {
            *place = std::path::absolute(&*place).map_err(|error| format!("{path:?}: {error}"))?;
        }
        places.dedup();
        if let Some(found) = places.iter().find(|place| place.is_file()) {
            return Ok(found.clone());
        }
        let mut message = format!("cannot find the file {path:?}; looked for");
        for place in &places {
            message += &format!("\n  {}", place.display());
        }
        Err(message)
    }

    pub(super) fn shorten<'a>(&self, path: &'a Path) -> &'a Path {
        let relative = (self.package.as_ref()).and_then(|package| path.strip_prefix(package).ok());
        relative.unwrap_or(path)
    }
}

/// Guesses the calling file when the compiler does not give it: the first Rust file in the package
/// that mentions `path`, and from whose folder `path` exists.
fn find_caller(folder: &Path, path: &str) -> Option<PathBuf> {
    let entries = fs::read_dir(folder).ok()?.flatten();
    let has_file = folder.join(path).is_file();
    let file_name = Path::new(path).file_name()?.to_str()?;
    let callers = entries.filter_map(|entry| {
        let candidate = entry.path();
        if entry.file_type().ok()?.is_dir() {
            let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            let foreign = ["CACHEDIR.TAG", "Cargo.toml"].map(|mark| candidate.join(mark).exists());
            (!hidden && foreign == [false; 2]).then(|| find_caller(&candidate, path))?
        } else {
            let is_rust = has_file && candidate.extension()? == "rs";
            let calls = is_rust && fs::read_to_string(&candidate).ok()?.contains(file_name);
            calls.then_some(candidate)
        }
    });
    callers.min()
}
