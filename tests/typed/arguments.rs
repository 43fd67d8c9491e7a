//! The type table, row by row: right programs, many of which look wrong.

use std::ffi::c_void;

use half::{bf16, f16};
use ptx_runtime::{Buffer, DeviceCopy, DevicePtr, ErrorKind, Null, Opaque, Result, embed_ptx};

use crate::{Range, assert_fails, kernels, stream, threads};

embed_ptx!(mod bits = "kernels/bits.ptx");

#[test]
fn signatures_spell_what_was_recovered() {
    use std::any::TypeId;
    macro_rules! assert_signature {
        ($kernel:path, $($param:ty),*) => {{
            use $kernel as kernel;
            let expected = TypeId::of::<unsafe extern "C" fn($($param),*)>();
            assert_eq!(TypeId::of::<kernel::Signature>(), expected, stringify!($kernel));
        }};
    }
    assert_signature!(kernels::saxpy, u32, f32, *const f32, *mut f32);
    assert_signature!(kernels::integers, u8, u8, u16, u32, u64, *mut c_void);
    assert_signature!(kernels::clamp, Opaque<16, 8>, *mut f64);
    assert_signature!(kernels::fill, u64, i64, *const bool, *mut i64);
    assert_signature!(kernels::narrow, *const f32, *mut f16);
    assert_signature!(kernels::poke, *mut f32, *mut c_void);
    assert_eq!(
        (size_of::<Opaque<128, 64>>(), align_of::<Opaque<128, 64>>()),
        (128, 64)
    );
}

#[test]
fn a_bare_literal_works_at_every_width() -> Result<()> {
    let stream = stream()?;
    let mut out = stream.zeros::<i64>(5)?;
    unsafe { kernels::integers(&stream, threads(1), 1, -100, 65_535, -7, -9, &mut out)? };
    assert_eq!(stream.download(&out)?, [1, -100, 65_535, -7, -3]);

    let mask = stream.upload(&[1u8, 0, 1, 1, 1])?;
    unsafe { kernels::fill(&stream, threads(5), 3, -2, &mask, &mut out)? };
    assert_eq!(stream.download(&out)?, [-2, -100, -2, -7, -3]);
    Ok(())
}

#[test]
fn an_integer_of_unknown_sign_takes_either() -> Result<()> {
    let stream = stream()?;
    let mut out = stream.zeros::<i64>(5)?;
    let one = threads(1);
    unsafe { kernels::integers(&stream, one, true, -1i8, 2u16, 3u32, 3usize << 40, &mut out)? };
    assert_eq!(stream.download(&out)?, [1, -1, 2, 3, 1 << 40]);
    unsafe { kernels::integers(&stream, one, false, 255u8, -1i16, -3i32, -6isize, &mut out)? };
    assert_eq!(stream.download(&out)?, [0, -1, 65_535, -3, -2]);
    Ok(())
}

#[test]
fn an_i32_that_does_not_fit_launches_nothing() -> Result<()> {
    let stream = stream()?;
    let (mask, mut out) = (stream.upload(&[1u8])?, stream.zeros::<i64>(5)?);
    let (one, kind) = (threads(1), ErrorKind::InvalidArgument);
    for (byte, short, says) in [
        (
            256,
            0,
            "parameter 1 is an 8-bit integer, which cannot hold 256",
        ),
        (-129, 0, "cannot hold -129"),
        (
            0,
            65_536,
            "parameter 2 is a 16-bit integer, which cannot hold 65536",
        ),
        (0, -32_769, "cannot hold -32769"),
    ] {
        let result = unsafe { kernels::integers(&stream, one, 1, byte, short, 1, 3, &mut out) };
        assert_fails(result, kind, says);
    }
    let result = unsafe { kernels::fill(&stream, one, -1, 5, &mask, &mut out) };
    assert_fails(result, kind, "parameter 0 is a `u64`, which cannot hold -1");
    assert_eq!(stream.download(&out)?, [0; 5]);
    Ok(())
}

