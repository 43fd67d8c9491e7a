//! A module's variables, with their types.

use std::borrow::Cow;
use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::layout::{SizeIs, assert_size};
use super::opaque::{Align, Alignment};
use crate::context::Context;
use crate::error::bail;
use crate::launch::Target;
use crate::memory::HostCopy;
use crate::plain::padding::with_zero_padding;
use crate::{Device, DeviceCopy, DevicePtr, Element, Image, LaunchStream, Module, Opaque, Result};

/// A `__device__`, `__constant__` or `__managed__` variable of type `T`, of which each device has
/// its own copy.
///
/// Where the module gives only a size, `T` is an [`Opaque`], and any value of that size will do.
///
/// Kernels use variables without being passed them. So a read or write first waits for all work
/// on the stream's device, and is done when it returns.
pub struct Global<T> {
    module: Module,
    symbol: Cow<'static, str>,
    size: usize,
    value: PhantomData<fn() -> T>,
}

/// A variable of an embedded module, for a `static`.
pub const fn global<T>(
    image: &'static Image<'static>,
    symbol: &'static str,
    size: usize,
) -> Global<T> {
    Global::new(Module::new(image), Cow::Borrowed(symbol), size)
}

impl<T> Global<T> {
    pub(super) const fn new(module: Module, symbol: Cow<'static, str>, size: usize) -> Self {
        Self {
            module,
            symbol,
            size,
            value: PhantomData,
        }
    }

    /// Its symbol in the module, which is mangled for a C++ name.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// Its size in bytes.
    pub const fn size(&self) -> usize {
        self.size
    }

    /// Its address on a device, to pass to a kernel.
    pub fn as_ptr(&self, device: &Device) -> Result<DevicePtr<T>> {
        let address = self.module.variable(&device.context, &self.symbol, 0)?;
        Ok(DevicePtr::from_raw(address))
    }

    /// Its value.
    pub fn read<V: Element>(&self, stream: &impl LaunchStream) -> Result<V>
    where
        T: Holds<V>,
    {
        let () = T::SIZES_AGREE;
        let mut value = MaybeUninit::<V>::uninit();
        // SAFETY: `value` has room for the bytes, and any bytes are an `Element`.
        unsafe {
            self.copy_to(stream.target()?, value.as_mut_ptr().cast(), size_of::<V>())?;
            Ok(value.assume_init())
        }
    }

    /// Sets its value.
    pub fn write<V: DeviceCopy>(&self, stream: &impl LaunchStream, value: &V) -> Result<()>
    where
        T: Holds<V>,
    {
        let () = T::SIZES_AGREE;
        self.overwrite(stream, std::slice::from_ref(value))
    }

    /// The elements of an array, which may be too large for the stack.
    pub fn download<E: Element>(&self, stream: &impl LaunchStream) -> Result<Vec<E>>
    where
        T: HoldsMany<E>,
    {
        let count = self.count::<E>()?;
        let mut elements = Vec::<E>::with_capacity(count);
        // SAFETY: `elements` has room for the bytes, and any bytes are `Element`s.
        unsafe {
            self.copy_to(stream.target()?, elements.as_mut_ptr().cast(), self.size)?;
            elements.set_len(count);
        }
        Ok(elements)
    }

    /// Sets the first elements of an array. It is an error if they are more than it has.
    pub fn upload<E: DeviceCopy>(&self, stream: &impl LaunchStream, elements: &[E]) -> Result<()>
    where
        T: HoldsMany<E>,
    {
        self.count::<E>()?;
        self.overwrite(stream, elements)
    }

    fn overwrite<E: DeviceCopy>(&self, stream: &impl LaunchStream, elements: &[E]) -> Result<()> {
        let (elements, target) = (with_zero_padding(elements), stream.target()?);
        let (from, bytes) = (elements.as_ptr().cast(), size_of_val(&*elements));
        #[cfg(feature = "checked")]
        let _constants =
            (self.module.image().is_checked()).then(|| target.context.records.constants.write());
        let to = self.wait_and_locate(target.context, bytes)?;
        // SAFETY: both the slice and the variable have that many bytes.
        unsafe { HostCopy::FromHost(from, to).run(target.context, target.handle, bytes) }
    }

    /// # Safety
    ///
    /// `to` must be valid for writing `bytes` bytes.
    unsafe fn copy_to(&self, target: Target<'_>, to: *mut c_void, bytes: usize) -> Result<()> {
        let from = self.wait_and_locate(target.context, bytes)?;
        // SAFETY: the variable has that many bytes, and the caller guarantees `to`.
        unsafe { HostCopy::ToHost(from, to).run(target.context, target.handle, bytes) }
    }

    fn wait_and_locate(&self, context: &Context, bytes: usize) -> Result<u64> {
        let address = self.module.variable(context, &self.symbol, bytes)?;
        let waited = context.synchronize();
        waited.map_err(|error| error.during(format_args!("cannot reach `{}`", self.symbol)))?;
        Ok(address)
    }

    fn count<E>(&self) -> Result<usize> {
        let (symbol, size, each) = (self.symbol(), self.size(), size_of::<E>());
        if size.checked_rem(each) != Some(0) {
            let element = std::any::type_name::<E>();
            bail!(
                TypeMismatch,
                "`{symbol}` has {size} bytes, so it is no array of `{element}`"
            );
        }
        Ok(size / each)
    }
}

impl<T> fmt::Debug for Global<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` of {} bytes", self.symbol(), self.size())
    }
}

/// The type of a variable that can be read and written as a `V`.
#[diagnostic::on_unimplemented(
    message = "this variable is `{Self}`, and `{V}` has another size",
    label = "expected a `DeviceCopy` value of the variable's size"
)]
pub trait Holds<V> {
    #[doc(hidden)]
    const SIZES_AGREE: () = ();
}

#[diagnostic::do_not_recommend]
impl<T: DeviceCopy> Holds<T> for T {}

#[diagnostic::do_not_recommend]
impl<V, const SIZE: usize, const ALIGN: usize> Holds<V> for Opaque<SIZE, ALIGN>
where
    Align<ALIGN>: Alignment,
    V: DeviceCopy<Size: SizeIs<SIZE, Self>>,
{
    const SIZES_AGREE: () = assert_size::<V>(SIZE);
}

/// The type of a variable that can be read and written as elements of `E`.
#[diagnostic::on_unimplemented(message = "this variable is `{Self}`, not an array of `{E}`")]
pub trait HoldsMany<E> {}

#[diagnostic::do_not_recommend]
impl<E, const N: usize> HoldsMany<E> for [E; N] {}

#[diagnostic::do_not_recommend]
impl<E, const SIZE: usize, const ALIGN: usize> HoldsMany<E> for Opaque<SIZE, ALIGN> where
    Align<ALIGN>: Alignment
{
}
