//! What linear models need of a whole sparse matrix: its product with weights, and its class means.
//!
//! Cost: one step for each stored value, times the columns of the weights.

use fearless_simd::dispatch;
use patternkit_core::data::Sparse;
use patternkit_core::error::Result;
use patternkit_core::runtime::{Run, memory, simd};

use crate::arithmetic::add_multiple;
use crate::vectors::{Vectors, add_sparse, sparse_dot};

const CYCLES_PER_TASK: usize = 200_000;
/// Each shard of a sweep holds a sum for each column, which this many stored values repay.
const VALUES_PER_SUM: usize = 32;
const MOST_SHARDS: usize = 64;

/// Fills `out` with `matrix` times `weights`, which has `width` values for each of its columns.
pub fn multiply(
    matrix: &Sparse,
    weights: &[f64],
    width: usize,
    out: &mut [f64],
    run: &Run,
) -> Result<()> {
    let cycles = (1 + matrix.values_per_row()) * (3 + width / 3);
    let block = CYCLES_PER_TASK.div_ceil(cycles);
    let tasks = out.chunks_mut(block * width).enumerate();
    run.each(
        run.threads_for((matrix.rows * cycles) as f64),
        tasks.len(),
        tasks,
        |(task, out), _| {
            dispatch!(simd::level(), _simd => {
                for (row, out) in (task * block..).zip(out.chunks_exact_mut(width)) {
                    match width {
                        25.. => multiply_row::<16>(matrix, row, weights, out),
                        17.. => multiply_row::<12>(matrix, row, weights, out),
                        9.. => multiply_row::<8>(matrix, row, weights, out),
                        5.. => multiply_row::<4>(matrix, row, weights, out),
                        3.. => multiply_row::<2>(matrix, row, weights, out),
                        _ => multiply_row::<1>(matrix, row, weights, out),
                    }
                }
            });
            Ok(())
        },
    )
}

/// Takes two runs of `N` outputs at a time, whose sums stay in registers. The last runs may
/// overlap.
#[inline(always)]
fn multiply_row<const N: usize>(matrix: &Sparse, row: usize, weights: &[f64], out: &mut [f64]) {
    let width = out.len();
    for first in (0..width).step_by(2 * N) {
        let (firsts, mut sums) = ([first, first + N].map(|at| at.min(width - N)), [[0.0; N]; 2]);
        matrix.for_each(
            row,
            #[inline(always)]
            |column, value| {
                for run in 0..2 {
                    let factors = &weights[column * width + firsts[run]..][..N];
                    for lane in 0..N {
                        sums[run][lane] += value * factors[lane];
                    }
                }
            },
        );
        for run in 0..2 {
            out[firsts[run]..][..N].copy_from_slice(&sums[run]);
        }
    }
}

/// Adds factor · (x·`slopes` + `bias`) to the value of each row x, and fills `sums` with the sum of
/// factor · value · x. The rows are cut into shards by their size alone, so the number of threads
/// does not change that sum.
pub fn sweep(
    matrix: &Sparse,
    (slopes, bias): (&[f64], f64),
    factors: &[f64],
    values: &mut [f64],
    sums: &mut [f64],
    run: &Run,
) -> Result<()> {
    let stored = matrix.indices.len();
    let shards = 1 << (stored / matrix.columns / VALUES_PER_SUM).clamp(2, MOST_SHARDS).ilog2();
    let shard_len = matrix.rows.div_ceil(shards).max(1);
    let mut parts = memory::filled(0.0, shards * matrix.columns)?;
    let tasks = values.chunks_mut(shard_len).zip(parts.chunks_mut(matrix.columns)).enumerate();
    let threads = run.threads_for(4.0 * stored as f64);
    run.each(threads, tasks.len(), tasks, |(shard, (values, sums)), checkpoint| {
        // Untouched pages would fault twice, as each is read and then written.
        sums.fill(0.0);
        (shard * shard_len..).zip(values).try_for_each(|(row, value)| {
            *value += factors[row] * (sparse_dot(matrix, row, slopes) + bias);
            add_sparse(sums, factors[row] * *value, matrix, row);
            checkpoint.spend(20 + 4 * matrix.span(row).len())
        })
    })?;
    sums.fill(0.0);
    parts.chunks(matrix.columns).for_each(|part| add_multiple(sums, 1.0, part));
    Ok(())
}

