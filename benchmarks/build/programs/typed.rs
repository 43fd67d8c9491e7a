use ptx_runtime::{Device, LaunchConfig, embed_ptx};

embed_ptx!("saxpy.ptx");

fn main() -> ptx_runtime::Result<()> {
    let stream = Device::open(0)?.stream()?;
    let x = stream.upload(&[1.0f32; 1024])?;
    let mut y = stream.zeros::<f32>(1024)?;
    let config = LaunchConfig::for_elements(1024);
    unsafe { saxpy::saxpy(&stream, config, 1024, 2.0, &x, &mut y)? };
    assert_eq!(stream.download(&y)?, vec![2.0; 1024]);
    Ok(())
}
