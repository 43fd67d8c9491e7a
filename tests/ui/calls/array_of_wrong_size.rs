include!("../setup.rs");

fn run(stream: &Stream, config: LaunchConfig) -> Result<()> {
    unsafe { kernels::clamp(stream, config, [0.0f64; 3], &mut Null)? };
    Ok(())
}
