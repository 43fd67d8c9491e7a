//! Takes one source through NVRTC, once for each architecture.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::path::Path;
use std::{panic, thread};

use tempfile::TempDir;

use crate::arch::Arch;
use crate::compiled::Unit;
use crate::error::HOW_TO_INSTALL;
use crate::headers::{self, PRELUDE};
use crate::nvrtc::{Code, Nvrtc, Request};
use crate::source::Source;
use crate::text::{c_string, one_line, path_text};
use crate::unmarked::UnmarkedHeaders;
use crate::{Compiled, Compiler, Error, Result, fatbin, includes, log};

/// NVRTC recurses on the caller's stack, as deeply as the source nests. Untouched pages are free.
const STACK_SIZE: usize = 512 << 20;

/// Options that are always passed, each with its value. NVRTC 12.0 refuses to get one twice, so
/// each has its short spelling too, to recognise the user's own.
const DEFAULTS: [(&str, &str, &str); 2] = [
    // As in nvcc.
    ("--device-int128", "-device-int128", ""),
    // That limit belongs to the whole process, and does not apply to our thread.
    ("--modify-stack-limit", "-modify-stack-limit", "=false"),
];

pub(crate) fn compile(compiler: &Compiler, source: &Source) -> Result<Compiled> {
    thread::scope(|scope| {
        let thread = thread::Builder::new()
            .name("nvrtc".into())
            .stack_size(STACK_SIZE);
        let thread = thread.spawn_scoped(scope, || Job::new(compiler, source)?.run());
        let thread = thread.map_err(Error::io(&source.path))?;
        thread
            .join()
            .unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}

/// A checked request, in the form that NVRTC takes.
struct Job<'a> {
    compiler: &'a Compiler,
    source: &'a Source,
    nvrtc: &'static Nvrtc,
    /// Each architecture, and whether it gets a cubin.
    targets: BTreeMap<Arch, bool>,
    name: CString,
    text: CString,
    headers: Vec<(CString, CString)>,
    _standard_headers: TempDir,
    instantiations: Vec<CString>,
    options: Vec<CString>,
}

impl<'a> Job<'a> {
    fn new(compiler: &'a Compiler, source: &'a Source) -> Result<Self> {
        source.check()?;
        let targets = targets(compiler)?;
        let unmarked = UnmarkedHeaders::among(&includes::scan(source, &compiler.include_folders))?;
        let mut options = options(compiler)?;
        let instantiations = compiler.instantiations.iter().map(|name| one_line(name));
        let instantiations = instantiations.collect::<Result<_>>()?;

        // Last, so that a mistake in the request is reported even where there is no toolkit.
        let nvrtc = Nvrtc::get()?;
        let standard_headers = headers::write()?;
        // Before the toolkit's folder, which on Debian holds the host's standard headers too.
        options.push(include_option(standard_headers.path())?);
        for folder in unmarked
            .folders
            .iter()
            .chain(&nvrtc.installation.include_folders)
        {
            options.push(include_option(folder)?);
        }
        Ok(Self {
            compiler,
            source,
            nvrtc,
            targets,
            name: one_line(path_text(&source.path)?)?,
            text: c_string(source.text())?,
            headers: unmarked.headers,
            _standard_headers: standard_headers,
            instantiations,
            options,
        })
    }

    fn run(&self) -> Result<Compiled> {
        let mut units = Vec::new();
        let mut logs = Vec::new();
        let mut symbols = Vec::new();
        for (&arch, &with_cubin) in &self.targets {
            let code = self.compile_for(arch, with_cubin)?;
            let log = log::tidy(&code.log);
            if !log.is_empty() && !logs.contains(&log) {
                logs.push(log);
            }
            symbols = code.symbols;
            units.push(Unit {
                arch,
                ptx: code.ptx,
                cubin: with_cubin.then_some(code.cubin),
            });
        }

        let unknown =
            || self.failure("error: NVRTC's output is not the expected PTX and cubin".into());
        let with_cubins = !self.compiler.cubins.is_empty();
        Ok(Compiled {
            fatbin: with_cubins
                .then(|| fatbin::pack(&units).ok_or_else(unknown))
                .transpose()?,
            units,
            symbols: self
                .compiler
                .instantiations
                .iter()
                .cloned()
                .zip(symbols)
                .collect(),
            warnings: logs.join("\n"),
        })
    }

    fn compile_for(&self, arch: Arch, with_cubin: bool) -> Result<Code> {
        let kind = if with_cubin { "sm" } else { "compute" };
        let mut options = vec![one_line(&format!("--gpu-architecture={kind}_{arch}"))?];
        options.extend_from_slice(&self.options);
        let request = Request {
            name: &self.name,
            source: &self.text,
            headers: &self.headers,
            instantiations: &self.instantiations,
            options: &options,
        };
        match self.nvrtc.compile(&request) {
            Ok(code) if code.ptx.is_empty() => {
                Err(self.failure("error: these options make NVRTC write no PTX".into()))
            }
            Ok(code) => Ok(code),
            Err(log) => Err(self.failure(log::tidy(&log) + &self.note(&log, arch))),
        }
    }

    /// What the log cannot say: which toolkit, and which of several architectures.
    fn note(&self, log: &str, arch: Arch) -> String {
        let installation = &self.nvrtc.installation;
        let library = installation.library.display();
        let lacks_file = log.contains("open source file");
        if lacks_file && installation.include_folders.is_empty() {
            format!("\nnote: {library} has no CUDA headers with it. {HOW_TO_INSTALL}")
        } else if lacks_file {
            let folders = self
                .compiler
                .include_folders
                .iter()
                .chain(&installation.include_folders);
            folders
                .map(|folder| format!("\nnote: looked in {}", folder.display()))
                .collect()
        } else if log.contains("--gpu-architecture") || self.targets.len() > 1 {
            format!("\nnote: while compiling for sm_{arch} with {library}")
        } else {
            String::new()
        }
    }

    fn failure(&self, log: String) -> Error {
        Error::Compile {
            file: self.source.path.clone(),
            log,
        }
    }
}

fn targets(compiler: &Compiler) -> Result<BTreeMap<Arch, bool>> {
    let mut targets = BTreeMap::new();
    if let Some(name) = &compiler.arch {
        targets.insert(name.parse()?, false);
    }
    for name in &compiler.cubins {
        targets.insert(name.parse()?, true);
    }
    if targets.is_empty() {
        targets.insert(Arch::DEFAULT, false);
    }
    Ok(targets)
}

/// The options that do not depend on the toolkit or the architecture.
fn options(compiler: &Compiler) -> Result<Vec<CString>> {
    let given = |long, short| {
        let mut names = compiler
            .options
            .iter()
            .filter_map(|option| option.split(['=', ' ']).next());
        names.any(|name| name == long || name == short)
    };
    if given("--gpu-architecture", "-arch") {
        // The fatbin would be labelled for another GPU than its code.
        return Err(Error::Invalid(
            "the architecture has its own setting, and cannot be a raw option".into(),
        ));
    }

    let mut options = vec![format!("--pre-include={PRELUDE}")];
    let line_info = compiler
        .line_info
        .then_some(("--generate-line-info", "-lineinfo", ""));
    for (long, short, value) in DEFAULTS.into_iter().chain(line_info) {
        if !given(long, short) {
            options.push(format!("{long}{value}"));
        }
    }
    let folders = compiler
        .include_folders
        .iter()
        .map(|folder| include_option(folder));
    let options = options
        .iter()
        .chain(&compiler.options)
        .map(|option| one_line(option));
    folders.chain(options).collect()
}

fn include_option(folder: &Path) -> Result<CString> {
    one_line(&format!("--include-path={}", path_text(folder)?))
}
