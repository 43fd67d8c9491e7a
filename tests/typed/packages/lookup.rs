gpu::embed_ptx!("kernels.ptx");

fn main() {
    let _ = kernels::MODULE.kernel::<kernels::saxpy::Signature>("saxpy");
}
