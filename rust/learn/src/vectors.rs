//! Patterns that are dense or sparse, and what linear models do with one of them at a time.

use fearless_simd::{f64x8, prelude::*};
use patternkit_core::data::{Matrix, Sparse, Values};
use patternkit_core::kernels::vector::panel::{LANES, Widen};
use patternkit_core::runtime::simd;

use crate::arithmetic::total;

/// The most cache lines of one array to ask for ahead. The CPU follows a longer row by itself.
const PREFETCHED_LINES: usize = 16;

#[derive(Clone, Copy)]
pub enum Vectors<'a> {
    Dense(Matrix<'a>),
    Sparse(Sparse<'a>),
}

impl Vectors<'_> {
    pub fn rows(&self) -> usize {
        match self {
            Self::Dense(matrix) => matrix.rows,
            Self::Sparse(matrix) => matrix.rows,
        }
    }

    pub fn columns(&self) -> usize {
        match self {
            Self::Dense(matrix) => matrix.columns,
            Self::Sparse(matrix) => matrix.columns,
        }
    }

    /// About how many CPU cycles it takes to read a row.
    pub fn cycles_per_row(&self) -> usize {
        match self {
            Self::Dense(matrix) => 20 + matrix.columns / 2,
            Self::Sparse(matrix) => 20 + 2 * matrix.values_per_row(),
        }
    }

    /// Hints that a row will soon be given to `prefetch`, which must look up where it lies.
    #[inline(always)]
    pub fn prefetch_place(&self, row: usize) {
        if let Self::Sparse(matrix) = self {
            simd::prefetch(matrix.starts.as_ptr().wrapping_add(row));
        }
    }

    /// Hints that a row will be read soon.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        let (values, span) = match self {
            Self::Dense(matrix) => {
                (matrix.values, row * matrix.columns..(row + 1) * matrix.columns)
            }
            Self::Sparse(matrix) => {
                prefetch(&matrix.indices[matrix.span(row)]);
                (matrix.values, matrix.span(row))
            }
        };
        match values {
            Values::F32(values) => prefetch(&values[span]),
            Values::F64(values) => prefetch(&values[span]),
        }
    }
}

#[inline(always)]
fn prefetch<T>(values: &[T]) {
    for line in 0..(size_of_val(values) / 64 + 2).min(PREFETCHED_LINES) {
        simd::prefetch(values.as_ptr().cast::<[u8; 64]>().wrapping_add(line));
    }
}

/// Dense patterns measured from `origin`, or sparse ones as they are.
#[derive(Clone, Copy)]
pub struct Centered<'a> {
    pub vectors: Vectors<'a>,
    pub origin: &'a [f64],
}

impl Centered<'_> {
    #[inline(always)]
    pub fn dot<S: Simd>(&self, simd: S, row: usize, weights: &[f64]) -> f64 {
        match self.vectors {
            Vectors::Dense(Matrix { values, columns, .. }) => match values {
                Values::F32(values) => self.dense_dot(simd, &values[row * columns..], weights),
                Values::F64(values) => self.dense_dot(simd, &values[row * columns..], weights),
            },
            Vectors::Sparse(matrix) => sparse_dot(&matrix, row, weights),
        }
    }

    #[inline(always)]
    fn dense_dot<S: Simd, T: Widen>(&self, simd: S, values: &[T], weights: &[f64]) -> f64 {
        let (origins, origin_rest) = self.origin.as_chunks::<LANES>();
        let (lines, rest) = values[..self.origin.len()].as_chunks::<LANES>();
        let (factors, factor_rest) = weights[..self.origin.len()].as_chunks::<LANES>();
        let mut sums = f64x8::splat(simd, 0.0);
        for ((line, origin), factor) in lines.iter().zip(origins).zip(factors) {
            let shifted = T::widen(simd, line) - f64x8::load_array_ref(simd, origin);
            sums += shifted * f64x8::load_array_ref(simd, factor);
        }
        let mut sum = total(sums);
        for ((&value, origin), factor) in rest.iter().zip(origin_rest).zip(factor_rest) {
            sum += (value.into() - origin) * factor;
        }
        sum
    }

    /// Adds `factor` times a row to `sums`.
    #[inline(always)]
    pub fn add_to(&self, sums: &mut [f64], factor: f64, row: usize) {
        match self.vectors {
            Vectors::Dense(Matrix { values, columns, .. }) => match values {
                Values::F32(values) => self.add_dense(sums, factor, &values[row * columns..]),
                Values::F64(values) => self.add_dense(sums, factor, &values[row * columns..]),
            },
            Vectors::Sparse(matrix) => add_sparse(sums, factor, &matrix, row),
        }
    }

    #[inline(always)]
    fn add_dense<T: Widen>(&self, sums: &mut [f64], factor: f64, values: &[T]) {
        for ((sum, &value), origin) in sums.iter_mut().zip(values).zip(self.origin) {
            *sum += factor * (value.into() - origin);
        }
    }

    /// Calls `visit(column, value)` for each value of a row that may not be 0.
    #[inline(always)]
    pub fn for_each(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        match self.vectors {
            Vectors::Dense(matrix) => {
                for (column, origin) in self.origin.iter().enumerate() {
                    visit(column, matrix.get(row, column) - origin);
                }
            }
            Vectors::Sparse(matrix) => matrix.for_each(row, visit),
        }
    }

    pub fn squared_length(&self, row: usize) -> f64 {
        let Vectors::Sparse(matrix) = self.vectors else {
            let mut sum = 0.0;
            self.for_each(row, |_, value| sum += value * value);
            return sum;
        };
        match matrix.values {
            Values::F32(values) => sum_of_squares(&values[matrix.span(row)]),
            Values::F64(values) => sum_of_squares(&values[matrix.span(row)]),
        }
    }
}

