ptx_runtime::embed_ptx!("/no/such/folder/saxpy.ptx");

fn main() {
    let _ = saxpy::saxpy::KERNEL.symbol();
    let _ = saxpy::IMAGE;
}
