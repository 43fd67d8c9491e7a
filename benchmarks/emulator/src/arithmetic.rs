//! Chains of one instruction, against a chain of `fma.f32`.

use std::hint::black_box;
use std::time::Duration;

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use crate::Result;
use crate::job::{Argument, Job, on_threads};
use crate::measure::{least_times, print_row, timed, to_bytes};

const THREADS: usize = 256;
const UNROLLED: usize = 32;
const ITERATIONS: usize = 511;

/// Each thread starts from a small whole number `%x`, and `%a` and `%b` are -1 and 3. So every
/// result is exact, also on a host that does not fuse.
fn kernel(step: &str) -> String {
    let steps = step.repeat(UNROLLED / step.matches(';').count());
    format!(
        ".version 7.8
        .target sm_90
        .address_size 64
        .entry chain(.param .u64 from, .param .u64 to, .param .b32 a, .param .b32 b) {{
            .reg .b32 %x, %a, %b, %thread, %count;
            .reg .b16 %half;
            .reg .u64 %address;
            .reg .pred %more;
            mov.u32 %thread, %tid.x;
            ld.param.u64 %address, [from];
            mad.wide.u32 %address, %thread, 4, %address;
            ld.global.b32 %x, [%address];
            ld.param.b32 %a, [a];
            ld.param.b32 %b, [b];
            mov.u32 %count, 0;
        again:
            {steps}
            add.u32 %count, %count, 1;
            setp.lt.u32 %more, %count, {ITERATIONS};
            @%more bra again;
            ld.param.u64 %address, [to];
            mad.wide.u32 %address, %thread, 4, %address;
            st.global.b32 [%address], %x;
        }}"
    )
}

/// How to make a `T` of a number, and bytes of that.
type Element<T, const BYTES: usize> = (fn(f32) -> T, fn(T) -> [u8; BYTES]);

/// The CPU time of a chain of `step` on the emulator, and of `native` on the host. A register holds
/// one `T` or two.
fn chain<T: Copy, const BYTES: usize>(
    step: &str,
    (number, encode): Element<T, BYTES>,
    native: impl Fn(&mut [T]),
) -> Result<[Duration; 2]> {
    let start: Vec<_> = (0..4 * THREADS / BYTES)
        .map(|it| number((it % 100) as f32))
        .collect();
    let register = |value| Argument::Value(encode(number(value)).repeat(4 / BYTES));
    let job = Job {
        ptx: &kernel(step),
        kernel: "chain",
        grid: [1; 3],
        block: [THREADS as u32, 1, 1],
        shared_bytes: 0,
        arguments: vec![
            Argument::Input(to_bytes(&start, encode)),
            Argument::Output(4 * THREADS),
            register(-1.0),
            register(3.0),
        ],
    };
    let on_host = || {
        let mut values = start.clone();
        let steps = ITERATIONS * UNROLLED / step.matches(';').count();
        let (time, ()) = timed(|| (0..steps).for_each(|_| native(black_box(&mut values))));
        Ok((time, to_bytes(&values, encode)))
    };
    least_times([&|| job.run(on_threads(1)), &on_host])
}

fn multiply_add(values: &mut [f32]) {
    let (a, b) = black_box((-1.0, 3.0));
    values.iter_mut().for_each(|x| *x = *x * a + b);
}

fn multiply_add_halves<T>(values: &mut [T])
where
    [T]: HalfFloatSliceExt,
{
    let mut singles = [0.0; 2 * THREADS];
    values.convert_to_f32_slice(&mut singles);
    multiply_add(&mut singles);
    values.convert_from_f32_slice(&singles);
}

fn round_trip<T: Copy + Default>(values: &mut [f32])
where
    [T]: HalfFloatSliceExt,
{
    let halves = &mut [T::default(); THREADS][..];
    halves.convert_from_f32_slice(values);
    halves.convert_to_f32_slice(values);
}

pub(crate) fn compare() -> Result {
    let single: Element<f32, 4> = (f32::from, f32::to_le_bytes);
    let fma = |ty| format!("fma.rn.{ty} %x, %x, %a, %b;");
    let cvt = |ty| format!("cvt.rn.{ty}.f32 %half, %x; cvt.f32.{ty} %x, %half;");
    let rows = [
        ("fma.f32", chain(&fma("f32"), single, multiply_add)?),
        ("fma.ftz.f32", chain(&fma("ftz.f32"), single, multiply_add)?),
        (
            "fma.f16x2",
            chain(
                &fma("f16x2"),
                (f16::from_f32, f16::to_le_bytes),
                multiply_add_halves,
            )?,
        ),
        (
            "fma.bf16x2",
            chain(
                &fma("bf16x2"),
                (bf16::from_f32, bf16::to_le_bytes),
                multiply_add_halves,
            )?,
        ),
        (
            "cvt to and from f16",
            chain(&cvt("f16"), single, round_trip::<f16>)?,
        ),
        (
            "cvt to and from bf16",
            chain(&cvt("bf16"), single, round_trip::<bf16>)?,
        ),
    ];
    println!(
        "{} instructions in each of {THREADS} threads, CPU time",
        UNROLLED * ITERATIONS
    );
    let [fma, _] = rows[0].1;
    for (name, [emulated, native]) in rows {
        let remark = format!(
            "times fma.f32, {:.1} times a native loop",
            emulated.div_duration_f64(native)
        );
        print_row(name, emulated, emulated.div_duration_f64(fma), &remark);
    }
    Ok(())
}
