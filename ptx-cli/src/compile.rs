//! `ptx compile`: CUDA C++ to PTX, a cubin or a fatbin, through NVRTC.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use ptx_build::Compiler;
use ptx_reader::Format;

use crate::output;

/// Compile CUDA C++ to PTX, a cubin or a fatbin, with NVRTC
///
/// A fatbin holds a cubin and its PTX for each architecture. Embed that rather than a bare cubin,
/// which says little about its parameters' types and cannot be emulated.
///
/// NVRTC is taken from CUDA_HOME, or else from a conda, pip or system installation.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  ptx compile k.cu --arch sm_80 --lineinfo -o k.ptx
  ptx compile k.cu --arch sm_80,sm_90 -D TILE=16 -o k.fatbin -- --use_fast_math")]
pub(crate) struct Compile {
    /// The source, which holds device code only
    file: PathBuf,
    /// The file to write, whose extension is .ptx, .cubin or .fatbin
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The GPU architecture; a fatbin may have several
    #[arg(
        long,
        value_name = "SM",
        value_delimiter = ',',
        default_value = "sm_75"
    )]
    arch: Vec<String>,
    /// Record source lines, for profilers, `ptx sass` and the emulator
    #[arg(long)]
    lineinfo: bool,
    /// Define a macro
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Look for headers in this folder
    #[arg(short = 'I', long, value_name = "FOLDER")]
    include: Vec<PathBuf>,
    /// Instantiate a kernel template, such as `scale<float, 4>`
    #[arg(long, value_name = "NAME")]
    instantiate: Vec<String>,
    /// Options for NVRTC, passed as they are
    #[arg(last = true, value_name = "NVRTC_OPTION")]
    options: Vec<String>,
}

impl Compile {
    pub(crate) fn run(self) -> Result<()> {
        let format = self.format()?;
        let compiled = self.compiler(format).compile_file(&self.file)?;
        if !compiled.warnings().is_empty() {
            eprintln!("{}", compiled.warnings());
        }
        let bytes = match format {
            Format::Cubin => compiled
                .cubin(&self.arch[0])
                .context("NVRTC gave no cubin")?,
            _ => compiled.image(),
        };
        output::write_whole(&[(&self.output, bytes)])
    }

    fn format(&self) -> Result<Format> {
        let output = self.output.display();
        let format = match self
            .output
            .extension()
            .and_then(|extension| extension.to_str())
        {
            Some("ptx") => Format::Ptx,
            Some("cubin") => Format::Cubin,
            Some("fatbin") => Format::Fatbin,
            _ => bail!("cannot tell what to write to {output}: end it in .ptx, .cubin or .fatbin"),
        };
        if format != Format::Fatbin && self.arch.len() > 1 {
            bail!("{output} can hold only one architecture; write a .fatbin for several");
        }
        Ok(format)
    }

    fn compiler(&self, format: Format) -> Compiler {
        let mut compiler = match format {
            Format::Ptx => Compiler::new().arch(&self.arch[0]),
            _ => Compiler::new().cubins(&self.arch),
        };
        for definition in &self.define {
            let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
            compiler = compiler.define(name, value);
        }
        compiler = self.include.iter().fold(compiler, Compiler::include);
        compiler = self
            .instantiate
            .iter()
            .fold(compiler, Compiler::instantiate);
        compiler = self.options.iter().fold(compiler, Compiler::option);
        compiler.line_info(self.lineinfo)
    }
}
