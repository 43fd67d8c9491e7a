use ptx_runtime::KernelLaunch;

ptx_runtime::embed_ptx!("../../cases/accept/launch_bounds.ptx");

#[derive(KernelLaunch)]
#[launch(kernel = launch_bounds::exactly, block = (8, 16))]
struct WrongShape(u64);

#[derive(KernelLaunch)]
#[launch(kernel = launch_bounds::few_regs, block = 2048)]
struct TooLarge(u32);

fn main() {}
