//! PTX that the ISA allows and compilers seldom write.

use std::process::Command;

use ptx_runtime::emulator::{FaultKind, POISON};
use ptx_runtime::{LaunchConfig, Result};

use crate::support::{emulator, fault, module, run, snippet};

fn results(name: &str, threads: u32, count: usize) -> Result<Vec<u32>> {
    let module = module(include_str!("kernels/handwritten.ptx"));
    run(
        &emulator(),
        &module,
        name,
        LaunchConfig::new(1, threads),
        &vec![0; count],
        37,
    )
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn ptxas_accepts_it() {
    let toolkit = std::env::var("CUDA_HOME").expect("CUDA_HOME is set by tools/toolkit.sh");
    let mut ptxas = Command::new(format!("{toolkit}/bin/ptxas"));
    ptxas.args([
        "-arch=sm_90",
        "-o",
        "/dev/null",
        "tests/emulator/kernels/handwritten.ptx",
    ]);
    assert!(ptxas.status().unwrap().success());
}

#[test]
fn initialisers_nest_leave_zeros_and_hold_addresses() {
    assert_eq!(
        results("initialisers", 1, 4).unwrap(),
        [2, 0, 4, (-1.5f32).to_bits()]
    );
}

#[test]
fn arguments_can_be_registers() {
    assert_eq!(results("register_arguments", 1, 1).unwrap(), [42]);
}

#[test]
fn each_lane_takes_its_own_entry_of_a_branch_table() {
    assert_eq!(results("branch_table", 3, 3).unwrap(), [11, 1, 111]);
    let past_the_end = fault(results("branch_table", 4, 4));
    assert_eq!(
        (past_the_end.kind, past_the_end.thread),
        (FaultKind::InvalidOperand, [3, 0, 0])
    );
}

#[test]
fn inner_names_hide_outer_ones() {
    assert_eq!(results("nested_names", 1, 2).unwrap(), [2, 1]);
}

#[test]
fn vectors_pack_and_unpack() {
    let (low, high) = (0x3333_4444, 0x1111_2222);
    let expected = [
        low,
        high,
        0x4444_1111,
        0x3333_3333,
        high,
        low,
        high,
        0xffff_ff80,
    ];
    assert_eq!(results("packing", 1, 8).unwrap(), expected);
}

#[test]
fn collectives_have_second_results() {
    assert_eq!(results("election", 32, 3).unwrap(), [1, 5, 0xf800_0000]);
}

#[test]
fn a_shuffle_from_a_lane_that_takes_no_part_gives_poison() {
    let body = "shfl.sync.idx.b32 %n, %n, 9, 31, -1; st.u32 [%data], %n;";
    let read = |threads| {
        run(
            &emulator(),
            &snippet("", body),
            "test",
            LaunchConfig::new(1, threads),
            &[0],
            5,
        )
    };
    assert_eq!(read(10).unwrap(), [5]);
    assert_eq!(read(9).unwrap(), [POISON as u32]);
}
