//! Squared Mahalanobis distances to the means of classes that each have their own covariance.
//!
//! Idea: eight patterns side by side are centred on a mean and multiplied by a triangular factor of
//! the inverse covariance, whose zeros are skipped. Nothing leaves the first-level cache.
//! Cost: d²/2 multiply-adds for each pattern and class.

use fearless_simd::{dispatch, f64x8, prelude::*};
use patternkit_core::data::Matrix;
use patternkit_core::error::Result;
use patternkit_core::kernels::vector::fold::FusedProduct;
use patternkit_core::kernels::vector::panel::{self, LANES, Line, Panels};
use patternkit_core::kernels::vector::product::Crossed;
use patternkit_core::runtime::{Run, memory, simd};

/// Fills `out` with a row for each pattern, holding |F (x − mean)|² for each class.
///
/// `factors` stacks the classes' matrices F, which are square and lower triangular.
pub fn squared_distances(
    patterns: &Matrix,
    means: &[f64],
    factors: &Matrix,
    out: &mut [f64],
    run: &Run,
) -> Result<()> {
    let (features, classes) = (patterns.columns, means.len() / patterns.columns);
    let pack = |matrix: &Matrix, start: usize, count: usize| {
        let mut panels = Panels::default();
        panel::pack(matrix, start..start + count, 0..features, &mut panels);
        panels
    };
    memory::require(8 * classes * features * features.next_multiple_of(LANES))?;
    let factors: Vec<_> = (0..classes).map(|c| pack(factors, c * features, features)).collect();
    let (block, cycles) = (panel::block_len(8 * features), features * (features + 16) / 2);
    let threads = run.threads_for((out.len() * cycles / LANES) as f64);
    let tasks = out.chunks_mut(block * classes).enumerate();
    run.each(threads, tasks.len(), tasks, |(number, out), checkpoint| {
        let panels = pack(patterns, number * block, out.len() / classes);
        let mut gaps = Panels::default();
        gaps.resize(features);
        for (class, (mean, factor)) in means.chunks_exact(features).zip(&factors).enumerate() {
            for (panel, out) in panels.chunks_exact(features).zip(out.chunks_mut(LANES * classes)) {
                let squares =
                    dispatch!(simd::level(), simd => measure(simd, panel, mean, factor, &mut gaps));
                for (row, square) in out.chunks_exact_mut(classes).zip(squares) {
                    row[class] = square;
                }
                checkpoint.spend(cycles)?;
            }
        }
        Ok(())
    })
}

#[inline(always)]
fn measure<S: Simd>(
    simd: S,
    panel: &[Line],
    mean: &[f64],
    factor: &[Line],
    gaps: &mut [Line],
) -> Line {
    for ((gap, line), &center) in gaps.iter_mut().zip(panel).zip(mean) {
        *gap = (f64x8::load_array_ref(simd, line) - center).to_array();
    }
    let (mut squares, mut sums) = (f64x8::splat(simd, 0.0), [[0.0; LANES]; LANES]);
    for (first, own) in (0..).step_by(LANES).zip(factor.chunks_exact(mean.len())) {
        let depth = mean.len().min(first + LANES);
        let (own, others, rows) = (&own[..depth], &gaps[..depth], depth - first);
        Crossed { own, rows, others, sums: &mut sums }.multiply(
            simd,
            FusedProduct,
            #[inline(always)]
            |white: f64x8<S>, _, _| {
                squares = white.mul_add(white, squares);
                white
            },
        );
    }
    squares.to_array()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::{Sample, assert_close};

    #[test]
    fn the_distances_are_the_plain_ones() {
        for features in [1, 7, 8, 19] {
            let (patterns, means) = (Sample::new(11, features, 1.0), Sample::new(2, features, 1.0));
            let mut factors = Sample::new(2 * features, features, 1.0);
            for (row, values) in factors.values.chunks_mut(features).enumerate() {
                values[row % features + 1..].fill(0.0);
            }
            let (mut out, run) = ([f64::NAN; 22], Run::inline());
            squared_distances(&patterns.dense(), &means.values, &factors.dense(), &mut out, &run)
                .unwrap();
            for (at, &found) in out.iter().enumerate() {
                let (pattern, mean) = (patterns.row(at / 2), means.row(at % 2));
                let white = |row: usize| -> f64 {
                    let factor = factors.row(at % 2 * features + row);
                    (0..features).map(|k| factor[k] * (pattern[k] - mean[k])).sum()
                };
                assert_close(found, (0..features).map(|row| white(row).powi(2)).sum(), 1e-12);
            }
        }
    }
}
