//! Families: one generic function for `affine_f32`, `affine_f64` and so on.

use ptx_runtime::{Device, LaunchConfig, Result, Stream, embed_ptx};

embed_ptx! {
    mod ops = "ops.ptx";

    /// `to = from * mul + add`. The file has `affine_bf16` only if it is compiled for `sm_80`.
    #[members(f32, f64, i32)]
    #[optional(bf16)]
    fn affine<T>(count: usize, from: *const T, to: *mut T, mul: T, add: T);

    /// Converts each element.
    #[members((f32 | f64 | i32, u8), (u8, f32))]
    fn cast<S, D>(count: usize, from: *const S, to: *mut D);
}

/// Generic code names the families that it uses as bounds, so a missing kernel is a type error.
fn quantise<T>(stream: &Stream, values: &[T], scale: T, zero_point: T) -> Result<Vec<u8>>
where
    T: ops::affine::Member + ops::cast::Member<u8>,
{
    let count = values.len();
    let config = LaunchConfig::for_elements(count);
    let values = stream.upload(values)?;
    let mut scaled = stream.zeros::<T>(count)?;
    let mut bytes = stream.zeros::<u8>(count)?;
    // SAFETY: every buffer has `count` elements.
    unsafe {
        ops::affine(
            stream,
            config,
            count,
            &values,
            &mut scaled,
            scale,
            zero_point,
        )?;
        ops::cast(stream, config, count, &scaled, &mut bytes)?;
    }
    stream.download(&bytes)
}

fn main() -> Result<()> {
    let device = Device::open_or_emulated(0)?;
    if device.is_emulated() {
        println!("No GPU here: emulating one on the CPU.");
    }
    let stream = device.stream()?;

    let steps = [-3i8, -1, 0, 2, 7];
    let expected = steps.map(|step| (step * 10 + 50).cast_unsigned());
    assert_eq!(
        quantise(&stream, &steps.map(f32::from), 10.0, 50.0)?,
        expected
    );
    assert_eq!(
        quantise(&stream, &steps.map(f64::from), 10.0, 50.0)?,
        expected
    );
    assert_eq!(quantise(&stream, &steps.map(i32::from), 10, 50)?, expected);
    println!("family: f32, f64 and i32 all give {expected:?}, as on the host.");
    Ok(())
}
