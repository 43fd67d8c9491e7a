//! Every producer's output embeds, compiles, and has the layout that ptxas gave it.

use ptx_runtime::embed_ptx;

/// Embeds each file, and checks one of its kernels against the sizes that ptxas recorded.
macro_rules! producers {
    ($($module:ident = $path:literal, $kernel:ident: $sizes:expr;)*) => {$(
        embed_ptx!(mod $module = concat!("../corpus/", $path));

        #[test]
        fn $module() {
            assert_eq!($module::$kernel::KERNEL.param_sizes(), $sizes);
        }
    )*};
}

producers! {
    nvcc_12_1_scalars = "nvcc-12.1/scalars.sm_75.ptx", fill_value: [8, 4, 8, 8, 8, 4];
    nvcc_12_1_linked = "nvcc-12.1/linked.sm_75.rdc.ptx", calls_external: [8, 8, 8];
    nvcc_12_1_bigparams = "nvcc-12.1/bigparams.sm_80.ptx", near_32k: [8, 32000, 2];
    nvcc_13_0_mangled = "nvcc-13.0/mangled.sm_80.rdc.ptx", scale_f32_const_ptr_f32_ptr_f32: [8, 8, 4];
    nvcc_13_0_overaligned = "nvcc-13.0/overaligned.sm_90a.ptx", aligned32: [1, 32, 8];
    nvcc_13_0_structs = "nvcc-13.0/structs.sm_80.debug.ptx", builtin_vectors: [1, 8, 12, 16, 16, 4, 12, 8];
    nvcc_13_0_module = "nvcc-13.0/module.sm_100.lineinfo.ptx", checked: [8, 8, 4];
    nvcc_13_3_pointers = "nvcc-13.3/pointers.sm_120.ptx", atomics: [8, 8, 8, 8, 8, 8];
    nvcc_13_3_scalars = "nvcc-13.3/scalars.sm_120.ptx", fill_value: [8, 4, 8, 8, 8, 4];
    nvcc_13_3_cluster = "nvcc-13.3/cluster.sm_100a.ptx", at_most_four: [8];
    nvcc_13_3_tensor = "nvcc-13.3/tensor.sm_120.ptx", wmma_tile: [8, 8, 8, 4];
    nvrtc_13_0_structs = "nvrtc-13.0/structs.sm_90.ptx", builtin_vectors: [1, 8, 12, 16, 16, 4, 12, 8];
    nvrtc_13_0_algorithms = "nvrtc-13.0/algorithms.sm_100.ptx", layernorm: [8, 8, 8, 8, 8, 4, 4];
    clang_19_mangled = "clang-19/mangled.sm_75.ptx", hidden: [8, 4];
    clang_19_module = "clang-19/module.sm_80.ptx", checked: [8, 8, 4];
    clang_19_opencl = "clang-19/opencl.sm_75.ptx", cl_spaces: [8, 8, 8, 1];
    triton_3_9_scalar_mix = "triton-3.9/scalar_mix.sm_90a.ptx", scalar_mix: [8, 1, 1, 2, 8, 4, 8, 8, 8];
    triton_3_9_tma_fetch = "triton-3.9/tma_fetch.sm_90a.ptx", tma_fetch: [128, 4, 4, 8, 8, 8, 8, 8];
    numba_scale_add = "numba/scale_add.sm_75.ptx", numba_kernels_scale_add: [4, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8];
    numba_raw_pointers = "numba/raw_pointers.sm_80.ptx", numba_kernels_raw_pointers: [8, 8, 1, 4, 4];
    rustc_1_95_kernels = "rustc-1.95/kernels.sm_75.ptx", scalars: [1, 1, 2, 4, 8, 4, 8, 16, 8];
}
