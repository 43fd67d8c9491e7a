//! cudarc's streams and slices as launch arguments.

mod contexts;
mod memory;

use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaStream};
pub(crate) use memory::Epilogue;

use crate::driver::CUstream;
use crate::launch::Target;
use crate::stream::Destroyer;
use crate::{Device, LaunchStream, Result, Sealed, Status, Stream};

impl Sealed for CudaStream {}

impl LaunchStream for CudaStream {
    #[inline]
    fn target(&self) -> Result<Target<'_>> {
        check(self.context())?;
        let context = contexts::find(self.context())?;
        Ok(Target {
            context,
            handle: handle(self),
            queue: None,
            cudarc: Some(self),
        })
    }
}

impl Device {
    /// The device of a cudarc context, primary or not, which it keeps alive.
    pub fn from_cudarc(context: &Arc<CudaContext>) -> Result<Self> {
        Ok(Self {
            context: contexts::register(context)?,
            _owner: Some(Arc::clone(context) as _),
        })
    }
}

impl Stream {
    /// The same stream as cudarc's, which it keeps alive, with all the methods of a `Stream`.
    ///
    /// Launches do not need this. But a [`Buffer`](crate::Buffer) is cheaper to launch with on the
    /// result than on the `CudaStream`. cudarc's per-thread stream is refused.
    pub fn from_cudarc(stream: &Arc<CudaStream>) -> Result<Self> {
        let device = Device::from_cudarc(stream.context())?;
        Self::adopt(
            &device,
            handle(stream),
            Destroyer::Other(Some(Arc::clone(stream) as _)),
        )
    }
}

fn handle(stream: &CudaStream) -> CUstream {
    CUstream(stream.cu_stream() as usize)
}

/// cudarc notes a failed wait or record on its context, and tells only those who ask.
#[inline]
fn check(context: &CudaContext) -> Result<()> {
    context
        .check_err()
        .map_err(|error| Status(error.0 as i32).into_error("a call that cudarc made"))
}
