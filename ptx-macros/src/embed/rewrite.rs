//! Has `ptx-checked` add checks to the file's PTX.

use ptx_reader::{Contents, Format};

use super::source::{Checked, Refusal, Source};

pub(super) fn rewritten(mut source: Source) -> Result<Source, String> {
    let name = &source.name;
    let failure = |error: ptx_reader::Error| error.in_file(name).to_string();
    let ptx = ptx_checked::ptx_of(&source.bytes)
        .map_err(|error| format!("{name} cannot be `#[checked]`: {error}"))?;
    if source.contents.interface.format != Format::Ptx {
        source.contents = Contents::read(ptx.as_bytes()).map_err(failure)?;
    }
    let rewritten = ptx_checked::rewrite(&ptx).map_err(failure)?;
    let register_limits = (rewritten.kernels.iter())
        .filter_map(|kernel| Some((kernel.name.clone(), kernel.register_limit_at?)))
        .collect();
    let plans = (rewritten.kernels.into_iter()).map(|kernel| (kernel.name, Ok(kernel.plan)));
    let refusals = rewritten.refusals.into_iter().map(|refusal| {
        let cause = Refusal {
            instruction: refusal.instruction,
            line: refusal.line,
            reason: refusal.reason,
        };
        (refusal.kernel, Err(cause))
    });
    source.checked = Some(Checked {
        ptx: rewritten.ptx,
        version: rewritten.version,
        target: rewritten.target,
        sites: rewritten.sites,
        kernels: plans.chain(refusals).collect(),
        register_limits,
    });
    source.bytes = ptx.into_bytes();
    Ok(source)
}
