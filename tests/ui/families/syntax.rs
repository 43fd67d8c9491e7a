ptx_runtime::embed_ptx! {
    mod unlisted = "../../../examples/family/ops.ptx";
    fn affine<T>(n: usize, from: *const T, to: *mut T, mul: T, add: T);
}

ptx_runtime::embed_ptx! {
    mod unpaired = "../../../examples/family/ops.ptx";
    #[members(f32, u8)]
    fn cast<S, D>(n: usize, from: *const S, to: *mut D);
}

ptx_runtime::embed_ptx! {
    mod open = "../../../examples/family/ops.ptx";
    #[members((f32, u8))]
    fn cast<S, D>(n: _, from: *const S, to: *mut D);
}

fn main() {}
