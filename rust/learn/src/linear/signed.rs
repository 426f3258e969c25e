//! Signed rows: (1, x) for the positive class and −(1, x) for the other.
//!
//! A pattern is on its own side of the boundary when its row has a positive product with the
//! weights.

use fearless_simd::prelude::*;
use patternkit_core::data::{Matrix, Sparse, Values};

use crate::arithmetic::{add_multiple, dot};
use crate::vectors::{Vectors, add_sparse, sparse_dot};

/// How a training run ended.
#[derive(Default)]
pub struct Outcome {
    pub epochs: u64,
    pub updates: u64,
    pub converged: bool,
}

/// Rows, and the form in which weights are held for them. Weights in that form can be added and
/// scaled like any vector.
pub trait SignedRows {
    /// The storage, for its size and for prefetching.
    fn vectors(&self) -> Vectors<'_>;
    fn score<S: Simd>(&self, simd: S, row: usize, weights: &[f64]) -> f64;
    fn add_to(&self, weights: &mut [f64], factor: f64, row: usize);
    /// Puts plain weights, bias first, in the form that they are held in.
    fn hold(&self, plain: &[f64]) -> Vec<f64>;
    fn plain(&self, weights: &[f64]) -> Vec<f64>;
}

/// The signed rows themselves, end to end.
pub struct DenseRows<'a> {
    pub values: &'a [f64],
    pub width: usize,
}

impl SignedRows for DenseRows<'_> {
    #[inline(always)]
    fn vectors(&self) -> Vectors<'_> {
        let (rows, columns) = (self.values.len() / self.width, self.width);
        Vectors::Dense(Matrix { values: Values::F64(self.values), rows, columns })
    }

    #[inline(always)]
    fn score<S: Simd>(&self, simd: S, row: usize, weights: &[f64]) -> f64 {
        dot(simd, &self.values[row * self.width..][..self.width], weights)
    }

    #[inline(always)]
    fn add_to(&self, weights: &mut [f64], factor: f64, row: usize) {
        add_multiple(weights, factor, &self.values[row * self.width..][..self.width]);
    }

    fn hold(&self, plain: &[f64]) -> Vec<f64> {
        plain.to_vec()
    }

    fn plain(&self, weights: &[f64]) -> Vec<f64> {
        weights.to_vec()
    }
}

/// The rows sign · (1, x − center), where x is sparse.
///
/// Subtracting the centre would fill the rows. So the slopes are held as u − t·center, where a
/// correction changes u only at its own columns, and the weights are [bias, t, u·center, u...].
pub struct SparseRows<'a> {
    patterns: Sparse<'a>,
    signs: &'a [f64],
    center: &'a [f64],
    center_square: f64,
    /// x·center, for each row.
    overlaps: Vec<f64>,
}

impl<'a> SparseRows<'a> {
    pub fn new(patterns: Sparse<'a>, signs: &'a [f64], center: &'a [f64]) -> Self {
        let overlaps = (0..patterns.rows).map(|row| sparse_dot(&patterns, row, center)).collect();
        let center_square = center.iter().map(|value| value * value).sum();
        Self { patterns, signs, center, center_square, overlaps }
    }
}

impl SignedRows for SparseRows<'_> {
    #[inline(always)]
    fn vectors(&self) -> Vectors<'_> {
        Vectors::Sparse(self.patterns)
    }

    #[inline(always)]
    fn score<S: Simd>(&self, _: S, row: usize, weights: &[f64]) -> f64 {
        let (bias, centers, overlap) = (weights[0], weights[1], weights[2]);
        let shift = centers * (self.center_square - self.overlaps[row]) - overlap;
        self.signs[row] * (bias + shift + sparse_dot(&self.patterns, row, &weights[3..]))
    }

    #[inline(always)]
    fn add_to(&self, weights: &mut [f64], factor: f64, row: usize) {
        let factor = factor * self.signs[row];
        add_multiple(weights, factor, &[1.0, 1.0, self.overlaps[row]]);
        add_sparse(&mut weights[3..], factor, &self.patterns, row);
    }

    fn hold(&self, plain: &[f64]) -> Vec<f64> {
        let overlap = plain[1..].iter().zip(self.center).map(|(a, b)| a * b).sum();
        [&[plain[0], 0.0, overlap], &plain[1..]].concat()
    }

    fn plain(&self, weights: &[f64]) -> Vec<f64> {
        let mut plain = [&weights[..1], &weights[3..]].concat();
        add_multiple(&mut plain[1..], -weights[1], self.center);
        plain
    }
}

#[cfg(test)]
mod tests {
    use patternkit_core::runtime::Run;

    use super::*;
    use crate::linear::{Perceptron, WidrowHoff};
    use crate::samples::{Sample, assert_close};

    fn learnt(rows: &impl SignedRows) -> Vec<f64> {
        let (importance, mut first, mut second) = ([1.5; 40], [0.1; 7], [0.1; 7]);
        let perceptron = Perceptron {
            is_batch: false,
            rate: 1.0,
            margin: 0.0,
            has_pocket: true,
            seed: Some(1),
            max_epochs: 9,
        };
        let least_squares =
            WidrowHoff { rate: 0.1, half_life: 50.0, tolerance: 0.0, max_epochs: 9 };
        Run::inline()
            .alone(|checkpoint| {
                perceptron.train(rows, &importance, &mut first, checkpoint)?;
                least_squares.train(rows, &[1.0; 40], &importance, &mut second, checkpoint)
            })
            .unwrap();
        [first, second].concat()
    }

    #[test]
    fn sparse_rows_teach_what_their_centred_dense_copies_do() {
        let (sample, center) = (Sample::new(40, 6, 0.5), Sample::new(1, 6, 1.0).values);
        let signs: Vec<f64> = (0..40).map(|row| [-1.0, 1.0][row % 2]).collect();
        let mut values = vec![];
        for (row, &sign) in signs.iter().enumerate() {
            values.push(sign);
            values.extend(sample.row(row).iter().zip(&center).map(|(x, c)| sign * (x - c)));
        }
        let expected = learnt(&DenseRows { values: &values, width: 7 });
        let found = learnt(&SparseRows::new(sample.sparse(), &signs, &center));
        for (found, expected) in found.into_iter().zip(expected) {
            assert_close(found, expected, 1e-11);
        }
    }
}
