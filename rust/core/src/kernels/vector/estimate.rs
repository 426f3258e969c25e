//! A close estimate of one embedded distance, straight from two rows.
//!
//! It sums along the rows in whatever order SIMD likes, which makes it three times as fast as the
//! reference and leaves it within 1e-9 of it. That settles nearly every pair that bytes let through.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::embedding::Form;
use super::panel::{LANES, Widen};
use super::space::Vectors;
use crate::data::Values;
use crate::kernels::SMALLEST_SAFE_SUM;
use crate::runtime::simd;

/// Far above the rounding error of any sum that is short enough to be sketched.
const TOLERANCE: f64 = 1e-9;

/// Serves any metric with an embedding but Mahalanobis distance.
pub struct Estimator<'a> {
    scan: &'a Vectors<'a>,
    form: Form,
    query: Vec<f64>,
    /// For cosine distance, the squared length of the query.
    square: f64,
}

impl<'a> Estimator<'a> {
    pub fn new(scan: &'a Vectors<'a>, form: Form) -> Self {
        Self { scan, form, query: Vec::new(), square: 0.0 }
    }

    pub fn set_query(&mut self, query: usize) {
        self.scan.queries.read(query..query + 1, &mut self.query);
        if self.form == Form::Cosine {
            self.square = self.sums(&self.query, 0, 0)[1];
        }
    }

    /// Bounds on the embedded distance to a target, unless its sums leave the range of `f64`.
    /// The row of the target that comes `next` is fetched into cache meanwhile.
    pub fn bounds(&self, target: usize, next: usize) -> Option<[f64; 2]> {
        let [first, second] = match self.scan.targets.values {
            Values::F32(values) => self.sums(values, target, next),
            Values::F64(values) => self.sums(values, target, next),
        };
        let (square, error) = if self.form == Form::Cosine {
            let are_in_range =
                [second, self.square].iter().all(|square| (1e-140..1e140).contains(square));
            let error = 4.0 * (self.query.len() + 4) as f64 * f64::EPSILON;
            are_in_range.then(|| (2.0 - 2.0 * first / (second * self.square).sqrt(), error))?
        } else {
            let is_in_range =
                self.scan.space.additive.is_some_and(|additive| additive.is_in_range(first));
            is_in_range.then_some((first, TOLERANCE * first + SMALLEST_SAFE_SUM))?
        };
        Some([(square - error).max(0.0).sqrt(), (square + error).sqrt()])
    }

    /// Σ w·x·y and Σ w·y² for cosine distance; otherwise Σ w·(x − y)² and nothing.
    fn sums<T: Widen>(&self, rows: &[T], row: usize, next: usize) -> [f64; 2] {
        let [row, next] =
            [row, next].map(|row| &rows[row * self.query.len()..][..self.query.len()]);
        let (x, weights) = (&self.query[..], self.scan.space.metric.weights());
        dispatch!(simd::level(), simd => match self.form {
            Form::Cosine => along(simd, x, row, next, weights, #[inline(always)] |x, y| [(y, x), (y, y)]),
            _ => [along(simd, x, row, next, weights, #[inline(always)] |x, y| [(x - y, x - y)])[0], 0.0],
        })
    }
}

/// Weighted sums of the products that `factors` names.
#[inline(always)]
fn along<S: Simd, T: Widen, const N: usize>(
    simd: S,
    x: &[f64],
    y: &[T],
    next: &[T],
    weights: Option<&[f64]>,
    factors: impl Fn(f64x8<S>, f64x8<S>) -> [(f64x8<S>, f64x8<S>); N],
) -> [f64; N] {
    // Two sets of sums take turns, to hide the latency of an addition.
    let mut sums = [[f64x8::splat(simd, 0.0); N]; 2];
    let (xs, ys) = (x.as_chunks::<{ 2 * LANES }>().0, y.as_chunks::<{ 2 * LANES }>().0);
    for (number, (x, y)) in xs.iter().zip(ys).enumerate() {
        for line in (0..2 * LANES).step_by(64 / size_of::<T>()) {
            simd::prefetch(next.as_ptr().wrapping_add(2 * LANES * number + line));
        }
        for (half, sums) in sums.iter_mut().enumerate() {
            let pairs = factors(
                f64x8::load_array(simd, x.as_chunks().0[half]),
                T::widen(simd, &y.as_chunks().0[half]),
            );
            for (sum, (mut a, b)) in sums.iter_mut().zip(pairs) {
                if let Some(weights) = weights {
                    a *= f64x8::load_array(simd, weights.as_chunks().0[2 * number + half]);
                }
                *sum = a.mul_add(b, *sum);
            }
        }
    }
    let mut totals = [0.0; N];
    for (number, total) in totals.iter_mut().enumerate() {
        *total = (sums[0][number] + sums[1][number]).reduce_sum();
    }
    for feature in xs.len() * 2 * LANES..x.len() {
        let pairs = factors(f64x8::splat(simd, x[feature]), f64x8::splat(simd, y[feature].into()));
        for (total, (a, b)) in totals.iter_mut().zip(pairs) {
            *total += a[0] * weights.map_or(1.0, |weights| weights[feature]) * b[0];
        }
    }
    totals
}
