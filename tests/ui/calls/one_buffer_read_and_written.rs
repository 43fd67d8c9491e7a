include!("../setup.rs");

fn run(stream: &Stream, config: LaunchConfig) -> Result<()> {
    let mut y = stream.zeros::<f32>(1)?;
    unsafe { kernels::saxpy(stream, config, 1, 2.0, &y, &mut y)? };
    Ok(())
}
