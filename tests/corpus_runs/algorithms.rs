//! `algorithms.cu`. No size is a multiple of its block, so every bounds test matters.

use ptx_runtime::LaunchConfig;

use crate::data::{assert_close, bytes, numbers, softmax, tabulate};
use crate::run::Run;

checks![
    reduce_sum,
    matmul_tiled,
    softmax_rows,
    layernorm,
    histogram256,
    scan_block,
    heat_step,
    transpose
];

fn reduce_sum(run: &Run) {
    let values = numbers::<f32>(2001, 1);
    let total = run.upload(&[7f32]);
    run.launch(
        LaunchConfig::new(3, 128),
        &[&run.upload(&values), &total, &values.len()],
    );
    assert_eq!(run.download(&total), [7.0 + values.iter().sum::<f32>()]);
}

fn matmul_tiled(run: &Run) {
    let (m, n, k) = (19, 35, 41);
    let (a, b) = (numbers::<f32>(m * k, 1), numbers::<f32>(k * n, 2));
    let c = run.zeros::<f32>(m * n);
    run.launch(
        LaunchConfig::new((3, 2), (16, 16)),
        &[
            &run.upload(&a),
            &run.upload(&b),
            &c,
            &(m as i32),
            &(n as i32),
            &(k as i32),
        ],
    );
    let dot = |i: usize| {
        (0..k)
            .map(|j| a[i / n * k + j] * b[j * n + i % n])
            .sum::<f32>()
    };
    assert_eq!(run.download(&c), tabulate(m * n, dot));
}

fn softmax_rows(run: &Run) {
    let (rows, columns, stride) = (3, 150, 157);
    let values: Vec<f32> = numbers::<f32>(rows * stride, 1)
        .iter()
        .map(|v| v / 8.0)
        .collect();
    let out = run.zeros::<f32>(values.len());
    run.launch(
        LaunchConfig::new(rows as u32, 32),
        &[&run.upload(&values), &out, &(columns as i32), &stride],
    );
    for (out, row) in run.download(&out).chunks(stride).zip(values.chunks(stride)) {
        let mut expected = softmax(&tabulate(columns, |c| row[c].into()));
        expected.resize(stride, 0.0);
        assert_close(out, &expected, 1e-5);
    }
}

fn layernorm(run: &Run) {
    let (rows, columns, epsilon) = (3, 150, 0.5f32);
    let values = numbers::<f32>(rows * columns, 1);
    // The shift dominates, so that no result is a small difference of large numbers.
    let (scale, shift) = (
        numbers::<f32>(columns, 2),
        tabulate(columns, |c| 200.0 + c as f32),
    );
    let (out, means) = (run.zeros::<f32>(values.len()), run.zeros::<f32>(rows));
    run.launch(
        LaunchConfig::new(rows as u32, 32),
        &[
            &out,
            &means,
            &run.upload(&values),
            &run.upload(&scale),
            &run.upload(&shift),
            &(columns as i32),
            &epsilon,
        ],
    );
    let (out, means) = (run.download(&out), run.download(&means));
    for (index, (out, row)) in out.chunks(columns).zip(values.chunks(columns)).enumerate() {
        let row = tabulate(columns, |c| f64::from(row[c]));
        let mean = row.iter().sum::<f64>() / columns as f64;
        let variance = row.iter().map(|v| (v - mean).powi(2)).sum::<f64>() / columns as f64;
        let deviation = (variance + f64::from(epsilon)).sqrt();
        let normalised =
            |c: usize| (row[c] - mean) / deviation * f64::from(scale[c]) + f64::from(shift[c]);
        assert_close(out, &tabulate(columns, normalised), 1e-6);
        assert_close(&[means[index]], &[mean], 1e-6);
    }
}

fn histogram256(run: &Run) {
    let data = bytes(3001);
    let bins = run.zeros::<u32>(256);
    run.launch(
        LaunchConfig::new(2, 256),
        &[&run.upload(&data), &data.len(), &bins],
    );
    let count = |bin| {
        data.iter()
            .filter(|&&byte| usize::from(byte) == bin)
            .count() as u32
    };
    assert_eq!(run.download(&bins), tabulate(256, count));
}

fn scan_block(run: &Run) {
    let values = numbers::<i32>(300, 1);
    let (out, totals) = (run.zeros::<i32>(300), run.zeros::<i32>(3));
    let config = LaunchConfig::new(3, 128).shared_bytes(128 * 4);
    run.launch(config, &[&run.upload(&values), &out, &totals, &300u32]);
    assert_eq!(
        run.download(&out),
        tabulate(300, |i| values[i / 128 * 128..=i].iter().sum::<i32>())
    );
    let expected: Vec<i32> = values.chunks(128).map(|block| block.iter().sum()).collect();
    assert_eq!(run.download(&totals), expected);
}

fn heat_step(run: &Run) {
    let (width, height) = (21usize, 11usize);
    let now = numbers::<f64>(width * height, 1);
    let next = run.zeros::<f64>(now.len());
    run.launch(
        LaunchConfig::new((2, 3), (16, 4)),
        &[&run.upload(&now), &next, &width, &height, &0.125f64],
    );
    let expected = tabulate(now.len(), |i| {
        if !(1..width - 1).contains(&(i % width)) || !(1..height - 1).contains(&(i / width)) {
            return 0.0;
        }
        now[i] + (now[i - 1] + now[i + 1] + now[i - width] + now[i + width] - 4.0 * now[i]) / 8.0
    });
    assert_eq!(run.download(&next), expected);
}

fn transpose(run: &Run) {
    let (rows, columns) = (37, 70);
    let values = tabulate(rows * columns, |i| i as f32);
    let out = run.zeros::<f32>(values.len());
    run.launch(
        LaunchConfig::new((3, 2), (32, 32)),
        &[
            &out,
            &run.upload(&values),
            &(rows as i32),
            &(columns as i32),
        ],
    );
    assert_eq!(
        run.download(&out),
        tabulate(values.len(), |i| values[i % rows * columns + i / rows])
    );
}
