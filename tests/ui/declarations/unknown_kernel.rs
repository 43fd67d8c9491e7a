ptx_runtime::embed_ptx! {
    mod ops = "../../typed/kernels/kernels.ptx";

    fn sapxy(n: i32, a: f32, x: *const f32, y: *mut f32);
    #[symbol = "scale<float, 8>"]
    fn scale8(values: *mut f32, by: f32);
    fn step(mode: _, values: _);
    fn step(mode: i16, values: *mut i32);
}

ptx_runtime::embed_ptx! {
    mod overloads = "../../cases/accept/names_mangled_overloads.ptx";

    fn scale(values: *mut f32, n: i32);
    fn transpose();
}

ptx_runtime::embed_ptx! {
    mod textures = "../../cases/accept/opaque_params.ptx";

    fn sample(a: u8, texture: u64, b: u8, surface: u64, out: _);
}

fn main() {}
