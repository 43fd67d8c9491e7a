//! Triton's products of `f16` on the emulator's tensor cores, against a plain loop on the host.

use half::f16;

use crate::Result;
use crate::job::{Argument, Job, on_threads};
use crate::measure::{Run, least_times, print_row, timed, to_bytes};
use crate::peer::multiply;

const SIDE: usize = 512;
const TILES: usize = SIDE / 64;

/// A kernel that takes `(a, b, c, m, n, k, scratch, profile)`, and what its metadata asks for.
struct Product {
    instruction: &'static str,
    ptx: &'static str,
    kernel: &'static str,
    shared_bytes: u32,
}

const PRODUCTS: [Product; 3] = [
    Product {
        instruction: "mma",
        ptx: include_str!("../../../tests/triton/kernels/matmul.ptx"),
        kernel: "matmul",
        shared_bytes: 16384,
    },
    Product {
        instruction: "wgmma",
        ptx: include_str!("../../../tests/triton/kernels/matmul_tma_device.ptx"),
        kernel: "matmul_tma_device",
        shared_bytes: 49176,
    },
    Product {
        instruction: "tcgen05",
        ptx: include_str!("../../../tests/triton/kernels/matmul_sm100.ptx"),
        kernel: "matmul",
        shared_bytes: 24592,
    },
];
const SCRATCH_BYTES: usize = 384 * TILES * TILES;

/// Multiples of 1/64 below 1, so that every sum is exact. One kernel takes the transpose of its B,
/// so the matrix is symmetric.
fn matrix(seed: usize) -> Vec<f32> {
    let element = |at: usize| ((at / SIDE + seed) * (at % SIDE + seed) % 127) as f32 / 64.0 - 1.0;
    (0..SIDE * SIDE).map(element).collect()
}

fn to_halves(matrix: &[f32]) -> Vec<u8> {
    to_bytes(matrix, |value| f16::from_f32(value).to_le_bytes())
}

fn on_host(a: &[f32], b: &[f32]) -> Run {
    let mut c = vec![0.0; SIDE * SIDE];
    let (time, ()) = timed(|| multiply(SIDE, a, b, &mut c));
    Ok((time, to_halves(&c)))
}

fn on_emulator(product: &Product, a: &[f32], b: &[f32]) -> Run {
    let side = || Argument::Value((SIDE as u32).to_le_bytes().into());
    let job = Job {
        ptx: product.ptx,
        kernel: product.kernel,
        grid: [TILES as u32, TILES as u32, 1],
        block: [128, 1, 1],
        shared_bytes: product.shared_bytes,
        arguments: vec![
            Argument::Input(to_halves(a)),
            Argument::Input(to_halves(b)),
            Argument::Output(2 * SIDE * SIDE),
            side(),
            side(),
            side(),
            Argument::Output(SCRATCH_BYTES),
            Argument::Value(vec![0; 8]),
        ],
    };
    job.run(on_threads(1))
}

pub(crate) fn compare() -> Result {
    let (a, b) = (&matrix(1), &matrix(40));
    let [mma, wgmma, tcgen05] = PRODUCTS
        .each_ref()
        .map(|product| move || on_emulator(product, a, b));
    let times = least_times([&|| on_host(a, b), &mma, &wgmma, &tcgen05])?;
    println!("product of f16 on tensor cores, n = {SIDE}, CPU time");
    let names = ["native loop on f32"]
        .into_iter()
        .chain(PRODUCTS.map(|it| it.instruction));
    for (name, time) in names.zip(times) {
        print_row(
            name,
            time,
            time.div_duration_f64(times[0]),
            "times as long as the native loop",
        );
    }
    Ok(())
}
