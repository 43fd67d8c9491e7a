//! Owned device memory.

use std::alloc::Layout;
use std::marker::PhantomData;
use std::sync::Arc;

use super::allocation::Source;
use super::{Access, Allocation, Region};
use crate::{DevicePtr, Element, Result, Stream};

/// An array in a device's memory, made by [`Stream::upload`] or [`Stream::zeros`].
///
/// Any stream of its device can use it, and its uses take effect in the order in which they were
/// queued. Dropping it frees the memory once the last of them is done.
pub struct Buffer<T: Element> {
    allocation: Arc<Allocation>,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Element> Buffer<T> {
    /// Treats memory that other code has allocated, and will free, as a buffer. Its uses are
    /// ordered after the work that `stream` holds, and dropping it waits until they are done.
    ///
    /// # Safety
    ///
    /// `pointer` must give `len` aligned, initialised elements on the stream's device. They must
    /// outlive the buffer and any graph that uses it, and nothing else may use them meanwhile.
    pub unsafe fn from_raw(stream: &Stream, pointer: DevicePtr<T>, len: usize) -> Result<Self> {
        let queue = &stream.queue;
        queue.refuse_in_capture("adopt memory")?;
        let allocation = Allocation::at(
            queue,
            Source::Borrowed,
            pointer.as_raw(),
            len * size_of::<T>(),
        );
        queue.claim(allocation.whole(), Access::Write)?;
        Ok(Self {
            allocation,
            len,
            element: PhantomData,
        })
    }

    /// The caller must write all of it before anyone else sees it.
    fn uninitialised(stream: &Stream, len: usize) -> Result<Self> {
        let pooled = stream.device().properties().stream_ordered_allocation;
        let source = if pooled { Source::Pool } else { Source::Device };
        let allocation = Allocation::new(&stream.queue, source, len, Layout::new::<T>())?;
        Ok(Self {
            allocation,
            len,
            element: PhantomData,
        })
    }

    pub(super) fn region(&self) -> Region<'_> {
        self.allocation.whole()
    }

    pub(super) fn count(&self) -> usize {
        self.len
    }
}

impl Stream {
    /// Copies host data into a new buffer. It returns when the stream has done so.
    pub fn upload<T: Element>(&self, data: &[T]) -> Result<Buffer<T>> {
        let mut buffer = Buffer::uninitialised(self, data.len())?;
        self.copy_from_host(data, &mut buffer)?;
        Ok(buffer)
    }

    /// Allocates `len` elements whose bytes are all zero.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = Buffer::uninitialised(self, len)?;
        self.fill_zeros(&mut buffer)?;
        Ok(buffer)
    }
}
