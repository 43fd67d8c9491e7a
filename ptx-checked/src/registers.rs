//! Keeps a checked kernel within the registers of its original.
//!
//! Left to itself, ptxas gives about one checked kernel in ten so many more that fewer warps fit a
//! multiprocessor. Past 64, a block of 1,024 threads cannot even be launched.

/// A multiprocessor's registers are in this many parts, and a warp stays in one.
const PARTS: u32 = 4;
/// The registers that a part has for each lane of its warps.
const LANE_REGISTERS: u32 = 512;
/// A thread gets registers in multiples of this.
const UNIT: u32 = 8;
const MAX_REGISTERS: u32 = 255;

/// Adds `.maxnreg` to kernels of a rewritten module, so that none loses occupancy.
///
/// Each item has a kernel's `Kernel::register_limit_at`, in ascending order, and the registers that
/// its original takes on a device whose multiprocessors hold at most `max_threads`.
///
/// # Panics
///
/// If the offsets are not those of this module.
pub fn limit_registers(ptx: &[u8], kernels: &[(usize, u32)], max_threads: u32) -> Vec<u8> {
    let (mut limited, mut copied) = (Vec::new(), 0);
    for &(at, registers) in kernels {
        limited.extend(&ptx[copied..at]);
        limited.extend(format!(" .maxnreg {}", budget(registers, max_threads)).bytes());
        copied = at;
    }
    limited.extend(&ptx[copied..]);
    limited
}

/// The most registers with which as many warps fit as with these.
fn budget(registers: u32, max_threads: u32) -> u32 {
    let allocated = registers.clamp(1, MAX_REGISTERS).next_multiple_of(UNIT);
    let warps = (LANE_REGISTERS / allocated)
        .min(max_threads / 32 / PARTS)
        .max(1);
    (LANE_REGISTERS / warps / UNIT * UNIT).min(MAX_REGISTERS)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The steps of NVIDIA's occupancy calculator, for `sm_80`, `sm_86` and `sm_75`.
    #[test]
    fn a_budget_is_the_end_of_a_step() {
        let steps = [32, 40, 48, 56, 64, 72, 80, 96, 128, 168, 255];
        for (max_threads, first) in [(2048, 32), (1536, 40), (1024, 64)] {
            for registers in 0..=255 {
                let step = steps.into_iter().find(|&end| end >= registers.max(first));
                assert_eq!(Some(budget(registers, max_threads)), step, "{registers}");
            }
        }
    }
}
