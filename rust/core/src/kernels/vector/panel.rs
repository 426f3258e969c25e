//! Eight vectors side by side, so that one SIMD operation handles one feature of them all.

use std::ops::Range;

use fearless_simd::{dispatch, f32x8, f64x4, f64x8, prelude::*};

use crate::data::{Lines, Matrix, Values};
use crate::kernels::interleave::transposed;
use crate::runtime::simd;

pub const LANES: usize = 8;

/// One value for each vector of a panel. A panel is one line for each feature.
pub type Line = [f64; LANES];

/// Consecutive panels of equal depth.
pub type Panels = Lines<f64, LANES>;

/// Packs some features of some rows. Spare lanes of the last panel repeat the last row.
pub fn pack(
    matrix: &Matrix,
    rows: impl ExactSizeIterator<Item = usize>,
    features: Range<usize>,
    into: &mut Panels,
) {
    into.resize(rows.len().div_ceil(LANES) * features.len());
    let starts = rows.map(|row| row * matrix.columns + features.start);
    dispatch!(simd::level(), simd => match matrix.values {
        Values::F32(values) => transpose(simd, values, starts, features.len(), into),
        Values::F64(values) => transpose(simd, values, starts, features.len(), into),
    });
}

/// A float type that kernels read.
pub trait Widen: Copy + Into<f64> {
    fn widen<S: Simd>(simd: S, values: &[Self; LANES]) -> f64x8<S>;
}

impl Widen for f64 {
    #[inline(always)]
    fn widen<S: Simd>(simd: S, values: &[Self; LANES]) -> f64x8<S> {
        f64x8::load_array_ref(simd, values)
    }
}

impl Widen for f32 {
    #[inline(always)]
    fn widen<S: Simd>(simd: S, values: &[Self; LANES]) -> f64x8<S> {
        let (low, high) = f32x8::load_array_ref(simd, values).widen();
        low.combine(high)
    }
}

#[inline(always)]
fn transpose<S: Simd, T: Widen>(
    simd: S,
    values: &[T],
    mut starts: impl Iterator<Item = usize>,
    depth: usize,
    panels: &mut [Line],
) {
    let mut start = 0;
    for panel in panels.chunks_exact_mut(depth) {
        let mut rows = [&values[..0]; LANES];
        for row in &mut rows {
            start = starts.next().unwrap_or(start);
            *row = &values[start..][..depth];
        }
        let (squares, rest) = panel.as_chunks_mut::<LANES>();
        for (number, square) in squares.iter_mut().enumerate() {
            for half in 0..2 {
                let mut loaded = [[f64x4::splat(simd, 0.0); 4]; 2];
                for row in 0..4 {
                    (loaded[0][row], loaded[1][row]) =
                        T::widen(simd, &rows[4 * half + row].as_chunks().0[number]).split();
                }
                for (lines, &four) in square.as_chunks_mut::<4>().0.iter_mut().zip(&loaded) {
                    for (line, vector) in lines.iter_mut().zip(&transposed(four)) {
                        vector.store_array(&mut line.as_chunks_mut().0[half]);
                    }
                }
            }
        }
        for (feature, line) in (depth - depth % LANES..depth).zip(rest) {
            for (value, row) in line.iter_mut().zip(rows) {
                *value = row[feature].into();
            }
        }
    }
}

/// How many vectors of `bytes` each to pack at once: a block stays in the second-level cache.
pub fn block_len(bytes: usize) -> usize {
    const BLOCK_BYTES: usize = 1 << 18;
    (BLOCK_BYTES / bytes).clamp(1, 1024).next_multiple_of(2 * LANES)
}
