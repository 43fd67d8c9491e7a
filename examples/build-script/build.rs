//! Compiles `kernels/*.cu`, or takes `ptx/*.ptx` where there is no CUDA toolkit.

use ptx_build::{Build, Compiler};

fn main() {
    Build::new("kernels")
        .compiler(Compiler::new().arch("sm_75").cubins(["sm_80", "sm_90"]))
        .instantiate("scale.cu", "scale<float, 4>")
        .fallback("ptx")
        .run();
}
