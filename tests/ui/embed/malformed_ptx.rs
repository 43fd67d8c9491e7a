ptx_runtime::embed_ptx!(mod ops = "../../cases/reject/missing_comma.ptx");

fn main() {
    let _ = ops::MODULE.image();
}
