#[derive(Clone, Copy, ptx_runtime::DeviceCopy)]
#[repr(C)]
pub struct Range(i16, f32);

type Scalar = i32;

ptx_runtime::embed_ptx! {
    mod ops = "../../typed/kernels/kernels.ptx";

    fn clamp(range: Range, values: *mut f64);
    fn saxpy(n: i32, a: Scalar, x: *const f32, y: *mut f32);
    fn step(mode: String, values: *mut i32);
    fn scale_f32_4(values: *mut Scalar, by: f32);
    fn scale_f64_4(values: *mut [f64; 2], by: f64);
    static limits: Opaque<16, 8>;
}

fn main() {}
