//! The standard headers that NVRTC lacks, and the user's own.

use std::collections::BTreeSet;

use ptx_build::Compiler;

use crate::{assert_has, folder_with, tool};

const STANDARD: [&str; 21] = [
    "stdint.h",
    "cstdint",
    "stddef.h",
    "cstddef",
    "limits.h",
    "climits",
    "float.h",
    "cfloat",
    "math.h",
    "cmath",
    "stdio.h",
    "cstdio",
    "stdlib.h",
    "cstdlib",
    "string.h",
    "cstring",
    "assert.h",
    "cassert",
    "stdbool.h",
    "limits",
    "type_traits",
];

const TOOLKIT: [&str; 10] = [
    "cuda_runtime.h",
    "cuda_fp16.h",
    "cuda_bf16.h",
    "mma.h",
    "cuda_pipeline.h",
    "cooperative_groups.h",
    "cuda/std/cstdint",
    "cuda/std/cfloat",
    "cuda/std/cmath",
    "cuda/atomic",
];

fn including<'a>(headers: impl IntoIterator<Item = &'a &'a str>, code: &str) -> String {
    headers
        .into_iter()
        .map(|name| format!("#include <{name}>\n"))
        .collect::<String>()
        + code
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn constants_and_types_are_those_of_nvcc() {
    let source = include_str!("kernels/constants.cu");
    let folder = folder_with(&[("k.cu", source.as_bytes())]);
    let theirs = tool(&folder, &["nvcc", "-ptx", "k.cu", "-o", "/dev/stdout"]);
    let ours = Compiler::new().compile("k.cu", source).unwrap();

    let variables = |ptx: &str| -> BTreeSet<String> {
        ptx.lines()
            .filter(|line| line.contains("_of_"))
            .map(str::to_owned)
            .collect()
    };
    let (ours, theirs) = (variables(ours.ptx()), variables(&theirs));
    assert!(theirs.len() > 150);
    assert_eq!(
        ours.symmetric_difference(&theirs).collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn infinity_and_nan_are_constants_and_need_no_include() {
    let source = "__device__ float top = INFINITY, unknown = NAN;
                  __global__ void k(float* x) { x[0] = fmaxf(x[0], -INFINITY); x[1] = NAN; }";
    let compiled = Compiler::new().compile("k.cu", source).unwrap();
    let value = |name: &str| {
        let (_, rest) = compiled.ptx().split_once(&format!("{name} = 0f")).unwrap();
        f32::from_bits(u32::from_str_radix(&rest[..8], 16).unwrap())
    };
    assert_eq!(value("top"), f32::INFINITY);
    assert!(value("unknown").is_nan() && value("unknown").is_sign_positive());
    assert!(!compiled.ptx().contains("div.") && !compiled.ptx().contains("rcp."));
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn standard_and_toolkit_headers_mix_in_either_order_without_warnings() {
    let code = "__global__ void k(float* x, std::uint64_t n, __half* h) {
        static_assert(std::is_same<uint64_t, cuda::std::uint64_t>::value, \"\");
        assert(n < SIZE_MAX);
        std::memcpy(x, x + 1, sizeof *x);
        std::printf(\"%f\", std::pow(*x, 0.5) + sqrt(n) + std::numeric_limits<float>::max());
        *h = std::isnan(*x) ? INFINITY : FLT_MAX / INT_MAX;
    }";
    for source in [
        including(STANDARD.iter().chain(&TOOLKIT), code),
        including(TOOLKIT.iter().chain(&STANDARD), code),
    ] {
        let compiled = Compiler::new()
            .arch("sm_80")
            .compile("k.cu", &source)
            .unwrap();
        assert_eq!(compiled.warnings(), "");
    }
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn the_driver_s_header_compiles_once_its_functions_count_as_device_functions() {
    let source = "#include <cuda.h>\n__device__ int size = sizeof(CUtensorMap);";
    let compiled = Compiler::new()
        .option("-default-device")
        .compile("k.cu", source)
        .unwrap();
    assert_has(compiled.ptx(), "size = 128;");
    assert!(!compiled.ptx().contains("ptx_build"));
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_header_of_the_user_s_may_have_a_standard_name() {
    let folder = folder_with(&[
        (
            "k.cu",
            b"#include \"math.h\"\n#include <stdint.h>\n__device__ int32_t x = MINE;",
        ),
        (
            "math.h",
            b"#include <math.h>\n#include \"two.h\"\n#define MINE (TWO * M_PI)",
        ),
        ("two.h", b"#define TWO 2"),
        ("compat/stdint.h", b"typedef float int32_t;"),
    ]);
    let compiler = Compiler::new().include(folder.path().join("compat"));
    let compiled = compiler.compile_file(folder.path().join("k.cu")).unwrap();
    assert_has(
        compiled.ptx(),
        &format!(".f32 x = 0f{:08X};", std::f32::consts::TAU.to_bits()),
    );
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn files_as_windows_editors_save_them() {
    let folder = folder_with(&[
        (
            "k.cu",
            b"\xEF\xBB\xBF#include \"lib/a.h\"\r\n// caf\xE9\r\n__device__ int x = A;",
        ),
        (
            "lib/a.h",
            b"\xEF\xBB\xBF#include \"b.h\"\r\n#warning second line\r\n#define A (B + 1)",
        ),
        ("lib/b.h", b"#define B \\\r\n 41\r\n"),
    ]);
    let compiled = Compiler::new()
        .compile_file(folder.path().join("k.cu"))
        .unwrap();
    assert_has(compiled.ptx(), "x = 42;");
    assert_has(
        compiled.warnings(),
        &format!("{}:2: warning", folder.path().join("lib/a.h").display()),
    );
}
