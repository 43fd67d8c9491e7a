//! Types whose bytes mean the same to the host and to a kernel.

/// A value that can be passed to a kernel as its bytes.
///
/// # Safety
///
/// The type must have a defined layout and hold no host reference or pointer.
pub unsafe trait DeviceCopy: Copy + Send + Sync + 'static {}

/// A [`DeviceCopy`] type that device memory can hold.
///
/// # Safety
///
/// Every bit pattern must be a valid value, since a kernel may store anything.
pub unsafe trait Element: DeviceCopy {}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        // SAFETY: a number is its bytes.
        unsafe impl DeviceCopy for $number {}
        // SAFETY: a number has no invalid bit pattern.
        unsafe impl Element for $number {}
    )*};
}
numbers!(u8 i8 u16 i16 u32 i32 u64 i64 u128 i128 usize isize f32 f64);

// SAFETY: an array is its elements, back to back.
unsafe impl<T: DeviceCopy, const N: usize> DeviceCopy for [T; N] {}
// SAFETY: as above.
unsafe impl<T: Element, const N: usize> Element for [T; N] {}
