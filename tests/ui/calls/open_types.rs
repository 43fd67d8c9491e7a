include!("../setup.rs");

fn run(stream: &Stream, config: LaunchConfig) -> Result<()> {
    let (host, mut out) = (0i32, stream.zeros::<i32>(1)?);
    unsafe { kernels::is_set(stream, config, &host, &mut out)? };
    unsafe { kernels::integers(stream, config, 0, 0, 0, 0, &out, &mut Null)? };
    unsafe { kernels::step(stream, config, 1u32, &mut [0i32])? };
    unsafe { kernels::clamp(stream, config, (0.0, 1.0), &mut Null)? };
    Ok(())
}
