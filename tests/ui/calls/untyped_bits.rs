include!("../setup.rs");

ptx_runtime::embed_ptx!("../../typed/kernels/bits.ptx");

fn run(stream: &Stream, config: LaunchConfig) -> Result<()> {
    unsafe { bits::store(stream, config, 0, 1.0f64, 1.0f32, 1u32, &mut Null)? };
    Ok(())
}
