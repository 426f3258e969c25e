//! Rules that correct a weight vector one pattern at a time.
//!
//! They read signed rows: (1, x) for the positive class and −(1, x) for the other, end to end. A
//! pattern is on its own side of the boundary when its row has a positive product with the weights.

mod perceptron;
mod widrow_hoff;

use fearless_simd::{f64x8, prelude::*};
pub use perceptron::Perceptron;
pub use widrow_hoff::WidrowHoff;

#[derive(Default)]
pub struct Outcome {
    pub epochs: u64,
    pub updates: u64,
    pub converged: bool,
}

/// Nothing is fused, so that every SIMD level makes the same mistakes and learns the same weights.
#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a_lines, a_rest), (b_lines, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = f64x8::splat(simd, 0.0);
    for (a, b) in a_lines.iter().zip(b_lines) {
        sums += f64x8::load_array_ref(simd, a) * f64x8::load_array_ref(simd, b);
    }
    let (low, high) = sums.split();
    let [p, q, r, s] = (low + high).to_array();
    (p + r) + (q + s) + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

#[inline(always)]
fn add_multiple(sums: &mut [f64], factor: f64, row: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(row) {
        *sum += factor * value;
    }
}
