//! `scalars.cu`. Signed values are negative and unsigned ones have their top bit set, so that a
//! wrong extension shows.

use half::{bf16, f16};

use crate::data::{numbers, tabulate};
use crate::run::{Run, THREADS, grid, one_thread};

checks![
    no_params,
    signed_scalars,
    unsigned_scalars,
    float_scalars,
    half_scalars,
    enum_scalars,
    wide_scalars,
    unused_scalars,
    fill_value,
    widen_signed,
    widen_unsigned,
    narrow_floats,
    masked_halves,
    forty,
];

/// It has no result but to finish, which `launch` asserts.
fn no_params(run: &Run) {
    run.launch(grid(), &[]);
}

/// Likewise.
fn unused_scalars(run: &Run) {
    run.launch(grid(), &[&1f32, &2f64, &3i64, &4, &1u8]);
}

fn signed_scalars(run: &Run) {
    let out = run.zeros::<i64>(THREADS);
    run.launch(
        grid(),
        &[&-3i8, &-400i16, &-70_000, &-5_000_000_000i64, &out],
    );
    assert_eq!(run.download(&out), [-5_000_070_403; THREADS]);
}

fn unsigned_scalars(run: &Run) {
    let out = run.zeros::<u64>(70);
    run.launch(
        grid(),
        &[
            &200u8,
            &(1u64 << 63),
            &50_000u16,
            &3_000_000_000u32,
            &70usize,
            &out,
        ],
    );
    assert_eq!(run.download(&out), [(1 << 63) + 3_000_050_200; 70]);
}

fn float_scalars(run: &Run) {
    let out = run.zeros::<f64>(THREADS);
    for (negate, expected) in [(0u8, -3.25), (1, -10.75)] {
        run.launch(grid(), &[&negate, &2.5f64, &1.5f32, &-7i8, &out]);
        assert_eq!(run.download(&out), [expected; THREADS]);
    }
}

fn half_scalars(run: &Run) {
    let half = |value| f16::from_f32(value).to_bits();
    let pair = u32::from(half(99.0)) << 16 | u32::from(half(-0.25));
    let out = run.zeros::<f32>(THREADS);
    run.launch(
        grid(),
        &[&half(1.5), &bf16::from_f32(-96.0).to_bits(), &pair, &out],
    );
    assert_eq!(run.download(&out), [-94.75; THREADS]);
}

fn enum_scalars(run: &Run) {
    let out = run.zeros::<i32>(THREADS);
    for (channel, rounding, ticket, expected) in [(1u8, 0, 1i64, 5), (2, 2, -1, 2)] {
        run.launch(grid(), &[&channel, &rounding, &ticket, &out]);
        assert_eq!(run.download(&out), [expected; THREADS]);
    }
}

fn wide_scalars(run: &Run) {
    let (a, b) = (-(5i128 << 70) - 1, (9u128 << 100) + (1 << 63) + 2);
    let out = run.zeros::<u64>(2);
    run.launch(one_thread(), &[&-4i8, &a, &b, &out]);
    let sum = b.wrapping_add_signed(a - 4);
    assert_eq!(run.download(&out), [sum as u64, (sum >> 64) as u64]);
}

fn fill_value(run: &Run) {
    let (singles, doubles) = (run.zeros::<f32>(THREADS), run.zeros::<f64>(THREADS));
    let integers = run.zeros::<i32>(THREADS);
    run.launch(
        grid(),
        &[&singles, &0.1f32, &doubles, &0.2f64, &integers, &-3],
    );
    assert_eq!(run.download(&singles), [0.1; THREADS]);
    assert_eq!(run.download(&doubles), [0.2; THREADS]);
    assert_eq!(run.download(&integers), [-3; THREADS]);
}

fn widen_signed(run: &Run) {
    let (a, b) = (numbers::<i8>(THREADS, 1), numbers::<i16>(THREADS, 2));
    let (c, d) = (numbers::<i32>(THREADS, 3), numbers::<i64>(THREADS, 4));
    let out = run.zeros::<f64>(THREADS);
    run.launch(
        grid(),
        &[
            &run.upload(&a),
            &run.upload(&b),
            &run.upload(&c),
            &run.upload(&d),
            &out,
        ],
    );
    let sum = |i: usize| f64::from(a[i]) + f64::from(b[i]) + f64::from(c[i]) + d[i] as f64;
    assert_eq!(run.download(&out), tabulate(THREADS, sum));
}

