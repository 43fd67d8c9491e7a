//! How many blocks a multiprocessor of `sm_80` holds, as `cuda_occupancy.h` computes it.

use ptx_reader::{LaunchBounds, Usage};

/// The block of a kernel that does not state its own.
pub const DEFAULT_THREADS: u32 = 256;

pub const MAX_THREADS: u32 = 2048;
const MAX_WARPS: u32 = MAX_THREADS / 32;
const MAX_BLOCKS: u32 = 32;
const PARTITIONS: u32 = 4;
const PARTITION_REGISTERS: u32 = 16_384;
/// A warp gets registers in multiples of this.
const REGISTER_UNIT: u32 = 256;
const SHARED_BYTES: u64 = 164 << 10;
const SHARED_UNIT: u64 = 128;
/// What the driver takes from each block.
const RESERVED_SHARED_BYTES: u64 = 1024;

pub fn block_threads(bounds: &LaunchBounds) -> u32 {
    let shape = bounds.required_block.or(bounds.max_block);
    shape.map_or(DEFAULT_THREADS, |shape| shape.iter().product())
}

/// Dynamic shared memory is taken as none, which leaves registers the most to spoil.
pub fn resident_blocks(usage: &Usage, threads: u32) -> u32 {
    let warp_registers = (32 * usage.registers.max(1)).next_multiple_of(REGISTER_UNIT);
    let warps = MAX_WARPS.min(PARTITION_REGISTERS / warp_registers * PARTITIONS);
    let shared = (usage.shared_bytes + RESERVED_SHARED_BYTES).next_multiple_of(SHARED_UNIT);
    (warps / threads.div_ceil(32))
        .min((SHARED_BYTES / shared) as u32)
        .min(MAX_BLOCKS)
}
