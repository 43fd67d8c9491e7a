//! Each race is reported, and its right twin gives its result with no report.

use std::sync::LazyLock;

use ptx_runtime::emulator::{FaultKind, Settings};
use ptx_runtime::{Device, LaunchConfig, Module, Result};

use crate::support::{BLOCK, CLUSTER, GRID, check_right, compile, fault, module, orders, sum};

static FLAGS: LazyLock<Module> = LazyLock::new(|| module(include_bytes!("kernels/flags.ptx")));
static IDIOMS: LazyLock<Module> = LazyLock::new(|| module(include_bytes!("kernels/idioms.ptx")));

fn check_twins(module: &Module, name: &str, config: LaunchConfig, expected: i32) {
    check_right(module, &format!("{name}_right"), config, expected);
    for settings in orders() {
        let fault = fault(settings, module, &format!("{name}_faulty"), config);
        assert_eq!(fault.kind, FaultKind::Race, "{fault}");
    }
}

/// Each line has a kernel, its blocks and threads, and its result.
macro_rules! twins {
    ($source:ident, $module:ident; $($name:ident: $blocks:literal x $threads:literal => $expected:expr;)*) => {
        mod $source {
            use super::*;

            $(#[test]
            fn $name() {
                check_twins(&$module, stringify!($name), LaunchConfig::new($blocks, $threads), $expected);
            })*

            #[test]
            #[ignore = "needs the CUDA toolkit"]
            fn the_newer_back_end_gets_the_same_verdicts() {
                let module = compile(concat!(stringify!($source), ".cu"), &["-arch=sm_120"]);
                $(check_twins(&module, stringify!($name), LaunchConfig::new($blocks, $threads), $expected);)*
            }
        }
    };
}

twins! { block, BLOCK;
    zero_then_add: 1 x 256 => sum(256);
    unrelated_atomic: 1 x 64 => 31;
    sum_read_too_early: 1 x 128 => sum(128);
    one_of_many_readers: 1 x 1024 => 3 + 4;
    one_of_many_lanes: 1 x 32 => 3 + 4;
    same_value_from_every_lane: 1 x 128 => sum(128);
    found_flag: 1 x 128 => 1;
    scratch_reused: 1 x 128 => 3 * sum(128);
    scan_in_place: 1 x 64 => sum(64);
    volatile_tail: 1 x 128 => sum(128);
    volatile_row: 1 x 64 => sum(32);
    shared_flag: 1 x 64 => 9;
    one_lane_waits: 1 x 64 => 32;
    shuffle_is_no_barrier: 1 x 32 => 31;
    overwritten_after_shuffle: 1 x 32 => sum(32);
    logits_overwritten: 1 x 128 => 77;
    reversed_in_global: 1 x 64 => 63;
    packed_bits: 1 x 32 => -1;
    vector_overlaps_scalar: 1 x 128 => 127;
    hoisted_load: 1 x 64 => sum(64);
    hoisted_condition: 1 x 64 => 5;
    widened_load: 1 x 64 => 3;
    dropped_after_barrier: 1 x 64 => 1;
}

twins! { grid, GRID;
    lost_update: 8 x 1 => sum(8);
    histogram: 8 x 64 => 8;
    block_scoped_atomic: 4 x 64 => sum(64);
    zeroed_by_first_block: 4 x 64 => sum(256);
    tiles_overlap: 4 x 64 => 5;
    stencil_in_place: 4 x 64 => 1;
    highest_block_taken_for_last: 8 x 32 => sum(8);
    last_block: 200 x 32 => sum(200 * 32);
    fence_too_narrow: 8 x 32 => sum(8 * 32);
    fence_before_barrier: 8 x 64 => sum(8 * 64);
    fence_after_barrier: 8 x 64 => sum(8 * 64);
    one_of_many_blocks: 300 x 1 => sum(5);
    spin_lock: 3 x 40 => sum(120);
    block_lock: 8 x 64 => sum(8);
    volatile_flag: 6 x 1 => sum(6);
    flag_past_the_cache: 6 x 1 => sum(6);
    release_and_acquire: 2 x 1 => 6;
    look_back: 150 x 32 => sum(150 * 32);
    shifted_in_place: 6 x 64 => 65;
    grid_barrier: 5 x 64 => 3 * 64;
    compare_and_swap_loop: 4 x 64 => 255;
    same_table_from_every_block: 100 x 64 => 100 * sum(65);
    queue: 4 x 64 => 255;
}

twins! { cluster, CLUSTER;
    neighbours_tile: 4 x 64 => 64;
    cluster_sum: 4 x 64 => sum(256);
    through_global: 4 x 64 => 64;
}

