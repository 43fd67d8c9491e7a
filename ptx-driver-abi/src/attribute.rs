//! The IDs of attributes, named as in `cuda.h` without their prefix.

#![allow(missing_docs, reason = "`cuda.h` documents them")]

/// Values of `CUdevice_attribute`.
pub mod device {
    pub const MAX_THREADS_PER_BLOCK: u32 = 1;
    pub const MAX_BLOCK_DIM_X: u32 = 2;
    pub const MAX_BLOCK_DIM_Z: u32 = 4;
    pub const MAX_GRID_DIM_X: u32 = 5;
    pub const MAX_GRID_DIM_Z: u32 = 7;
    pub const WARP_SIZE: u32 = 10;
    pub const MULTIPROCESSOR_COUNT: u32 = 16;
    pub const MAX_THREADS_PER_MULTIPROCESSOR: u32 = 39;
    pub const COMPUTE_CAPABILITY_MAJOR: u32 = 75;
    pub const COMPUTE_CAPABILITY_MINOR: u32 = 76;
    pub const CONCURRENT_MANAGED_ACCESS: u32 = 89;
    pub const COOPERATIVE_LAUNCH: u32 = 95;
    pub const MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: u32 = 97;
    pub const MEMORY_POOLS_SUPPORTED: u32 = 115;
    pub const CLUSTER_LAUNCH: u32 = 120;
}

/// Values of `CUfunction_attribute`.
pub mod function {
    pub const MAX_THREADS_PER_BLOCK: u32 = 0;
    pub const SHARED_SIZE_BYTES: u32 = 1;
    pub const CONST_SIZE_BYTES: u32 = 2;
    pub const LOCAL_SIZE_BYTES: u32 = 3;
    pub const NUM_REGS: u32 = 4;
    pub const MAX_DYNAMIC_SHARED_SIZE_BYTES: u32 = 8;
    pub const NON_PORTABLE_CLUSTER_SIZE_ALLOWED: u32 = 14;
}

/// Values of `CUlaunchAttributeID`.
pub mod launch {
    pub const COOPERATIVE: u32 = 2;
    pub const CLUSTER_DIMENSION: u32 = 4;
    pub const PROGRAMMATIC_STREAM_SERIALIZATION: u32 = 6;
}
