//! `DeviceCopy` and `KernelLaunch`.

use std::marker::PhantomData;

use ptx_runtime::{Buffer, DeviceCopy, DevicePtr, ErrorKind, KernelLaunch, LaunchConfig};
use ptx_runtime::{Null, Result, View, ViewMut, embed_ptx};

use crate::{Range, assert_fails, kernels, stream, threads};

#[test]
fn a_generic_struct_is_a_value_and_an_element() -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
    #[repr(C)]
    struct Vector<T, const N: usize = 2>([T; N], PhantomData<T>)
    where
        T: PartialEq;

    let stream = stream()?;
    let mut values = stream.upload(&[Vector([-4.0f64, 0.5, 4.0], PhantomData)])?;
    unsafe {
        kernels::clamp(
            &stream,
            threads(3),
            Vector([0.0f64, 2.0], PhantomData),
            &mut values,
        )?;
    }
    assert_eq!(stream.download(&values)?[0].0, [0.0, 0.5, 2.0]);
    Ok(())
}

#[test]
fn a_struct_that_is_only_passed_may_hold_a_bool() -> Result<()> {
    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C)]
    struct Flags {
        low: [bool; 2],
        high: f64,
    }

    let stream = stream()?;
    let mut values = stream.zeros::<f64>(1)?;
    let flags = Flags {
        low: [true, false],
        high: 5.0,
    };
    unsafe { kernels::clamp(&stream, threads(1), flags, &mut values)? };
    assert_eq!(stream.download(&values)?, [1.0]);
    Ok(())
}

#[test]
fn another_crates_type_can_be_vouched_for() -> Result<()> {
    use std::num::Wrapping;

    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(transparent)]
    struct Count(#[device_copy(unsafe(plain_data))] Wrapping<i32>);

    let stream = stream()?;
    let mut counts = stream.upload(&[Count(Wrapping(41))])?;
    unsafe { kernels::step(&stream, threads(1), 0, &mut counts)? };
    assert_eq!(stream.download(&counts)?[0].0, Wrapping(42));
    Ok(())
}

#[derive(KernelLaunch)]
#[launch(kernel = kernels::saxpy, block = 4)]
struct Saxpy<'a> {
    n: i32,
    a: f32,
    x: &'a Buffer<f32>,
    y: &'a mut Buffer<f32>,
}

#[test]
fn a_constant_block_shapes_the_launch() -> Result<()> {
    let stream = stream()?;
    let (x, mut y) = (stream.upload(&[1.0; 10])?, stream.zeros(10)?);
    // Five elements need two blocks of four threads, so eight of the ten are reached.
    let saxpy = Saxpy {
        n: 10,
        a: 2.0,
        x: &x,
        y: &mut y,
    };
    unsafe { saxpy.launch(&stream, LaunchConfig::for_elements(5))? };
    assert_eq!(
        stream.download(&y)?,
        [2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 0.0, 0.0]
    );

    let result = unsafe {
        Saxpy {
            n: 10,
            a: 2.0,
            x: &x,
            y: &mut y,
        }
        .launch(&stream, threads(8))
    };
    assert_fails(
        result,
        ErrorKind::InvalidLaunch,
        "is 8 x 1 x 1, but `#[launch]` fixes it at 4 x 1 x 1",
    );
    Ok(())
}

#[test]
fn a_block_may_be_a_tuple_of_constants_at_the_bound() -> Result<()> {
    const WIDTH: u32 = 2;

    #[derive(KernelLaunch)]
    #[launch(block = (WIDTH, 64 / WIDTH), kernel = kernels::clamp)]
    struct Clamp<'a>(Range, ViewMut<'a, f64>);

    let stream = stream()?;
    let mut values = stream.zeros(3)?;
    let clamp = Clamp(Range { low: 1, high: 2.0 }, values.slice_mut(1..)?);
    // No block at all: threads that differ only in `y` would race.
    unsafe { clamp.launch(&stream, LaunchConfig::new(0, (2, 32)))? };
    assert_eq!(stream.download(&values)?, [0.0; 3]);
    Ok(())
}