fn widen_unsigned(run: &Run) {
    // One operand in each thread is large, and the others are small enough for it to show.
    let large = |operand: usize, i: usize| {
        if i % 4 == operand {
            !(i as u64)
        } else {
            i as u64
        }
    };
    let (a, b) = (
        tabulate(THREADS, |i| large(0, i) as u8),
        tabulate(THREADS, |i| large(1, i) as u16),
    );
    let (c, d) = (
        tabulate(THREADS, |i| large(2, i) as u32),
        tabulate(THREADS, |i| large(3, i)),
    );
    let out = run.zeros::<f32>(THREADS);
    run.launch(
        grid(),
        &[
            &run.upload(&a),
            &run.upload(&b),
            &run.upload(&c),
            &run.upload(&d),
            &out,
        ],
    );
    let sum = |i: usize| f32::from(a[i]) + f32::from(b[i]) + c[i] as f32 + d[i] as f32;
    assert_eq!(run.download(&out), tabulate(THREADS, sum));
}

fn narrow_floats(run: &Run) {
    let values: Vec<_> = numbers::<f32>(THREADS, 1)
        .iter()
        .map(|v| v.powi(3) / 1.7)
        .collect();
    let (halves, brains) = (run.zeros::<u16>(THREADS), run.zeros::<u16>(THREADS));
    let positive = run.zeros::<u8>(THREADS);
    run.launch(grid(), &[&run.upload(&values), &halves, &brains, &positive]);
    assert_eq!(
        run.download(&halves),
        tabulate(THREADS, |i| f16::from_f32(values[i]).to_bits())
    );
    assert_eq!(
        run.download(&brains),
        tabulate(THREADS, |i| bf16::from_f32(values[i]).to_bits())
    );
    assert_eq!(
        run.download(&positive),
        tabulate(THREADS, |i| u8::from(values[i] > 0.0))
    );
}

fn masked_halves(run: &Run) {
    let (first, second) = (numbers::<f32>(THREADS, 1), numbers::<f32>(THREADS, 2));
    let mask = tabulate(THREADS, |i| u8::from(i % 3 == 0));
    let halves = run.upload(&tabulate(THREADS, |i| f16::from_f32(first[i]).to_bits()));
    let brains = run.upload(&tabulate(THREADS, |i| bf16::from_f32(second[i]).to_bits()));
    let out = run.zeros::<f32>(THREADS);
    run.launch(grid(), &[&run.upload(&mask), &halves, &brains, &out]);
    assert_eq!(
        run.download(&out),
        tabulate(THREADS, |i| if mask[i] == 1 { first[i] } else { second[i] })
    );
}

fn forty(run: &Run) {
    let (flag, out) = (run.zeros::<i32>(1), run.zeros::<f64>(1));
    #[rustfmt::skip]
    run.launch(one_thread(), &[
        &-1i8, &2.5f64, &-3i16, &run.upload(&[4f32]), &-5, &1u8, &-7i64, &8f32,
        &209u8, &run.upload(&[10f64]), &40_011u16, &12usize, &3_000_000_013u32, &-14i8, &15i8, &16f32,
        &-17i16, &18i16, &-19i16, &run.upload(&[-20]), &21, &22f64, &1u8, &24f32,
        &-25, &26, &-27, &28i64, &29f32, &30f32, &231u8, &run.upload(&[-32i16]),
        &33f64, &-34i8, &35, &-36i8, &37i16, &38f32, &flag, &out,
    ]);
    let lines = [
        -1.0 + 2.5 - 3.0 + 4.0 - 5.0 + 1.0 - 7.0 + 8.0,
        209.0 + 10.0 + 40_011.0 + 12.0 + 3_000_000_013.0 - 14.0 + 15.0 + 16.0,
        -17.0 + 18.0 - 19.0 - 20.0 + 21.0 + 22.0 + 1.0 + 24.0,
        -25.0 + 26.0 - 27.0 + 28.0 + 29.0 + 30.0 + 231.0 - 32.0,
        33.0 - 34.0 + 35.0 - 36.0 + 37.0 + 38.0,
    ];
    assert_eq!(run.download(&out), [lines.iter().sum::<f64>()]);
    assert_eq!(run.download(&flag), [1]);
}