fn sum_of_squares<T: Widen>(values: &[T]) -> f64 {
    let ((lines, rest), mut sums) = (values.as_chunks::<LANES>(), [0.0; LANES]);
    for line in lines {
        for lane in 0..LANES {
            sums[lane] += line[lane].into().powi(2);
        }
    }
    rest.iter().map(|&value| value.into().powi(2)).chain(sums).sum()
}

#[inline(always)]
pub(crate) fn sparse_dot(matrix: &Sparse, row: usize, weights: &[f64]) -> f64 {
    let span = matrix.span(row);
    match matrix.values {
        Values::F32(values) => gathered_dot(&matrix.indices[span.clone()], &values[span], weights),
        Values::F64(values) => gathered_dot(&matrix.indices[span.clone()], &values[span], weights),
    }
}

/// Adds `factor` times a row to `sums`.
#[inline(always)]
pub(crate) fn add_sparse(sums: &mut [f64], factor: f64, matrix: &Sparse, row: usize) {
    let span = matrix.span(row);
    match matrix.values {
        Values::F32(values) => {
            add_scattered(sums, factor, &matrix.indices[span.clone()], &values[span])
        }
        Values::F64(values) => {
            add_scattered(sums, factor, &matrix.indices[span.clone()], &values[span])
        }
    }
}

/// No row repeats a column, so four sums can be read before any is written.
#[inline(always)]
fn add_scattered<T: Widen>(sums: &mut [f64], factor: f64, indices: &[u32], values: &[T]) {
    let ((indices, last_indices), (values, last_values)) =
        (indices.as_chunks::<4>(), values.as_chunks::<4>());
    for (&indices, values) in indices.iter().zip(values) {
        let mut raised = [0.0; 4];
        for lane in 0..4 {
            raised[lane] = sums[indices[lane] as usize] + factor * values[lane].into();
        }
        for lane in 0..4 {
            sums[indices[lane] as usize] = raised[lane];
        }
    }
    for (&index, &value) in last_indices.iter().zip(last_values) {
        sums[index as usize] += factor * value.into();
    }
}

/// Four sums run side by side, so that none waits for the last addition.
#[inline(always)]
fn gathered_dot<T: Widen>(indices: &[u32], values: &[T], weights: &[f64]) -> f64 {
    let ((indices, last_indices), (values, last_values)) =
        (indices.as_chunks::<4>(), values.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (indices, values) in indices.iter().zip(values) {
        for lane in 0..4 {
            sums[lane] += values[lane].into() * weights[indices[lane] as usize];
        }
    }
    for (&index, &value) in last_indices.iter().zip(last_values) {
        sums[0] += value.into() * weights[index as usize];
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}
