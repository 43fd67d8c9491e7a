ptx_runtime::embed_ptx! {
    mod ops = "../../typed/kernels/kernels.ptx";

    fn saxpy(n: usize, a: i32, x: *const f32, y: *const f32);
    fn step(mode: i16);
    fn is_set(word: u64, out: *mut i32, extra: u8);
    fn fill(n: *const u8, value: i64, mask: *const bool, out: *mut f64);
}

// A refused declaration still has its launcher, so this is no further error.
unsafe fn call(stream: &ptx_runtime::Stream, config: ptx_runtime::LaunchConfig) {
    let _ = unsafe { ops::step(stream, config, 1) };
}

fn main() {}
