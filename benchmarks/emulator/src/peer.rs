//! A vector sum and a tiled product: against ptoxide on the same PTX, and on one core against two.

use std::hint::black_box;

use ptoxide::{Context, LaunchParams};

use crate::Result;
use crate::job::{Argument, Job, on_threads};
use crate::measure::{Run, median, print_row, rounds, timed, to_bytes};

const PTX: &str = include_str!("kernels.ptx");

/// A launch of a kernel that takes `(a, b, c, n)`.
struct Case {
    kernel: &'static str,
    grid: [u32; 3],
    block: [u32; 3],
    n: usize,
    a: Vec<f32>,
    b: Vec<f32>,
    /// Computes the part of `c` that starts at an index.
    native: fn(&Self, usize, &mut [f32]),
}

/// Small whole numbers, so that every sum is exact.
fn numbers(count: usize, modulus: usize) -> Vec<f32> {
    (0..count).map(|index| (index % modulus) as f32).collect()
}

/// Adds to `c` the product of some rows of a matrix and a square matrix of side `n`, in the order of
/// loops that the compiler vectorises.
pub(crate) fn multiply(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    for (a, c) in black_box(a).chunks_exact(n).zip(c.chunks_exact_mut(n)) {
        for (a, b) in a.iter().zip(b.chunks_exact(n)) {
            c.iter_mut().zip(b).for_each(|(c, b)| *c += a * b);
        }
    }
}

impl Case {
    fn vector_add(n: usize) -> Self {
        Self {
            kernel: "vector_add",
            grid: [n as u32 / 256, 1, 1],
            block: [256, 1, 1],
            n,
            a: numbers(n, 1009),
            b: numbers(n, 13),
            native: |case, start, c| {
                let pairs = case.a[start..].iter().zip(&case.b[start..]);
                c.iter_mut().zip(pairs).for_each(|(c, (a, b))| *c = a + b);
            },
        }
    }

    fn matrix_product(n: usize) -> Self {
        Self {
            kernel: "matrix_product",
            grid: [n as u32 / 16, n as u32 / 16, 1],
            block: [16, 16, 1],
            n,
            a: numbers(n * n, 7),
            b: numbers(n * n, 13),
            native: |case, start, c| multiply(case.n, &case.a[start..], &case.b, c),
        }
    }

    fn on_host(&self, threads: usize) -> Run {
        let mut c = black_box(vec![0.0; self.a.len()]);
        // Touches its pages, as the emulator's allocation does.
        c.fill(0.0);
        let share = c.len() / threads;
        let (time, ()) = timed(|| {
            let (first, others) = c.split_at_mut(share);
            std::thread::scope(|scope| {
                for (index, c) in (1..).zip(others.chunks_mut(share)) {
                    scope.spawn(move || (self.native)(self, index * share, c));
                }
                (self.native)(self, 0, first);
            })
        });
        Ok((time, to_bytes(&c, f32::to_le_bytes)))
    }

    fn on_emulator(&self, threads: usize) -> Run {
        let job = Job {
            ptx: PTX,
            kernel: self.kernel,
            grid: self.grid,
            block: self.block,
            shared_bytes: 0,
            arguments: vec![
                Argument::Input(to_bytes(&self.a, f32::to_le_bytes)),
                Argument::Input(to_bytes(&self.b, f32::to_le_bytes)),
                Argument::Output(size_of_val(&self.a[..])),
                Argument::Value((self.n as u64).to_le_bytes().into()),
            ],
        };
        job.run(on_threads(threads))
    }

    fn on_ptoxide(&self) -> Run {
        use ptoxide::Argument;
        let mut context = Context::new_with_module(PTX)?;
        let mut result = vec![0.0; self.a.len()];
        let [a, b, c] = [(); 3].map(|()| context.alloc::<f32>(result.len()));
        context.write(a, &self.a);
        context.write(b, &self.b);
        let ([columns, rows, _], [width, height, _]) = (self.grid, self.block);
        let launch = LaunchParams::func(self.kernel)
            .grid2d(columns, rows)
            .block2d(width, height);
        let arguments = [
            Argument::ptr(a),
            Argument::ptr(b),
            Argument::ptr(c),
            Argument::U64(self.n as u64),
        ];
        let (time, outcome) = timed(|| context.run(launch, &arguments));
        outcome?;
        context.read(c, &mut result);
        Ok((time, to_bytes(&result, f32::to_le_bytes)))
    }
}

pub(crate) fn compare() -> Result {
    for case in [Case::vector_add(1 << 20), Case::matrix_product(192)] {
        let rounds = rounds([
            &|| case.on_host(1),
            &|| case.on_ptoxide(),
            &|| case.on_emulator(1),
            &|| case.on_emulator(2),
        ])?;
        println!("{}, n = {}, wall time", case.kernel, case.n);
        let names = [
            "native loop",
            "ptoxide",
            "all checks, one core",
            "all checks, two cores",
        ];
        for (index, name) in names.into_iter().enumerate() {
            print_row(
                name,
                median(&rounds, |times| times[index].wall),
                median(&rounds, |times| {
                    times[1].wall.div_duration_f64(times[index].wall)
                }),
                "times as fast as ptoxide",
            );
        }
    }
    Ok(())
}

pub(crate) fn compare_cores() -> Result {
    for case in [Case::vector_add(1 << 22), Case::matrix_product(384)] {
        let rounds = rounds([
            &|| case.on_host(1),
            &|| case.on_host(2),
            &|| case.on_emulator(1),
            &|| case.on_emulator(2),
        ])?;
        println!("{}, n = {}, wall time on two cores", case.kernel, case.n);
        for (name, one, two) in [("native loop", 0, 1), ("all checks", 2, 3)] {
            let remark = format!(
                "times as fast as on one, in {:.2} times the CPU time",
                median(&rounds, |times| times[two]
                    .cpu
                    .div_duration_f64(times[one].cpu))
            );
            let speed = median(&rounds, |times| {
                times[one].wall.div_duration_f64(times[two].wall)
            });
            print_row(
                name,
                median(&rounds, |times| times[two].wall),
                speed,
                &remark,
            );
        }
    }
    Ok(())
}
