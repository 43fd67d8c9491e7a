//! Inputs for the kernels, and comparison of their results.

/// Whole numbers from -50 to 50 in no order. Their sums and products are exact in every float
/// type from `f32` up, so a result does not depend on how a compiler ordered or fused them.
pub(crate) fn numbers<T: From<i8>>(count: usize, seed: u64) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| rng.i8(-50..=50).into()).collect()
}

pub(crate) fn bytes(count: usize) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(count as u64);
    (0..count).map(|_| rng.u8(..)).collect()
}

pub(crate) fn tabulate<T>(count: usize, element: impl FnMut(usize) -> T) -> Vec<T> {
    (0..count).map(element).collect()
}

pub(crate) fn softmax(row: &[f64]) -> Vec<f64> {
    let total: f64 = row.iter().map(|value| value.exp()).sum();
    row.iter().map(|value| value.exp() / total).collect()
}

#[track_caller]
pub(crate) fn assert_close<T: Copy + Into<f64>>(actual: &[T], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    for (index, (&actual, expected)) in actual.iter().zip(expected).enumerate() {
        let actual: f64 = actual.into();
        let close = (actual - expected).abs() <= tolerance * expected.abs();
        assert!(close, "element {index} is {actual}, not {expected}");
    }
}
