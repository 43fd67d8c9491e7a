use ptx_runtime::embed_ptx;

embed_ptx!();
embed_ptx!(PATH);
embed_ptx!(concat!(env!("NO_SUCH_VARIABLE"), "/ops.ptx"));
embed_ptx!(pub ops = "ops.ptx");

fn main() {}
