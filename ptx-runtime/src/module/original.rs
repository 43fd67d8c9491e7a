//! A checked module as it was before its checks, which tells how many registers they may take.
//!
//! Only the driver knows that number, since it compiles for the device. The original is never launched.

use super::handle::Module;
use super::image::Image;
use crate::context::Context;
use crate::driver::attribute::device::MAX_THREADS_PER_MULTIPROCESSOR;
use crate::error::{ErrorKind, Result};

/// What `#[checked]` has rewritten.
#[derive(Clone, Copy)]
pub(super) struct Original {
    pub(super) image: &'static Image<'static>,
    /// Each checked kernel's symbol, and where its limit goes in the rewritten text.
    pub(super) kernels: &'static [(&'static str, usize)],
}

impl Original {
    /// The `rewritten` text with a limit on each kernel's registers, unless there is no occupancy to keep.
    ///
    /// The original stays loaded, since unloading could wait for the device or spoil a capture.
    pub(super) fn limit_registers(
        self,
        context: &Context,
        rewritten: &[u8],
    ) -> Result<Option<Vec<u8>>> {
        if context.driver.is_emulated {
            return Ok(None);
        }
        let module = Module::new(self.image);
        let registers = |&(symbol, at)| {
            // SAFETY: the module is static, so its functions live as long as the context.
            let function = unsafe { &*module.function(context, symbol)? };
            Ok((at, function.attributes(context)?.registers))
        };
        let kernels: Vec<_> = match self.kernels.iter().map(registers).collect::<Result<_>>() {
            // The rewriter drops some things that a driver refuses, such as `.ptr.shared`.
            Err(error) if error.kind() == ErrorKind::Module => return Ok(None),
            kernels => kernels?,
        };
        let threads =
            (context.driver).device_attribute(context.device, MAX_THREADS_PER_MULTIPROCESSOR)?;
        Ok(Some(ptx_checked::limit_registers(
            rewritten, &kernels, threads,
        )))
    }
}
