use cudarc::driver::{CudaContext, DriverError, LaunchConfig, PushKernelArg};

fn main() -> Result<(), DriverError> {
    let context = CudaContext::new(0)?;
    let stream = context.new_stream()?;
    let module = context.load_module(include_str!("saxpy.ptx").into())?;
    let saxpy = module.load_function("saxpy")?;
    let x = stream.clone_htod(&[1.0f32; 1024])?;
    let mut y = stream.alloc_zeros::<f32>(1024)?;
    let mut launch = stream.launch_builder(&saxpy);
    launch.arg(&1024).arg(&2.0f32).arg(&x).arg(&mut y);
    unsafe { launch.launch(LaunchConfig::for_num_elems(1024))? };
    assert_eq!(stream.clone_dtoh(&y)?, vec![2.0; 1024]);
    Ok(())
}
