//! `numba_kernels.py`.

use ptx_runtime::{Buffer, Element};

use crate::data::{bytes, numbers, tabulate};
use crate::run::{Argument, NULL, Run, THREADS, address, grid};

checks![scale_add, row_sums, count_bytes, raw_pointers];

/// The parameters that Numba makes of an array, given its shape and its strides in elements.
fn array<T: Element>(data: &Buffer<T>, shape: &[usize], strides: &[usize]) -> Vec<u64> {
    let size = size_of::<T>() as u64;
    let mut fields = vec![
        NULL,
        NULL,
        shape.iter().product::<usize>() as u64,
        size,
        address(data),
    ];
    fields.extend(shape.iter().map(|&extent| extent as u64));
    fields.extend(strides.iter().map(|&stride| stride as u64 * size));
    fields
}

fn each(arrays: &[Vec<u64>]) -> Vec<&dyn Argument> {
    arrays
        .iter()
        .flatten()
        .map(|field| field as &dyn Argument)
        .collect()
}

/// Compiled once for contiguous `float32` arrays, and once for strided `float64` ones.
fn scale_add(run: &Run) {
    match run.param_sizes()[0] {
        4 => scale_add_of::<f32>(run, 1),
        _ => scale_add_of::<f64>(run, 3),
    }
}

fn scale_add_of<T: Element + Argument + From<i8> + Into<f64>>(run: &Run, stride: usize) {
    let (x, y) = (numbers::<T>(70 * stride, 1), numbers::<T>(70, 2));
    let (source, out) = (run.upload(&x), run.upload(&y));
    let arrays = [array(&source, &[70], &[stride]), array(&out, &[70], &[1])];
    run.launch(
        grid(),
        &[&[&T::from(-3) as &dyn Argument], &each(&arrays)[..]].concat(),
    );
    let actual: Vec<f64> = run.download(&out).into_iter().map(T::into).collect();
    assert_eq!(
        actual,
        tabulate(70, |i| y[i].into() - 3.0 * x[i * stride].into())
    );
}

fn row_sums(run: &Run) {
    let columns = 11;
    let values = numbers::<f64>(THREADS * columns, 1);
    let (matrix, sums) = (run.upload(&values), run.zeros::<f64>(THREADS));
    let by_columns = array(&matrix, &[THREADS, columns], &[1, THREADS]);
    run.launch(grid(), &each(&[by_columns, array(&sums, &[THREADS], &[1])]));
    assert_eq!(
        run.download(&sums),
        tabulate(THREADS, |r| values[r..]
            .iter()
            .step_by(THREADS)
            .sum::<f64>())
    );
}

fn count_bytes(run: &Run) {
    let values = bytes(THREADS);
    let (data, bins) = (run.upload(&values), run.zeros::<u32>(256));
    let arrays = [array(&data, &[THREADS], &[1]), array(&bins, &[256], &[1])];
    for enabled in [1u8, 0] {
        run.launch(grid(), &[&each(&arrays)[..], &[&enabled]].concat());
    }
    let count = |bin| {
        values
            .iter()
            .filter(|&&byte| usize::from(byte) == bin)
            .count() as u32
    };
    assert_eq!(run.download(&bins), tabulate(256, count));
}

fn raw_pointers(run: &Run) {
    let (values, out) = (numbers::<i16>(THREADS, 1), run.zeros::<f32>(THREADS));
    run.launch(
        grid(),
        &[&run.upload(&values), &out, &-9i8, &100f32, &0.25f32],
    );
    assert_eq!(
        run.download(&out),
        tabulate(THREADS, |i| f32::from(values[i]) - 9.0 + 0.25)
    );
}
