ptx_runtime::embed_ptx! {
    mod ops = "../../typed/kernels/kernels.ptx";

    fn step(mode: i16, values: &mut [i32]);
    fn is_set(word: u64) -> i32;
    #[symbol = "saxpy"]
    fn axpy(n: i32, a: f32, x: *const f32, y: *mut f32);
    const gain: f64;
}

fn main() {
    // The other declarations still stand.
    let _ = ops::axpy::KERNEL.symbol();
}
