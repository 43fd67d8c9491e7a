//! Orders launches that involve cudarc's slices or streams.
//!
//! Each library orders its memory only on its own streams. So memory that is used on the other
//! library's stream is claimed on the stream that it was made on, and the launch is spliced into
//! that stream: it waits for that stream, which then waits for it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop,
};

use super::{check, handle};
use crate::device::Context;
use crate::driver::CUstream;
use crate::error::bail;
use crate::launch::{Launch, Target};
use crate::memory::{Access, Region};
use crate::stream::{Destroyer, create_marker};
use crate::{DeviceMemory, DeviceMemoryMut, Result, Sealed};

/// What must follow a launch.
#[derive(Default)]
pub(crate) struct Epilogue<'a> {
    /// The streams that the launch is spliced into.
    spliced: Vec<CUstream>,
    /// Dropping one records the slice's event.
    guards: Vec<(SyncOnDrop<'a>, &'a CudaStream)>,
}

impl Epilogue<'_> {
    pub(crate) fn run(self, target: Target<'_>) -> Result<()> {
        let context = target.context;
        let mut result = Ok(());
        for stream in self.spliced {
            // SAFETY: both streams are of this context, and borrowed by the launch.
            if let Err(error) = unsafe { order(context, target.handle, stream) } {
                // The memory's owner does not know of the kernel, so it must have finished.
                // SAFETY: as above.
                context.clean_up(&|| unsafe { context.bind()?.cuStreamSynchronize(target.handle) });
                result = Err(error);
            }
        }
        for (guard, stream) in self.guards {
            drop(guard);
            result = result.and(check(stream.context()));
        }
        result
    }
}

/// Makes `later` wait for all that `earlier` holds now.
///
/// # Safety
///
/// Both must be live streams of the context.
unsafe fn order(context: &Context, earlier: CUstream, later: CUstream) -> Result<()> {
    let (driver, marker) = (context.driver, create_marker(context)?);
    // SAFETY: the caller vouches for the streams, and the event is of their context.
    let ordered = unsafe {
        driver
            .cuEventRecord(marker, earlier)
            .and_then(|()| driver.cuStreamWaitEvent(later, marker, 0))
    };
    // SAFETY: the event is ours, and may be destroyed while it is waited for.
    context.clean_up(&|| unsafe { driver.cuEventDestroy_v2(marker) });
    ordered
}

impl<'a> Launch<'a> {
    /// Lends our memory to a launch on a cudarc stream.
    pub(crate) fn claim_on_cudarc_stream(
        &mut self,
        region: Region<'a>,
        access: Access,
    ) -> Result<()> {
        let home = &region.allocation.home;
        // It gets work although its `Stream` may be gone, so it must not pass for spent.
        home.retired.store(false, Ordering::Release);
        home.claim(region, access)?;
        self.splice_into(home.handle)
    }

    /// `stream` must be of the launch's context, and stay alive until the launch is submitted.
    fn splice_into(&mut self, stream: CUstream) -> Result<()> {
        let target = self.target;
        if stream.0 != target.handle.0 {
            // SAFETY: both streams are of this context.
            unsafe { order(target.context, stream, target.handle) }?;
            let spliced = &mut self.extras().epilogue.spliced;
            if !spliced.iter().any(|known| known.0 == stream.0) {
                spliced.push(stream);
            }
        }
        Ok(())
    }

    /// Lends a cudarc slice, which was made on the stream `home` and gives its address to `claim`.
    #[inline]
    fn lend_cudarc(
        &mut self,
        home: &'a CudaStream,
        claim: impl FnOnce(&'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>),
    ) -> u64 {
        let stream = match self.target.cudarc {
            Some(stream) if Arc::ptr_eq(stream.context(), home.context()) => stream,
            _ => match self.stream_to_claim_on(home) {
                Ok(stream) => stream,
                Err(error) => {
                    self.refuse(error);
                    return 0;
                }
            },
        };
        let (address, guard) = claim(stream);
        let tracked = stream.context().is_managing_stream_synchronization();
        if (tracked || handle(stream).0 != self.target.handle.0)
            && let Err(error) = self.follow_up(guard, stream)
        {
            self.refuse(error);
        }
        address
    }

    fn follow_up(&mut self, guard: SyncOnDrop<'a>, stream: &'a CudaStream) -> Result<()> {
        self.extras().epilogue.guards.push((guard, stream));
        check(stream.context())?;
        self.splice_into(handle(stream))
    }

    /// For a slice on one of our streams, or on a stream of another `CudaContext` object.
    #[cold]
    fn stream_to_claim_on(&self, home: &'a CudaStream) -> Result<&'a CudaStream> {
        let (theirs, ours) = (home.context(), self.target.context);
        if theirs.cu_ctx() as usize != ours.handle.0 || ours.driver.emulator.is_some() {
            let (ordinal, context) = (theirs.ordinal(), theirs.cu_ctx());
            bail!(
                WrongDevice,
                "a cudarc slice is on device {ordinal} in context {context:p}, but the stream is on {ours}"
            );
        }
        let Some(queue) = self.target.queue else {
            return Ok(home);
        };
        if queue.recording.is_some() {
            bail!(
                Capture,
                "a graph cannot keep a cudarc slice alive: capture with cudarc, or use a `Buffer`"
            );
        }
        let adopted = match &queue.destroyer {
            Destroyer::Other(Some(owner)) => owner.downcast_ref::<CudaStream>(),
            _ => None,
        };
        Ok(adopted
            .filter(|stream| Arc::ptr_eq(stream.context(), theirs))
            .unwrap_or(home))
    }
}

macro_rules! impl_memory {
    ($($slice:ty),*) => {$(
        impl<T> Sealed for $slice {}

        impl<T> DeviceMemory for $slice {
            type Element = T;

            #[inline]
            fn read_by<'a>(&'a self, launch: &mut Launch<'a>) -> u64 {
                launch.lend_cudarc(DeviceSlice::stream(self), |stream| self.device_ptr(stream))
            }
        }
    )*};
}
impl_memory!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>);

macro_rules! impl_memory_mut {
    ($($slice:ty),*) => {$(
        impl<T> DeviceMemoryMut for $slice {
            #[inline]
            fn write_by<'a>(&'a mut self, launch: &mut Launch<'a>) -> u64 {
                // SAFETY: the stream is behind an `Arc` that the slice holds throughout `'a`, and
                // that `device_ptr_mut` leaves in place.
                let home = unsafe { &*Arc::as_ptr(DeviceSlice::stream(self)) };
                launch.lend_cudarc(home, |stream| self.device_ptr_mut(stream))
            }
        }
    )*};
}
impl_memory_mut!(CudaSlice<T>, CudaViewMut<'_, T>);
