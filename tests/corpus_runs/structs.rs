//! `structs.cu`.

use crate::data::{numbers, tabulate};
use crate::run::{Run, THREADS, aggregate, grid, one_thread};

checks![
    padded,
    aligned16,
    spans,
    wrapped_pointer,
    empty_struct,
    three_bytes,
    indexed_struct,
    union_and_packed,
    builtin_vectors,
    mangled_structs,
];

/// An empty C++ struct takes one byte.
const EMPTY: u8 = 0xee;

fn padded_struct() -> Vec<u8> {
    aggregate(24, &[(0, &-2i8), (8, &1.5f64), (16, &-300i16)])
}

fn padded(run: &Run) {
    let out = run.zeros::<f64>(1);
    run.launch(one_thread(), &[&-1i8, &padded_struct(), &70i8, &out]);
    assert_eq!(run.download(&out), [-1.0 - 2.0 + 1.5 * -300.0 + 70.0]);
}

fn aligned16(run: &Run) {
    let out = run.zeros::<f32>(1);
    run.launch(one_thread(), &[&-100, &vec![1f32, 2.0, 3.0, 5.0], &out]);
    assert_eq!(run.download(&out), [-100.0 + 1.0 + 4.0 + 9.0 + 25.0]);
}

fn spans(run: &Run) {
    let values = numbers::<f32>(70, 1);
    let (source, out) = (run.upload(&values), run.zeros::<f32>(75));
    let to = aggregate(16, &[(0, &out), (8, &75usize)]);
    run.launch(
        grid(),
        &[&to, &aggregate(16, &[(0, &source), (8, &70usize)])],
    );
    assert_eq!(
        run.download(&out),
        tabulate(75, |i| values.get(i).map_or(0.0, |value| -value))
    );
}

fn wrapped_pointer(run: &Run) {
    let out = run.zeros::<i32>(THREADS);
    run.launch(grid(), &[&out]);
    assert_eq!(run.download(&out), [1; THREADS]);
}

fn empty_struct(run: &Run) {
    let out = run.zeros::<i32>(1);
    run.launch(one_thread(), &[&EMPTY, &-77, &EMPTY, &out]);
    assert_eq!(run.download(&out), [-77]);
}

fn three_bytes(run: &Run) {
    let (a, b) = ([1u8, 200, 3], [250u8, 5, 6]);
    let out = run.zeros::<[u8; 3]>(THREADS);
    for (choice, expected) in [(0i16, b), (256, a)] {
        run.launch(grid(), &[&a.to_vec(), &b.to_vec(), &choice, &out]);
        assert_eq!(run.download(&out), [expected; THREADS]);
    }
}

fn indexed_struct(run: &Run) {
    let (table, indices) = (numbers::<i32>(24, 1), numbers::<i32>(THREADS, 2));
    let out = run.zeros::<i32>(THREADS);
    run.launch(grid(), &[&table, &run.upload(&indices), &out]);
    assert_eq!(
        run.download(&out),
        tabulate(THREADS, |i| table[indices[i] as u32 as usize % 24])
    );
}

fn union_and_packed(run: &Run) {
    let out = run.zeros::<f32>(1);
    run.launch(
        one_thread(),
        &[
            &-1i8,
            &aggregate(5, &[(0, &-20i8), (1, &-300_000)]),
            &0.5f32,
            &out,
        ],
    );
    assert_eq!(run.download(&out), [-300_020.5]);
}

fn builtin_vectors(run: &Run) {
    let out = run.zeros::<f64>(1);
    #[rustfmt::skip]
    run.launch(one_thread(), &[
        &-1i8, &vec![9f32, 2.0], &vec![9f32, 9.0, 4.0], &vec![9f32, 9.0, 9.0, 8.0],
        &vec![16f64, 9.0], &vec![9u8, 128, 9, 9], &vec![9u32, 9, 256], &out,
    ]);
    assert_eq!(
        run.download(&out),
        [-1.0 + 2.0 + 4.0 + 8.0 + 16.0 + 128.0 + 256.0]
    );
}

fn mangled_structs(run: &Run) {
    let out = run.zeros::<f32>(THREADS);
    let span = aggregate(16, &[(0, &out), (8, &THREADS)]);
    run.launch(
        grid(),
        &[
            &padded_struct(),
            &span,
            &run.upload(&[1f32, 2.0, 3.0, 0.5]),
            &EMPTY,
        ],
    );
    assert_eq!(run.download(&out), [-150.0; THREADS]);
}
