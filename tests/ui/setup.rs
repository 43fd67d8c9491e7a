// What the calls and their twins share: nvcc's `extern "C"` kernels, with nothing declared.

#[allow(unused_imports)]
use ptx_runtime::{Buffer, DeviceCopy, KernelLaunch, LaunchConfig, Null, Result, Stream};

ptx_runtime::embed_ptx!("../typed/kernels/kernels.ptx");

fn main() -> Result<()> {
    run(&ptx_runtime::Device::emulated()?.stream()?, LaunchConfig::for_elements(1).block(1))
}
