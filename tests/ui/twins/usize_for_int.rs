include!("../setup.rs");

fn run(stream: &Stream, config: LaunchConfig) -> Result<()> {
    let x = stream.upload(&[3.0f32])?;
    let mut y = stream.zeros::<f32>(1)?;
    unsafe { kernels::saxpy(stream, config, x.len() as i32, 2.0, &x, &mut y)? };
    assert_eq!(stream.download(&y)?, [6.0]);
    Ok(())
}