#[test]
fn untyped_bits_take_any_scalar_of_their_width() -> Result<()> {
    let stream = stream()?;
    let mut out = stream.zeros::<u64>(4)?;
    let one = threads(1);
    unsafe { bits::store(&stream, one, f16::ONE, 1.0, 1.0, 3.5, &mut out)? };
    let floats = [0x3c00, 0x3f80_0000, 0x3ff0 << 48, 3];
    assert_eq!(stream.download(&out)?, floats);
    unsafe { bits::store(&stream, one, 7, u32::MAX, -1, 0.0, &mut out)? };
    assert_eq!(stream.download(&out)?, [7, 0xffff_ffff, u64::MAX, 0]);
    Ok(())
}

#[test]
fn an_undecided_word_takes_an_integer_or_memory() -> Result<()> {
    let stream = stream()?;
    let (mut memory, mut out) = (stream.zeros::<f64>(1)?, stream.zeros::<i32>(1)?);
    macro_rules! is_set {
        ($word:expr) => {{
            unsafe { kernels::is_set(&stream, threads(1), $word, &mut out)? };
            stream.download(&out)?[0]
        }};
    }
    assert_eq!(
        [is_set!(0), is_set!(0usize), is_set!(Null), is_set!(&Null)],
        [0; 4]
    );
    assert_eq!(
        [
            is_set!(5),
            is_set!(&memory),
            is_set!(&mut memory),
            is_set!(memory.as_ptr())
        ],
        [1; 4]
    );
    Ok(())
}

#[test]
fn memory_seen_as_floats_may_be_bytes_arrays_or_structs() -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
    #[repr(C)]
    struct Complex {
        re: f32,
        im: f32,
    }

    let stream = stream()?;
    let bytes = stream.upload([1.0f32, 2.0].map(f32::to_le_bytes).as_flattened())?;
    let arrays = stream.upload(&[[10.0f32, 20.0]])?;
    let inferred = stream.upload(&[100.0, 200.0])?;
    let mut sum = stream.zeros::<Complex>(1)?;
    unsafe {
        kernels::saxpy(&stream, threads(2), 2, 1.0, &bytes, &mut sum)?;
        kernels::saxpy(&stream, threads(2), 2, 1.0, &arrays, &mut sum)?;
        kernels::saxpy(&stream, threads(2), 2, 1.0, &inferred, &mut sum)?;
    }
    assert_eq!(
        stream.download(&sum)?,
        [Complex {
            re: 111.0,
            im: 222.0
        }]
    );
    Ok(())
}

#[test]
fn halves_are_typed_or_raw() -> Result<()> {
    let stream = stream()?;
    let floats = stream.upload(&[1.5f32, -2.0])?;
    let (mut halves, mut out) = (stream.zeros::<f16>(2)?, stream.zeros::<f32>(2)?);
    unsafe { kernels::narrow(&stream, threads(2), &floats, &mut halves)? };
    unsafe { kernels::widen(&stream, threads(2), &halves, bf16::ONE, &mut out)? };
    assert_eq!(stream.download(&out)?, [2.5, -1.0]);

    let raw = stream.upload(&[0x3c00u16, 0x4000])?;
    unsafe { kernels::widen(&stream, threads(2), &raw, 0u16, &mut out)? };
    assert_eq!(stream.download(&out)?, [1.0, 2.0]);
    Ok(())
}

#[test]
fn a_mutable_variable_can_be_passed_twice_and_for_reading() -> Result<()> {
    let stream = stream()?;
    let (x, mut sum) = (stream.upload(&[1.0f32])?, stream.zeros::<f32>(1)?);
    let y: &mut Buffer<f32> = &mut stream.zeros(1)?;
    unsafe {
        kernels::saxpy(&stream, threads(1), 1, 2.0, &x, y)?;
        kernels::saxpy(&stream, threads(1), 1, 3.0, &x, y)?;
        kernels::saxpy(&stream, threads(1), 1, 2.0, y, &mut sum)?;
    }
    assert_eq!(
        (stream.download(y)?, stream.download(&sum)?),
        (vec![5.0], vec![10.0])
    );
    Ok(())
}

