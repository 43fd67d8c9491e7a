//! Raw device addresses.

use std::fmt;
use std::marker::PhantomData;

use super::{Access, Region};
use crate::launch::Launch;
use crate::{
    DeviceMemory, DeviceMemoryMut, DeviceSlice, DeviceSliceMut, Element, Result, Sealed, Stream,
};

/// A bare device address: the way to pass one buffer twice, or another library's memory.
///
/// It borrows nothing and orders nothing. Only a launch, which is `unsafe`, can use it.
#[repr(transparent)]
pub struct DevicePtr<T> {
    address: u64,
    element: PhantomData<fn() -> T>,
}

impl<T> DevicePtr<T> {
    /// The pointer with this `CUdeviceptr`.
    pub const fn from_raw(address: u64) -> Self {
        Self {
            address,
            element: PhantomData,
        }
    }

    /// The null pointer.
    pub const fn null() -> Self {
        Self::from_raw(0)
    }

    /// The `CUdeviceptr`.
    pub const fn as_raw(self) -> u64 {
        self.address
    }

    /// Whether the address is zero.
    pub const fn is_null(self) -> bool {
        self.address == 0
    }

    /// The same address, with another element type.
    pub const fn cast<U>(self) -> DevicePtr<U> {
        DevicePtr::from_raw(self.address)
    }

    /// The address `count` elements further on.
    pub const fn wrapping_add(self, count: usize) -> Self {
        Self::from_raw(
            self.address
                .wrapping_add(count.wrapping_mul(size_of::<T>()) as u64),
        )
    }
}

impl Stream {
    /// The address of memory that work on this stream is about to read, through a raw pointer or
    /// another library. That work is ordered, and delays freeing, as if it took the memory by `&`,
    /// provided that it is queued before the memory is next written, and before the memory or this
    /// `Stream` is dropped.
    pub fn device_ptr<T: Element>(&self, memory: &impl DeviceSlice<T>) -> Result<DevicePtr<T>> {
        self.claim_pointer(memory.as_view().region, Access::Read)
    }

    /// As [`device_ptr`](Self::device_ptr), for work that also writes. That work must be queued
    /// before the memory is next used by another stream or the host, and before either drop.
    pub fn device_ptr_mut<T: Element>(
        &self,
        memory: &mut impl DeviceSliceMut<T>,
    ) -> Result<DevicePtr<T>> {
        self.claim_pointer(memory.as_view_mut().0.region, Access::Write)
    }

    fn claim_pointer<T>(&self, region: Region<'_>, access: Access) -> Result<DevicePtr<T>> {
        self.claim_own(region, access).map(DevicePtr::from_raw)
    }
}

impl<T> Sealed for DevicePtr<T> {}

impl<T> DeviceMemory for DevicePtr<T> {
    type Element = T;

    #[inline]
    fn read_by<'a>(&'a self, launch: &mut Launch<'a>) -> u64 {
        launch.lend_raw(self.address)
    }
}

impl<T> DeviceMemoryMut for DevicePtr<T> {
    #[inline]
    fn write_by<'a>(&'a mut self, launch: &mut Launch<'a>) -> u64 {
        launch.lend_raw(self.address)
    }
}

// Written out, because derives would demand the same traits of `T`.
impl<T> Clone for DevicePtr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for DevicePtr<T> {}

impl<T> PartialEq for DevicePtr<T> {
    fn eq(&self, other: &Self) -> bool {
        self.address == other.address
    }
}

impl<T> Eq for DevicePtr<T> {}

impl<T> fmt::Debug for DevicePtr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DevicePtr({:#x})", self.address)
    }
}
