//! Says why a module did not load, and what to do about it.

use super::Image;
use crate::device::Context;
use crate::{Error, ErrorKind, Status, Version};

pub(super) fn explain(error: Error, context: &Context, image: Image<'_>, log: &str) -> Error {
    let Version { major, minor } = context.properties.compute_capability;
    let architecture = format!("sm_{major}{minor}");
    let driver = context.properties.driver_version;
    let mut message = format!(
        "cannot load {image:?} on {context}, an {architecture} with a driver for CUDA {driver}: {error}"
    );
    if let Some(remedy) = error
        .status()
        .and_then(|status| remedy(status, image, log, &architecture, driver))
    {
        message += &format!("\nhelp: {remedy}");
    }
    if !log.trim().is_empty() {
        message += &format!("\nthe driver's compiler says:\n{}", log.trim_end());
    }
    let kind = if error.kind() == ErrorKind::Driver {
        ErrorKind::Module
    } else {
        error.kind()
    };
    error.reworded(kind, message)
}

fn remedy(
    status: Status,
    image: Image<'_>,
    log: &str,
    architecture: &str,
    driver: Version,
) -> Option<String> {
    Some(match status {
        Status::UNSUPPORTED_PTX_VERSION => {
            let update = match image.first_cuda {
                Some(needed) if needed > driver => {
                    format!("update the driver to CUDA {needed} or later")
                }
                _ => "update the driver".to_owned(),
            };
            format!(
                "{update}, compile with the toolkit of CUDA {driver} or earlier, or use a cubin for {architecture}"
            )
        }
        Status::JIT_COMPILER_NOT_FOUND => {
            format!(
                "install the driver's libnvidia-ptxjitcompiler, or use a cubin for {architecture}"
            )
        }
        Status::JIT_COMPILATION_DISABLED => {
            format!("unset CUDA_DISABLE_PTX_JIT, or use a cubin for {architecture}")
        }
        Status::INVALID_PTX if log.contains("Unresolved extern") => {
            "link in the module that defines the missing symbol, with `Module::load_with` and \
             `LoadOptions::link`"
                .to_owned()
        }
        // The driver reports PTX for a later GPU as PTX that does not compile.
        Status::INVALID_PTX if fits(image.target(), architecture) => return None,
        Status::INVALID_PTX | Status::NO_BINARY_FOR_GPU => {
            format!("compile it for this GPU, with `-arch={architecture}`")
        }
        _ => return None,
    })
}

/// Whether PTX for `target` is sure to suit the architecture. A suffixed target suits few.
fn fits(target: &str, architecture: &str) -> bool {
    let number = |name: &str| name.strip_prefix("sm_")?.parse::<u32>().ok();
    target.strip_suffix(['a', 'f']) == Some(architecture)
        || number(target).is_some_and(|target| Some(target) <= number(architecture))
}
