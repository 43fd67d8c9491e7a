//! A kernel can be run if the emulator decodes all of it, and every function that it can call.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ptx_runtime::Module;

/// Prints each file's count and each refusal. Returns how many kernels can be run, and of how many.
pub fn report(folder: &Path) -> Result<(usize, usize)> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut files = entries
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "ptx"));
    files.sort();
    ensure!(!files.is_empty(), "{} has no .ptx file", folder.display());

    let (mut runnable, mut total) = (0, 0);
    for file in files {
        let module = Module::from_file(&file)?;
        let refused = module.unsupported_kernels()?;
        for (kernel, reason) in &refused {
            println!("  {kernel}: {reason}");
        }
        let count = module.interface()?.kernels.len();
        let supported = count - refused.len();
        println!(
            "{:<14} {supported:>3} of {count:>3}",
            file.file_name().unwrap_or_default().display()
        );
        runnable += supported;
        total += count;
    }
    Ok((runnable, total))
}