twins! { idioms, IDIOMS;
    classifier: 2 x 64 => sum(201) - 101;
    norm_backward: 6 x 64 => 6 * 2;
    single_pass_sum: 70 x 64 => sum(70 * 64);
    register_tail: 1 x 128 => sum(256);
    padded_scan: 1 x 128 => sum(128);
    up_and_down_sweep: 1 x 64 => sum(127);
    byte_histogram: 1 x 64 => 256 / 8;
    transposed_tiles: 1 x 64 => 56 + 120 + 184;
    search_levels: 1 x 128 => 128;
    swapped_maximum: 1 x 128 => 97;
    ticket_lock: 3 x 64 => 16 * sum(12) + 12;
    ordered_lock: 8 x 64 => sum(9);
    persistent_blocks: 3 x 64 => sum(20 * 64);
    bucket_locks: 3 x 64 => 3 * 64 / 4;
}

twins! { flags, FLAGS;
    volatile_sum: 1 x 128 => sum(128);
    volatile_counter: 4 x 32 => 5;
    volatile_results: 8 x 32 => sum(9);
    volatile_maximum: 4 x 1 => 7;
    mailbox: 1 x 64 => 9;
    flag_not_awaited: 2 x 1 => 6;
    swap_not_retried: 2 x 64 => sum(128);
}

#[test]
fn harmless_races_on_volatile_memory_are_silent() {
    check_right(
        &FLAGS,
        "rows_without_guards",
        LaunchConfig::new(1, 128),
        sum(128),
    );
    check_right(&FLAGS, "scan_of_rows", LaunchConfig::new(1, 128), sum(128));
    check_right(&FLAGS, "acknowledged", LaunchConfig::new(2, 1), 3);
    check_right(&FLAGS, "search_until_found", LaunchConfig::new(4, 64), 700);
}

#[test]
fn a_swap_may_follow_a_plain_read() {
    check_right(&FLAGS, "first_claim_wins", LaunchConfig::new(4, 64), 1);
    check_right(&IDIOMS, "hash_insert", LaunchConfig::new(4, 64), 50);
    check_right(
        &IDIOMS,
        "swapped_bytes",
        LaunchConfig::new(2, 64),
        0x0808_0808,
    );
}

#[test]
fn the_last_lane_of_an_atomic_acquires_from_the_others() {
    for blocks in [1, 5] {
        check_right(
            &IDIOMS,
            "every_thread_fences",
            LaunchConfig::new(blocks, 32),
            2,
        );
    }
}

#[test]
fn managed_memory_is_checked_too() -> Result<()> {
    let kernel = GRID.kernel::<unsafe extern "C" fn(*const i32, *mut i32)>("lost_update_faulty")?;
    let stream = Device::emulated()?.stream()?;
    let (a, mut b) = (stream.upload(&[1, 2])?, stream.managed::<i32>(1)?);
    // SAFETY: the emulator checks every access.
    unsafe { kernel.launch(&stream, LaunchConfig::new(2, 1), (&a, &mut b)) }?;
    let error = stream.synchronize().unwrap_err();
    assert_eq!(error.fault().unwrap().kind, FaultKind::Race);
    Ok(())
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn nvidias_libraries_are_silent() {
    let block = |threads| LaunchConfig::new(1, threads);
    let cooperative = |blocks| LaunchConfig::new(blocks, 64).cooperative();
    let module = compile("library.cu", &["-arch=sm_80"]);
    for (name, config, expected) in [
        ("wide_tile", block(256), 3 * sum(128) + 128 * sum(3)),
        ("wide_tile_collectives", block(256), sum(64) + 3),
        ("grid_sync", cooperative(5), 3 * 64),
        ("aggregated_atomic", LaunchConfig::new(3, 100), 100),
        ("semaphore", LaunchConfig::new(3, 8), sum(24)),
        ("block_reduce", block(96), 3 * (sum(96) + sum(50))),
        ("block_scan", block(96), 3 * (sum(95) + sum(96))),
        ("odd_warps", block(7), (1..=7).map(sum).sum()),
        ("block_sorts", block(64), 255),
        ("warp_sort", block(64), 215),
        ("block_histogram", block(64), 2 * 8),
        ("device_scan", cooperative(70), sum(70 * 64)),
        ("device_scan_with_flags", cooperative(70), sum(70 * 64)),
    ] {
        check_right(&module, name, config, expected);
    }
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_report_gives_both_accesses_with_their_source_lines() {
    let module = compile("grid.cu", &["-arch=sm_80", "-lineinfo"]);
    let line_of = |text| {
        let mut lines = include_str!("kernels/grid.cu").lines();
        format!(
            "grid.cu:{}",
            lines.position(|line| line.contains(text)).unwrap() + 1
        )
    };
    let fault = fault(
        Settings::default(),
        &module,
        "last_block_faulty",
        LaunchConfig::new(2, 32),
    );
    let (cause, position) = (&fault.cause, fault.position.to_string());
    assert!(
        cause.starts_with("4-byte read at offset 8 of the allocation #2"),
        "{fault}"
    );
    assert!(
        cause.contains("after the write by thread (0, 0, 0) of block (0, 0, 0)"),
        "{fault}"
    );
    assert!(cause.contains(&line_of("b[2 + B] = sum;")), "{fault}");
    assert!(position.contains(&line_of("sum += values[i];")), "{fault}");
    assert_eq!((fault.thread, fault.block), ([7, 0, 0], [1, 0, 0]));
}
