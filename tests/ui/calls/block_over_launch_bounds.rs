include!("../setup.rs");

#[derive(KernelLaunch)]
#[launch(kernel = kernels::clamp, block = 128)]
struct Clamp<'a>([f64; 2], &'a mut Buffer<f64>);

fn run(stream: &Stream, _: LaunchConfig) -> Result<()> {
    let mut values = stream.upload(&[9.0f64; 64])?;
    let clamp = Clamp([0.0, 2.0], &mut values);
    unsafe { clamp.launch(stream, LaunchConfig::for_elements(64))? };
    assert_eq!(stream.download(&values)?, [2.0; 64]);
    Ok(())
}
