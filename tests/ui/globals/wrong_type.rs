use ptx_runtime::{Result, Stream};

ptx_runtime::embed_ptx! {
    mod ops = "../../typed/kernels/kernels.ptx";

    static weights: [f32; 5];
    static gian: f64;
}

fn write(stream: &Stream) -> Result<()> {
    ops::globals::counter.write(stream, &1.0f32)?;
    ops::globals::limits.write(stream, &1u64)
}

fn main() {}
