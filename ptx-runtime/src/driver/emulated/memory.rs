//! Allocation, copies and fills.

use std::ffi::c_void;
use std::ptr;

use ptx_emulator::Placement;

use super::call::{Outcome, answer, freeze_exposed_memory, run};
use super::context::{self, current};
use super::stream;
use crate::Status;
use crate::driver::{CUcontext, CUdeviceptr, CUstream};

/// Copies a host value, whose padding need not be initialised.
///
/// # Safety
///
/// `from` must be valid for reading `length` bytes.
pub(super) unsafe fn host_bytes(from: *const c_void, length: usize) -> Vec<u8> {
    let mut bytes = Vec::<u8>::with_capacity(length);
    // SAFETY: the copy is untyped and fits, and the bytes are frozen before they count as `u8`.
    unsafe {
        ptr::copy_nonoverlapping(from.cast(), bytes.as_mut_ptr(), length);
        bytes.as_mut_ptr().expose_provenance();
        freeze_exposed_memory();
        bytes.set_len(length);
    }
    bytes
}

fn allocation(bytes: usize, placement: Placement) -> Outcome<CUdeviceptr> {
    Ok(current()?.emulator.allocate(bytes, placement)?)
}

pub(super) unsafe extern "C" fn sizes(free: *mut usize, total: *mut usize) -> Status {
    run(|| {
        let emulator = &current()?.emulator;
        // SAFETY: the caller gives valid outputs.
        unsafe { (*free, *total) = (emulator.free_bytes(), emulator.total_bytes()) };
        Ok(())
    })
}

pub(super) unsafe extern "C" fn allocate(address: *mut CUdeviceptr, bytes: usize) -> Status {
    // SAFETY: the caller gives a valid output.
    unsafe { answer(address, || allocation(bytes, Placement::Device)) }
}

pub(super) unsafe extern "C" fn allocate_in_stream(
    address: *mut CUdeviceptr,
    bytes: usize,
    _: CUstream,
) -> Status {
    // SAFETY: the caller gives a valid output.
    unsafe { allocate(address, bytes) }
}

pub(super) unsafe extern "C" fn allocate_managed(
    address: *mut CUdeviceptr,
    bytes: usize,
    _flags: u32,
) -> Status {
    // SAFETY: the caller gives a valid output.
    unsafe { answer(address, || allocation(bytes, Placement::Host)) }
}

pub(super) unsafe extern "C" fn allocate_pinned(
    address: *mut *mut c_void,
    bytes: usize,
    _flags: u32,
) -> Status {
    let pointer = |address| ptr::with_exposed_provenance_mut(address as usize);
    // SAFETY: the caller gives a valid output.
    unsafe { answer(address, || allocation(bytes, Placement::Host).map(pointer)) }
}

/// The driver does not promise to wait for queued work, so this never does.
pub(super) extern "C" fn free(address: CUdeviceptr) -> Status {
    run(|| Ok(current()?.emulator.free(address)?))
}

pub(super) extern "C" fn free_in_stream(address: CUdeviceptr, stream: CUstream) -> Status {
    run(|| Ok(stream::of(stream)?.free(address)?))
}

pub(super) extern "C" fn free_pinned(address: *mut c_void) -> Status {
    free(address.addr() as CUdeviceptr)
}

pub(super) unsafe extern "C" fn copy_from_host(
    to: CUdeviceptr,
    from: *const c_void,
    bytes: usize,
    stream: CUstream,
) -> Status {
    // SAFETY: the caller gives that many bytes.
    run(|| Ok(stream::of(stream)?.write(to, unsafe { host_bytes(from, bytes) })?))
}

/// Waits for the stream, as the driver may for pageable memory.
pub(super) unsafe extern "C" fn copy_to_host(
    to: *mut c_void,
    from: CUdeviceptr,
    bytes: usize,
    stream: CUstream,
) -> Status {
    run(|| {
        stream::of(stream)?.synchronize()?;
        let copy = current()?.emulator.read(from, bytes)?;
        // SAFETY: the caller gives room for that many bytes.
        unsafe { ptr::copy_nonoverlapping(copy.as_ptr(), to.cast(), bytes) };
        Ok(())
    })
}

pub(super) extern "C" fn copy(
    to: CUdeviceptr,
    from: CUdeviceptr,
    bytes: usize,
    stream: CUstream,
) -> Status {
    run(|| {
        let (target, source) = (context::owner(to)?, context::owner(from)?);
        Ok(stream::of(stream)?.copy((&target.emulator, to), (&source.emulator, from), bytes)?)
    })
}

pub(super) extern "C" fn copy_between_devices(
    to: CUdeviceptr,
    to_context: CUcontext,
    from: CUdeviceptr,
    from_context: CUcontext,
    bytes: usize,
    stream: CUstream,
) -> Status {
    run(|| {
        let (target, source) = (context::of(to_context)?, context::of(from_context)?);
        Ok(stream::of(stream)?.copy((&target.emulator, to), (&source.emulator, from), bytes)?)
    })
}

fn fill(to: CUdeviceptr, pattern: &[u8], count: usize, stream: CUstream) -> Status {
    run(|| Ok(stream::of(stream)?.fill(to, pattern, count)?))
}

pub(super) extern "C" fn fill_8(
    to: CUdeviceptr,
    value: u8,
    count: usize,
    stream: CUstream,
) -> Status {
    fill(to, &[value], count, stream)
}

pub(super) extern "C" fn fill_16(
    to: CUdeviceptr,
    value: u16,
    count: usize,
    stream: CUstream,
) -> Status {
    fill(to, &value.to_le_bytes(), count, stream)
}

pub(super) extern "C" fn fill_32(
    to: CUdeviceptr,
    value: u32,
    count: usize,
    stream: CUstream,
) -> Status {
    fill(to, &value.to_le_bytes(), count, stream)
}