#[test]
fn fields_that_are_memory_are_lent() -> Result<()> {
    #[derive(KernelLaunch)]
    #[launch(kernel = kernels::add_bias)]
    struct AddBias<'a> {
        bias: Option<View<'a, f32>>,
        values: DevicePtr<f32>,
        flag: Null,
    }

    let stream = stream()?;
    let (bias, mut sum) = (stream.upload(&[1.0, 2.0])?, stream.zeros(1)?);
    let values = stream.device_ptr_mut(&mut sum)?;
    for bias in [None, Some(bias.slice(1..)?)] {
        unsafe {
            AddBias {
                bias,
                values,
                flag: Null,
            }
            .launch(&stream, threads(1))?;
        }
    }
    assert_eq!(stream.download(&sum)?, [102.0]);
    Ok(())
}

#[test]
fn a_read_only_field_passes_where_a_parameter_may_be_a_pointer() -> Result<()> {
    #[derive(KernelLaunch)]
    #[launch(kernel = kernels::is_set)]
    struct IsSet<'a>(Option<View<'a, u8>>, &'a mut Buffer<i32>);

    let stream = stream()?;
    let (bytes, mut out) = (stream.zeros(1)?, stream.zeros(1)?);
    for (word, expected) in [(Some(bytes.slice(..)?), 1), (None, 0)] {
        unsafe { IsSet(word, &mut out).launch(&stream, threads(1))? };
        assert_eq!(stream.download(&out)?, [expected]);
    }
    Ok(())
}

#[test]
fn a_macro_can_give_the_repr() -> Result<()> {
    macro_rules! mode {
        ($repr:ty) => {
            #[derive(Clone, Copy, DeviceCopy)]
            #[repr($repr)]
            enum Mode {
                Subtract = 1,
            }
        };
    }
    mode!(i16);
    embed_ptx! {
        #[declared_only]
        mod ops = "kernels/kernels.ptx";
        fn step(mode: Opaque<2, 2>, values: *mut i32);
    }

    let stream = stream()?;
    let mut values = stream.zeros(1)?;
    unsafe { ops::step(&stream, threads(1), Mode::Subtract, &mut values)? };
    assert_eq!(stream.download(&values)?, [-1]);
    Ok(())
}

#[no_implicit_prelude]
mod without_a_prelude {
    use crate::Range;

    ::ptx_runtime::embed_ptx! {
        mod ops = "kernels/kernels.ptx";
        fn clamp(range: Range, values: *mut f64);
    }

    #[derive(::ptx_runtime::KernelLaunch)]
    #[launch(kernel = ops::clamp, block = 1)]
    struct Clamp<'a>(Range, ::ptx_runtime::ViewMut<'a, f64>);

    #[test]
    fn a_declared_kernel_launches() -> ::ptx_runtime::Result<()> {
        let stream = crate::stream()?;
        let mut values = stream.zeros(1)?;
        let clamp = Clamp(Range { low: 2, high: 3.0 }, values.slice_mut(..)?);
        unsafe { clamp.launch(&stream, crate::threads(1))? };
        ::core::assert_eq!(stream.download(&values)?, [2.0]);
        ::core::result::Result::Ok(())
    }
}

#[test]
fn a_generic_struct_launches_a_family() -> Result<()> {
    embed_ptx! {
        #[declared_only]
        mod ops = "kernels/kernels.ptx";
        #[symbol = "scale<{T}, 4>"]
        #[members(f32, u32)]
        fn scale<T>(values: *mut T, by: T);
    }

    #[derive(KernelLaunch)]
    #[launch(kernel = ops::scale::<T>, block = 1)]
    struct Scale<'a, T: ops::scale::Member> {
        values: &'a mut Buffer<T>,
        by: T,
    }

    let stream = stream()?;
    let mut values = stream.upload(&[5u32])?;
    unsafe {
        Scale {
            values: &mut values,
            by: 3,
        }
        .launch(&stream, LaunchConfig::for_elements(1))?;
    }
    assert_eq!(stream.download(&values)?, [60]);
    Ok(())
}
