gpu::embed_ptx!("kernels.ptx");

fn narrow(stream: &gpu::Stream, from: &gpu::Buffer<f32>, to: &mut gpu::Buffer<u16>) {
    let _ = unsafe { kernels::narrow(stream, gpu::LaunchConfig::new(1, 1), from, to) };
}

fn main() {}
