include!("../setup.rs");

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Range {
    low: i16,
    high: f64,
}

fn run(stream: &Stream, config: LaunchConfig) -> Result<()> {
    let mut values = stream.upload(&[9.0f64])?;
    let range = Range { low: 1, high: 2.0 };
    unsafe { kernels::clamp(stream, config, range, &mut values)? };
    assert_eq!(stream.download(&values)?, [2.0]);
    Ok(())
}
