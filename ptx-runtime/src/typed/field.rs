//! What the derives do with a struct's fields.

use super::args::memory::Readable;
use crate::DeviceCopy;

/// Naming this type checks a field of `#[derive(DeviceCopy)]`.
pub struct FieldIsDeviceCopy<T: DeviceCopy>(T);

/// A field of `#[derive(KernelLaunch)]` that is not a reference.
///
/// An inherent method goes before a trait's, so `argument` lends device memory and copies the rest.
pub struct Field<T>(pub T);

impl<T: Readable> Field<T> {
    /// `&mut` also serves where the launcher takes `&`.
    pub fn argument(&mut self) -> &mut T {
        &mut self.0
    }
}

/// The `argument` of a [`Field`] that is not device memory.
pub trait PassByValue<T> {
    /// The field itself.
    fn argument(&mut self) -> T;
}

impl<T: Copy> PassByValue<T> for Field<T> {
    fn argument(&mut self) -> T {
        self.0
    }
}
