//! Dot products and scaled sums of single vectors.
//!
//! Nothing is fused and the order of the sums is fixed, so every SIMD level gives the same bits.

use fearless_simd::{f64x8, prelude::*};

#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a_lines, a_rest), (b_lines, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = f64x8::splat(simd, 0.0);
    for (a, b) in a_lines.iter().zip(b_lines) {
        sums += f64x8::load_array_ref(simd, a) * f64x8::load_array_ref(simd, b);
    }
    total(sums) + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// The sum of the lanes.
#[inline(always)]
pub fn total<S: Simd>(lanes: f64x8<S>) -> f64 {
    let (low, high) = lanes.split();
    let [p, q, r, s] = (low + high).to_array();
    (p + r) + (q + s)
}

#[inline(always)]
pub fn add_multiple(sums: &mut [f64], factor: f64, row: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(row) {
        *sum += factor * value;
    }
}
