use ptx_runtime::{Buffer, KernelLaunch};

ptx_runtime::embed_ptx!("../../typed/kernels/kernels.ptx");

#[derive(KernelLaunch)]
#[launch(kernel = kernels::saxpy)]
struct WrongScalar<'a> {
    n: i32,
    a: f64,
    x: &'a Buffer<f32>,
    y: &'a mut Buffer<f32>,
}

#[derive(KernelLaunch)]
#[launch(kernel = kernels::saxpy)]
struct WrongElement<'a> {
    n: i32,
    a: f32,
    x: &'a Buffer<i32>,
    y: &'a mut Buffer<f32>,
}

#[derive(KernelLaunch)]
#[launch(kernel = kernels::step)]
struct MissingField {
    mode: i16,
}

#[derive(KernelLaunch)]
struct NoKernel {
    n: i32,
}

fn main() {}
