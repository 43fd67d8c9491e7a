include!("../setup.rs");

ptx_runtime::embed_ptx!(mod small = "../../corpus/binary/small.nvcc-13.0.sm_90.cubin");

fn run(stream: &Stream, config: LaunchConfig) -> Result<()> {
    let host = [0.0f32];
    unsafe { small::amplify(stream, config, 1u64, &host, &mut Null)? };
    unsafe { small::amplify(stream, config, 1, 0u32, &mut Null)? };
    Ok(())
}
