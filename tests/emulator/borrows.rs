//! What the caller's borrows and lifetimes promise is checked in the kernel.

use ptx_runtime::emulator::FaultKind;
use ptx_runtime::{DevicePtr, Kernel, LaunchConfig, Result};

use crate::support::{BUGS, assert_contains, emulator, fault, kernel};

/// Stores 7 at `target[offset]`, unless the offset is negative, and reads `target[0]`.
fn store_through() -> Kernel<unsafe extern "C" fn(*mut i32, *const i32, i32)> {
    BUGS.kernel("store_through").unwrap()
}

fn one_thread() -> LaunchConfig {
    LaunchConfig::new(1, 1)
}

#[test]
fn a_write_through_a_shared_borrow_is_reported() {
    let store_at = |offset| {
        let stream = emulator().stream()?;
        let (mut out, target) = (stream.zeros::<i32>(1)?, stream.upload(&[3, 4])?);
        // SAFETY: the emulator checks every access.
        unsafe { store_through().launch(&stream, one_thread(), (&mut out, &target, offset)) }?;
        stream.download(&out)
    };
    assert_eq!(store_at(-1).unwrap(), [3]);
    let fault = fault(store_at(1));
    assert_eq!(fault.kind, FaultKind::ReadOnly);
    assert_contains(&fault, "which has 8 bytes and was passed as `&`");
}

#[test]
fn a_raw_pointer_may_write_anywhere_in_its_allocation() -> Result<()> {
    let stream = emulator().stream()?;
    let mut data = stream.zeros::<i32>(4)?;
    let alias = stream.device_ptr_mut(&mut data)?;
    // SAFETY: both arguments lie in `data`.
    unsafe {
        store_through().launch(
            &stream,
            one_thread(),
            (&mut data.slice_mut(..1)?, &alias, 3),
        )
    }?;
    assert_eq!(stream.download(&data)?, [0, 0, 0, 7]);
    Ok(())
}

#[test]
fn a_view_is_as_much_a_bound_as_an_allocation() {
    let fill = |end| {
        let stream = emulator().stream()?;
        let mut data = stream.zeros::<u32>(100)?;
        let (fill, config) = (
            kernel(&BUGS, "global_overrun_right"),
            LaunchConfig::new(1, 64),
        );
        // SAFETY: the emulator checks every access.
        unsafe { fill.launch(&stream, config, (&mut data.slice_mut(10..end)?, 0)) }?;
        stream.download(&data)
    };
    assert_eq!(
        fill(74).unwrap(),
        [vec![0; 10], vec![1; 64], vec![0; 26]].concat()
    );
    let fault = fault(fill(73));
    assert_eq!(
        (fault.kind, fault.thread),
        (FaultKind::OutOfBounds, [63, 0, 0])
    );
    assert_contains(
        &fault,
        "at offset 252 of the view from byte 40 of the allocation",
    );
}

#[test]
fn use_after_free_is_reported_though_memory_was_allocated_since() {
    let read = |free_first: bool| {
        let stream = emulator().stream()?;
        let mut buffer = Some(stream.upload(&[3])?);
        let pointer = stream.device_ptr(buffer.as_ref().unwrap())?;
        buffer.take_if(|_| free_first);
        let mut out = stream.upload(&[0])?;
        // SAFETY: the emulator checks every access.
        unsafe { store_through().launch(&stream, one_thread(), (&mut out, &pointer, -1)) }?;
        stream.download(&out)
    };
    assert_eq!(read(false).unwrap(), [3]);
    let fault = fault(read(true));
    assert_eq!(fault.kind, FaultKind::UseAfterFree);
    assert_contains(&fault, "which has 4 bytes and has been freed");
}

#[test]
fn host_memory_is_out_of_reach() -> Result<()> {
    let mut host = [1];
    let pointer = DevicePtr::<i32>::from_raw(host.as_mut_ptr().expose_provenance() as u64);
    let stream = emulator().stream()?;
    let mut out = stream.zeros::<i32>(1)?;
    // SAFETY: the emulator checks every access.
    unsafe { store_through().launch(&stream, one_thread(), (&mut out, &pointer, 0)) }?;
    assert_contains(&fault(stream.synchronize()), "outside every allocation");
    assert_eq!(std::hint::black_box(host), [1]);
    Ok(())
}

#[test]
fn managed_memory_is_shared_with_the_host_and_still_checked() {
    let fill = |length| {
        let stream = emulator().stream()?;
        let mut data = stream.managed::<u32>(length)?;
        data.as_mut_slice()?.fill(41);
        let (increment, config) = (
            kernel(&BUGS, "global_underrun_right"),
            LaunchConfig::new(1, 64),
        );
        // SAFETY: the emulator checks every access.
        unsafe { increment.launch(&stream, config, (&mut data, 0)) }?;
        Ok(data.as_slice()?.to_vec())
    };
    assert_eq!(fill(64).unwrap(), [42; 64]);
    assert_eq!(fault(fill(63)).kind, FaultKind::OutOfBounds);
}
