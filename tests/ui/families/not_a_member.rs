use ptx_runtime::{Buffer, Element, LaunchConfig, Result, Stream};

ptx_runtime::embed_ptx! {
    mod ops = "../../../examples/family/ops.ptx";

    #[members((f32 | f64, u8), (u8, f32))]
    fn cast<S, D>(n: usize, from: *const S, to: *mut D);

    #[members(f32, f64)]
    fn affine<T>(n: usize, from: *const T, to: *mut T, mul: T, add: T);
}

unsafe fn concrete(stream: &Stream, from: &Buffer<u8>, to: &mut Buffer<u8>) -> Result<()> {
    unsafe { ops::affine(stream, LaunchConfig::new(1, 1), 1, from, to, 2, 1) }
}

unsafe fn generic<T: Element>(stream: &Stream, from: &Buffer<T>, to: &mut Buffer<u8>) -> Result<()> {
    unsafe { ops::cast(stream, LaunchConfig::new(1, 1), 1, from, to) }
}

fn main() {}
