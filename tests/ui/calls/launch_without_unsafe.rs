include!("../setup.rs");

fn run(stream: &Stream, config: LaunchConfig) -> Result<()> {
    kernels::saxpy(stream, config, 0, 2.0, &Null, &mut Null)?;
    Ok(())
}