/// Fills a row of `means` for each class, with zeros if it has no rows.
pub fn class_means(
    matrix: &Sparse,
    classes: &[&[usize]],
    weights: &[f64],
    means: &mut [f64],
    run: &Run,
) -> Result<()> {
    let tasks = classes.iter().zip(means.chunks_mut(matrix.columns));
    let threads = run.threads_for(3.0 * matrix.indices.len() as f64);
    run.each(threads, classes.len(), tasks, |(rows, sums), checkpoint| {
        sums.fill(0.0);
        for (at, &row) in rows.iter().enumerate() {
            if let Some(&ahead) = rows.get(at + 2) {
                Vectors::Sparse(*matrix).prefetch(ahead);
            }
            add_sparse(sums, weights[row], matrix, row);
            checkpoint.spend(10 + 3 * matrix.span(row).len())?;
        }
        let total: f64 = rows.iter().map(|&row| weights[row]).sum();
        if total > 0.0 {
            dispatch!(simd::level(), _simd => for sum in sums.iter_mut() {
                *sum /= total;
            });
        }
        Ok(())
    })
}

/// For each class and column, fills `moments` with the weighted sums of 1, d and d² over the stored
/// values, where d is the value less that cell of `origins`.
pub fn class_moments(
    matrix: &Sparse,
    classes: &[&[usize]],
    weights: &[f64],
    origins: &[f64],
    moments: &mut [[f64; 3]],
    run: &Run,
) -> Result<()> {
    let cells = origins.chunks(matrix.columns).zip(moments.chunks_mut(matrix.columns));
    let threads = run.threads_for(6.0 * matrix.indices.len() as f64);
    run.each(threads, classes.len(), classes.iter().zip(cells), |(rows, cells), checkpoint| {
        let (origins, moments) = cells;
        moments.fill([0.0; 3]);
        rows.iter().try_for_each(|&row| {
            matrix.for_each(row, |column, value| {
                let (gap, [count, sum, squares]) = (value - origins[column], &mut moments[column]);
                *count += weights[row];
                *sum += weights[row] * gap;
                *squares += weights[row] * gap * gap;
            });
            checkpoint.spend(10 + 6 * matrix.span(row).len())
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::{Sample, assert_close};

    #[test]
    fn a_product_of_every_width_is_the_plain_one() {
        let sample = Sample::new(9, 20, 0.3);
        for width in 1..70 {
            let (weights, mut out) = (Sample::new(20, width, 1.0), vec![f64::NAN; 9 * width]);
            multiply(&sample.sparse(), &weights.values, width, &mut out, &Run::inline()).unwrap();
            for (at, &found) in out.iter().enumerate() {
                let terms = (0..20).map(|k| sample.row(at / width)[k] * weights.row(k)[at % width]);
                assert_close(found, terms.sum(), 1e-14);
            }
        }
    }

    #[test]
    fn sums_and_moments_are_the_plain_ones() {
        let (sample, weights) = (Sample::new(4, 6, 0.6), [1.0, 2.0, 0.5, 3.0]);
        let (classes, run): ([&[usize]; 2], _) = ([&[0, 3], &[1, 2]], Run::inline());
        let (mut sums, mut moments) = ([0.0; 12], [[0.0; 3]; 12]);
        class_means(&sample.sparse(), &classes, &weights, &mut sums, &run).unwrap();
        class_moments(&sample.sparse(), &classes, &weights, &[1.0; 12], &mut moments, &run)
            .unwrap();
        for cell in 0..12 {
            let terms =
                classes[cell / 6].iter().map(|&row| (weights[row], sample.row(row)[cell % 6]));
            let stored = terms.filter(|&(_, value)| value != 0.0);
            assert_close(
                sums[cell] * [4.0, 2.5][cell / 6],
                stored.clone().map(|(w, x)| w * x).sum(),
                1e-14,
            );
            for (power, &found) in (0..).zip(&moments[cell]) {
                let expected = stored.clone().map(|(w, x)| w * (x - 1.0).powi(power)).sum();
                assert_close(found, expected, 1e-14);
            }
        }
    }
}
