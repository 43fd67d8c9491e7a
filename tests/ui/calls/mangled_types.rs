include!("../setup.rs");

fn run(stream: &Stream, config: LaunchConfig) -> Result<()> {
    let (mask, mut out) = (stream.zeros::<i32>(1)?, stream.zeros::<u64>(1)?);
    unsafe { kernels::fill(stream, config, 1u32, 1i64, &mask, &mut out)? };
    Ok(())
}
