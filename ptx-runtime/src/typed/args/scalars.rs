//! What scalar parameters take when their type is not known exactly.
//!
//! Where a trait has several integer impls, a bare literal becomes an `i32`. So every width takes
//! one, widened or checked against the range.

use super::memory::{Null, Readable, Writable};
use crate::plain::{bf16, f16};
use crate::typed::argument::Argument;
use crate::{DeviceCopy, DevicePtr};

/// An integer of `BITS` bits and either sign: also `bool` at 8 bits, and `usize` or `isize` at 64.
///
/// An `i32` passes at every width, so that a bare literal does. If it does not fit, the launch
/// returns an error.
#[diagnostic::on_unimplemented(
    message = "this parameter is a {BITS}-bit integer, not `{Self}`",
    label = "expected `i{BITS}` or `u{BITS}`",
    note = "where that rests on data flow, a declaration of the kernel in `embed_ptx!` overrules it"
)]
pub trait Int<const BITS: usize> {
    #[doc(hidden)]
    fn argument(&mut self) -> Argument<'_>;
}

/// Any scalar of `BITS` bits: an [`Int`] or a float.
#[diagnostic::on_unimplemented(
    message = "this parameter is a number of {BITS} bits, not `{Self}`",
    label = "expected an integer or float of {BITS} bits"
)]
pub trait Bits<const BITS: usize> {
    #[doc(hidden)]
    fn argument(&mut self) -> Argument<'_>;
}

/// The 64-bit integer `T`, the `usize` or `isize` of its sign, or an `i32` that it can hold.
#[diagnostic::on_unimplemented(
    message = "this parameter is `{T}`, not `{Self}`",
    label = "expected `{T}`"
)]
pub trait Like<T> {
    #[doc(hidden)]
    fn argument(&mut self) -> Argument<'_>;
}

/// Exactly `T`, which is what the kernel was seen to use untyped bits as.
#[diagnostic::on_unimplemented(
    message = "this kernel uses the parameter as `{T}`, not `{Self}`",
    label = "expected `{T}`",
    note = "`{T}` comes from the kernel's data flow; if its source has another type, declare the kernel in `embed_ptx!`"
)]
pub trait UsedAs<T> {
    #[doc(hidden)]
    fn argument(&mut self) -> Argument<'_>;
}

/// A 64-bit [`Int`], a [`DevicePtr`], [`Null`], or `&` or `&mut` device memory.
#[diagnostic::on_unimplemented(
    message = "this parameter is a 64-bit integer or a pointer, not `{Self}`",
    label = "expected a 64-bit integer, or a reference to device memory",
    note = "the kernel does not show which of the two; a declaration in `embed_ptx!` settles it"
)]
pub trait IntOrMemory {
    #[doc(hidden)]
    fn argument(&mut self) -> Argument<'_>;
}

/// An [`IntOrMemory`] or an `f64`.
#[diagnostic::on_unimplemented(
    message = "this parameter is a 64-bit number or a pointer, not `{Self}`",
    label = "expected a 64-bit number, or a reference to device memory",
    note = "the kernel does not show which of the two; a declaration in `embed_ptx!` settles it"
)]
pub trait BitsOrMemory {
    #[doc(hidden)]
    fn argument(&mut self) -> Argument<'_>;
}

/// Implements each trait for each type, with one body for `argument`.
macro_rules! implement {
    ($([$($generics:tt)*] $bound:ty: $($ty:ty),+;)+ => |$this:ident| $argument:expr) => {$(
        implement!(@each [$($generics)*] $bound: $($ty),+ => |$this| $argument);
    )+};
    (@each $generics:tt $bound:ty: $($ty:ty),+ => |$this:ident| $argument:expr) => {$(
        implement!(@one $generics $bound: $ty => |$this| $argument);
    )+};
    (@one [$($generics:tt)*] $bound:ty: $ty:ty => |$this:ident| $argument:expr) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $bound for $ty {
            #[inline]
            fn argument(&mut $this) -> Argument<'_> {
                $argument
            }
        }
    };
}

implement! {
    [] Int<8>: u8, i8, bool;
    [] Int<16>: u16, i16;
    [] Int<32>: u32, i32;
    [] Int<64>: u64, i64;
    [] Int<128>: u128, i128;
    [] Bits<8>: u8, i8, bool;
    [] Bits<16>: u16, i16, f16, bf16;
    [] Bits<32>: u32, i32, f32;
    [] Bits<128>: u128, i128;
    [] Like<u64>: u64;
    [] Like<i64>: i64;
    [T: DeviceCopy] UsedAs<T>: T;
    [] IntOrMemory: u64, i64;
    [T] IntOrMemory: DevicePtr<T>;
    [] BitsOrMemory: u64, i64, f64;
    [T] BitsOrMemory: DevicePtr<T>;
    => |self| Argument::value(self)
}

implement! {
    [] Int<64>: usize, isize, i32;
    [] Int<128>: i32;
    [] Bits<128>: i32;
    [] Like<u64>: usize;
    [] Like<i64>: isize, i32;
    [] IntOrMemory: usize, isize, i32;
    [] BitsOrMemory: usize, isize, i32;
    => |self| Argument::Integer(*self as i128)
}

implement! {
    [] Int<8>: i32;
    [] Bits<8>: i32;
    => |self| narrow(*self, i8::MIN.into(), u8::MAX.into(), "an 8-bit integer")
}

implement! {
    [] Int<16>: i32;
    [] Bits<16>: i32;
    => |self| narrow(*self, i16::MIN.into(), u16::MAX.into(), "a 16-bit integer")
}

implement! {
    [] Like<u64>: i32;
    => |self| narrow(*self, 0, i32::MAX, "a `u64`")
}

implement! {
    [] IntOrMemory: Null;
    [] BitsOrMemory: Null;
    => |self| Argument::Read(self)
}

implement! {
    [M: Readable] IntOrMemory: &M;
    [M: Readable] BitsOrMemory: &M;
    => |self| Argument::MayWrite(*self)
}

implement! {
    [M: Writable] IntOrMemory: &mut M;
    [M: Writable] BitsOrMemory: &mut M;
    => |self| Argument::Write(*self)
}

#[inline]
fn narrow<'a>(value: i32, min: i32, max: i32, ty: &'static str) -> Argument<'a> {
    if min <= value && value <= max {
        Argument::Integer(value.into())
    } else {
        Argument::OutOfRange(value, ty)
    }
}
