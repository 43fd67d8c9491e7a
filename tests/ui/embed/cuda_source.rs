ptx_runtime::embed_ptx!("../../typed/kernels/kernels.cu");

fn main() {}
