//! Memory that kernels can use.

mod allocation;
mod buffer;
mod host;
mod pointer;
mod transfer;
mod uses;
mod view;

pub(crate) use allocation::{Allocation, Region};
pub use buffer::Buffer;
pub use host::HostBuffer;
pub use pointer::DevicePtr;
pub(crate) use transfer::{copy_from_host, copy_to_host};
pub(crate) use uses::Access;
use uses::Uses;
pub use view::{View, ViewMut};

use crate::launch::Launch;
use crate::{Element, Sealed};

/// Memory that a kernel can read: a [`DeviceSlice`], a [`DevicePtr`] or a cudarc slice or view.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not device memory",
    note = "pass a `Buffer`, a view of one, or a `DevicePtr`; `stream.upload(..)` copies host data to the device",
    note = "cudarc's slices need the `cudarc` feature of ptx-runtime"
)]
pub trait DeviceMemory: Sealed {
    /// The type of its elements.
    type Element;

    /// Lends the memory to a launch that only reads it, and gives its address.
    #[doc(hidden)]
    fn read_by<'a>(&'a self, launch: &mut Launch<'a>) -> u64;

    /// As `read_by`, for a kernel whose stores through it cannot be ruled out.
    #[doc(hidden)]
    #[inline]
    fn maybe_write_by<'a>(&'a self, launch: &mut Launch<'a>) -> u64 {
        self.read_by(launch)
    }
}

/// Memory that a kernel can write.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not device memory that can be written",
    note = "pass a `Buffer`, a view from `slice_mut`, or a `DevicePtr`"
)]
pub trait DeviceMemoryMut: DeviceMemory {
    /// Lends the memory to a launch that may write it, and gives its address.
    #[doc(hidden)]
    fn write_by<'a>(&'a mut self, launch: &mut Launch<'a>) -> u64;
}

/// Memory of known length whose uses are ordered, so that safe code can copy from it:
/// a [`Buffer`], [`HostBuffer`], [`View`] or [`ViewMut`].
pub trait DeviceSlice<T: Element>: Sealed {
    /// A view of all of it.
    fn as_view(&self) -> View<'_, T>;
}

/// A [`DeviceSlice`] that safe code can copy to and fill.
pub trait DeviceSliceMut<T: Element>: DeviceSlice<T> {
    /// A mutable view of all of it.
    fn as_view_mut(&mut self) -> ViewMut<'_, T>;
}

/// Gives a type with `fn region(&self)` and `fn count(&self)` all that a shared slice can do.
macro_rules! impl_slice {
    ($name:ident $(<$lifetime:lifetime>)?) => {
        impl<T: Element> $name<$($lifetime,)? T> {
            /// The number of elements.
            pub fn len(&self) -> usize {
                self.count()
            }

            /// Whether it has no elements.
            pub fn is_empty(&self) -> bool {
                self.count() == 0
            }

            /// The device that it belongs to.
            pub fn device(&self) -> &$crate::Device {
                self.region().allocation.device()
            }

            /// Its address. Work through it is not ordered, and does not delay freeing:
            /// prefer [`Stream::device_ptr`](crate::Stream::device_ptr).
            pub fn as_ptr(&self) -> $crate::DevicePtr<T> {
                $crate::DevicePtr::from_raw(self.region().address())
            }

            /// A view of a range of its elements. It is an error if the range is out of bounds.
            pub fn slice(&self, range: impl std::ops::RangeBounds<usize>) -> $crate::Result<$crate::View<'_, T>> {
                $crate::View::new(self.region(), self.count()).narrow(&range)
            }
        }

        impl<T: Element> $crate::Sealed for $name<$($lifetime,)? T> {}

        impl<T: Element> $crate::DeviceSlice<T> for $name<$($lifetime,)? T> {
            fn as_view(&self) -> $crate::View<'_, T> {
                $crate::View::new(self.region(), self.count())
            }
        }

        impl<T: Element> $crate::DeviceMemory for $name<$($lifetime,)? T> {
            type Element = T;

            #[inline]
            fn read_by<'a>(&'a self, launch: &mut $crate::launch::Launch<'a>) -> u64 {
                launch.lend(self.region(), $crate::memory::Access::Read)
            }

            #[inline]
            fn maybe_write_by<'a>(&'a self, launch: &mut $crate::launch::Launch<'a>) -> u64 {
                launch.lend(self.region(), $crate::memory::Access::MaybeWrite)
            }
        }

        impl<T: Element> std::fmt::Debug for $name<$($lifetime,)? T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let (name, element) = (stringify!($name), std::any::type_name::<T>());
                write!(f, "{name}<{element}> of {} elements on {:?}", self.count(), self.device())
            }
        }
    };
}

/// As `impl_slice`, and also all that a mutable slice can do.
macro_rules! impl_slice_mut {
    ($name:ident $(<$lifetime:lifetime>)?) => {
        $crate::memory::impl_slice!($name $(<$lifetime>)?);

        impl<T: Element> $name<$($lifetime,)? T> {
            /// A mutable view of a range of its elements. It is an error if the range is out of bounds.
            pub fn slice_mut(&mut self, range: impl std::ops::RangeBounds<usize>) -> $crate::Result<$crate::ViewMut<'_, T>> {
                self.slice(range).map($crate::memory::view::ViewMut)
            }

            /// Mutable views of the elements before `middle` and of the rest. Work on one does
            /// not wait for work on the other.
            pub fn split_at_mut(&mut self, middle: usize) -> $crate::Result<($crate::ViewMut<'_, T>, $crate::ViewMut<'_, T>)> {
                Ok(($crate::memory::view::ViewMut(self.slice(..middle)?), $crate::memory::view::ViewMut(self.slice(middle..)?)))
            }
        }

        impl<T: Element> $crate::DeviceSliceMut<T> for $name<$($lifetime,)? T> {
            fn as_view_mut(&mut self) -> $crate::ViewMut<'_, T> {
                $crate::memory::view::ViewMut($crate::View::new(self.region(), self.count()))
            }
        }

        impl<T: Element> $crate::DeviceMemoryMut for $name<$($lifetime,)? T> {
            #[inline]
            fn write_by<'a>(&'a mut self, launch: &mut $crate::launch::Launch<'a>) -> u64 {
                launch.lend(self.region(), $crate::memory::Access::Write)
            }
        }
    };
}

use {impl_slice, impl_slice_mut};
