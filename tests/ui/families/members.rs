ptx_runtime::embed_ptx! {
    mod ops = "../../../examples/family/ops.ptx";

    #[members(f32, bf16, u16 | u64)]
    fn affine<T>(n: usize, from: *const T, to: *mut T, mul: T, add: f32);

    #[symbol = "affine_{T}"]
    #[members(f32, f64, i32)]
    fn affine_by_f32<T>(n: usize, from: *const T, to: *mut T, mul: f32, add: T);

    #[symbol = "cast_{S}_u8"]
    #[members((f32, u8))]
    fn cast<S, D>(n: usize, from: *const S, to: *mut D);
}

fn main() {}