#[test]
fn views_pass_their_range() -> Result<()> {
    let stream = stream()?;
    let (x, mut y) = (stream.upload(&[1.0f32, 2.0, 3.0])?, stream.zeros::<f32>(4)?);
    unsafe {
        kernels::saxpy(
            &stream,
            threads(2),
            2,
            1.0,
            &x.slice(1..)?,
            &mut y.slice_mut(2..)?,
        )?;
    }
    assert_eq!(stream.download(&y)?, [0.0, 0.0, 2.0, 3.0]);
    Ok(())
}

#[test]
fn a_device_pointer_works_in_place() -> Result<()> {
    let stream = stream()?;
    let mut values = stream.upload(&[1.0f32, 2.0])?;
    let from = stream.device_ptr_mut(&mut values)?;
    let mut to = from;
    unsafe { kernels::saxpy(&stream, threads(2), 2, 2.0, &from, &mut to)? };
    assert_eq!(stream.download(&values)?, [3.0, 6.0]);
    Ok(())
}

#[test]
fn none_and_null_are_the_null_pointer() -> Result<()> {
    let stream = stream()?;
    let (bias, mut values) = (stream.upload(&[1.0f32])?, stream.zeros::<f32>(1)?);
    let mut flag = stream.zeros::<i32>(1)?;
    let (one, absent) = (threads(1), None::<&Buffer<f32>>);
    unsafe {
        kernels::add_bias(&stream, one, &Null, &mut values, &mut Null)?;
        kernels::add_bias(&stream, one, &absent, &mut values, &mut None::<Buffer<i32>>)?;
        kernels::add_bias(
            &stream,
            one,
            &DevicePtr::<f32>::null(),
            &mut values,
            &mut Null,
        )?;
    }
    assert_eq!(
        (stream.download(&values)?, stream.download(&flag)?),
        (vec![300.0], vec![0])
    );
    unsafe {
        kernels::add_bias(
            &stream,
            one,
            &Some(&bias),
            &mut values,
            &mut Some(&mut flag),
        )?;
    }
    assert_eq!(
        (stream.download(&values)?, stream.download(&flag)?),
        (vec![301.0], vec![1])
    );
    Ok(())
}

#[test]
fn a_store_that_cannot_be_ruled_out_is_allowed_and_ordered() -> Result<()> {
    let stream = stream()?;
    let other = stream.device().stream()?;
    let (values, mut slot) = (stream.upload(&[0.0f32, 4.0])?, stream.zeros::<u64>(1)?);
    unsafe { kernels::poke(&stream, threads(1), &values, &mut slot)? };
    assert_eq!(other.download(&values)?, [8.0, 4.0]);
    Ok(())
}

#[test]
fn an_aggregate_takes_any_value_of_its_size() -> Result<()> {
    let stream = stream()?;
    let mut values = stream.upload(&[-9.0f64, 0.5, 9.0])?;
    unsafe {
        kernels::clamp(
            &stream,
            threads(3),
            Range { low: -2, high: 3.0 },
            &mut values,
        )?;
    }
    assert_eq!(stream.download(&values)?, [-2.0, 0.5, 3.0]);
    unsafe { kernels::clamp(&stream, threads(3), [0.0f64, 1.0], &mut values)? };
    assert_eq!(stream.download(&values)?, [0.0, 0.5, 1.0]);
    Ok(())
}

#[test]
fn a_struct_that_holds_buffers_keeps_their_ordering() -> Result<()> {
    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C)]
    struct Span {
        data: DevicePtr<f32>,
        length: usize,
    }

    let first = stream()?;
    let (second, third) = (first.device().stream()?, first.device().stream()?);
    let (ones, mut x, mut y) = (
        first.upload(&[1.0f32; 2])?,
        first.zeros::<f32>(2)?,
        first.zeros::<f32>(2)?,
    );
    unsafe { kernels::saxpy(&first, threads(2), 2, 7.0, &ones, &mut x)? };

    let to = Span {
        data: second.device_ptr_mut(&mut y)?,
        length: 2,
    };
    let from = Span {
        data: second.device_ptr(&x)?,
        length: 2,
    };
    unsafe { kernels::negate(&second, threads(2), to, from)? };
    drop(x);
    assert_eq!(third.download(&y)?, [-7.0; 2]);
    Ok(())
}
