//! The scatter matrix of some patterns times eight directions, without forming that matrix.
//!
//! Idea: the product is the sum over the rows of weight · x · (x·V), with x measured from the mean.
//! Both uses of a row follow each other, so the data is read from memory once. The rows are cut
//! into shards by their size alone, so the number of threads does not change the sum.
//! Cost: two multiply-adds of eight lanes for each stored value.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};
use patternkit_core::data::{Matrix, Sparse, Values};
use patternkit_core::error::Result;
use patternkit_core::kernels::vector::panel::{self, LANES, Line, Panels};
use patternkit_core::runtime::{Checkpoint, Run, memory, simd};

use crate::arithmetic::add_multiple;
use crate::vectors::Vectors;

/// Each shard holds a line for each feature, which this many values for each feature repay.
const VALUES_PER_SHARD_LINE: usize = 256;
const MOST_SHARDS: usize = 64;

pub struct Scatter<'a> {
    pub vectors: Vectors<'a>,
    pub mean: &'a [f64],
    /// One for each row.
    pub weights: &'a [f64],
}

impl Scatter<'_> {
    /// `directions` and `out` hold a line for each feature, with one direction in each lane.
    pub fn multiply(&self, directions: &[Line], out: &mut [Line], run: &Run) -> Result<()> {
        let (rows, features) = (self.vectors.rows(), self.mean.len());
        let values = match self.vectors {
            Vectors::Dense(_) => rows * features,
            Vectors::Sparse(matrix) => matrix.indices.len(),
        };
        // A power of two divides evenly among the usual numbers of threads.
        let shards = 1 << (values / features / VALUES_PER_SHARD_LINE).clamp(2, MOST_SHARDS).ilog2();
        let shard_len = rows.div_ceil(shards).next_multiple_of(LANES);
        let threads = run.threads_for(2.0 * values as f64);
        memory::require((shards + threads + 1) * size_of_val(directions))?;
        let mut aligned = Panels::default();
        aligned.resize(features);
        aligned.copy_from_slice(directions);
        let mut sums: Vec<Panels> = (0..shards).map(|_| Panels::default()).collect();
        run.each(threads, shards, sums.iter_mut().enumerate(), |(shard, sums), checkpoint| {
            sums.resize(features);
            sums.fill([0.0; LANES]);
            let own = (shard * shard_len).min(rows)..((shard + 1) * shard_len).min(rows);
            dispatch!(simd::level(), simd => match &self.vectors {
                Vectors::Dense(matrix) => self.dense(simd, matrix, own, &aligned, sums, checkpoint),
                Vectors::Sparse(rows) => self.sparse(simd, rows, own, &aligned, sums, checkpoint),
            })
        })?;
        out.fill([0.0; LANES]);
        for sums in &sums {
            add_multiple(out.as_flattened_mut(), 1.0, sums.as_flattened());
        }
        Ok(())
    }

    /// Eight rows at a time are centred, projected on the directions, and added back times those
    /// projections. Meanwhile the next eight are fetched from memory.
    #[inline(always)]
    fn dense<S: Simd>(
        &self,
        simd: S,
        matrix: &Matrix,
        rows: Range<usize>,
        directions: &[Line],
        sums: &mut [Line],
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (mut group, features) = (Panels::default(), self.mean.len());
        let (address, value_bytes) = match matrix.values {
            Values::F32(values) => (values.as_ptr().cast::<u8>(), 4),
            Values::F64(values) => (values.as_ptr().cast::<u8>(), 8),
        };
        for first in rows.clone().step_by(LANES) {
            let own = first..rows.end.min(first + LANES);
            panel::pack(matrix, own.clone(), 0..features, &mut group);
            for (line, &mean) in group.iter_mut().zip(self.mean) {
                *line = (f64x8::load_array_ref(simd, line) - mean).to_array();
            }
            let mut scores = [f64x8::splat(simd, 0.0); LANES];
            for (line, direction) in group.iter().zip(directions) {
                let direction = f64x8::load_array_ref(simd, direction);
                for row in 0..LANES {
                    scores[row] = direction.mul_add(line[row], scores[row]);
                }
            }
            for (row, score) in (first..).zip(&mut scores) {
                *score *= if own.contains(&row) { self.weights[row] } else { 0.0 };
            }
            let mut ahead = address.wrapping_add(own.end * features * value_bytes);
            for (line, sum) in group.iter().zip(sums.iter_mut()) {
                simd::prefetch(ahead);
                ahead = ahead.wrapping_add(LANES * value_bytes);
                let mut added = f64x8::load_array_ref(simd, sum);
                for row in 0..LANES {
                    added = scores[row].mul_add(line[row], added);
                }
                *sum = added.to_array();
            }
            checkpoint.spend(16 * features)?;
        }
        Ok(())
    }

    /// The mean is not subtracted from the rows, which would fill them, but from both products.
    #[inline(always)]
    fn sparse<S: Simd>(
        &self,
        simd: S,
        matrix: &Sparse,
        rows: Range<usize>,
        directions: &[Line],
        sums: &mut [Line],
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (mut shift, mut total) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
        for (direction, &mean) in directions.iter().zip(self.mean) {
            shift = f64x8::load_array_ref(simd, direction).mul_add(-mean, shift);
        }
        for row in rows {
            let mut score = shift;
            matrix.for_each(
                row,
                #[inline(always)]
                |column, value| score += f64x8::load_array_ref(simd, &directions[column]) * value,
            );
            score *= self.weights[row];
            total += score;
            matrix.for_each(
                row,
                #[inline(always)]
                |column, value| {
                    let sum = f64x8::load_array_ref(simd, &sums[column]);
                    sums[column] = score.mul_add(value, sum).to_array();
                },
            );
            checkpoint.spend(20 + 8 * matrix.span(row).len())?;
        }
        for (sum, &mean) in sums.iter_mut().zip(self.mean) {
            *sum = total.mul_add(-mean, f64x8::load_array_ref(simd, sum)).to_array();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::{Sample, assert_close};

    #[test]
    fn the_product_is_that_of_the_plain_scatter_matrix() {
        for (rows, features) in [(1, 1), (7, 3), (29, 17)] {
            let (sample, mean) = (Sample::new(rows, features, 0.5), Sample::new(1, features, 1.0));
            let directions = Sample::new(features, LANES, 1.0);
            let weights: Vec<f64> = (0..rows).map(|row| (1 + row % 3) as f64).collect();
            let gap = |row: usize, at: usize| sample.row(row)[at] - mean.values[at];
            let entry = |a, b| (0..rows).map(|r| weights[r] * gap(r, a) * gap(r, b)).sum::<f64>();
            for vectors in sample.both() {
                let mut out = vec![[f64::NAN; LANES]; features];
                let scatter = Scatter { vectors, mean: &mean.values, weights: &weights };
                scatter
                    .multiply(directions.values.as_chunks().0, &mut out, &Run::inline())
                    .unwrap();
                for (at, &found) in out.as_flattened().iter().enumerate() {
                    let terms =
                        (0..features).map(|k| entry(at / LANES, k) * directions.row(k)[at % LANES]);
                    assert_close(found, terms.sum(), 1e-12);
                }
            }
        }
    }
}
