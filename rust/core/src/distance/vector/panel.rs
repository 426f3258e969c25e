//! Eight vectors side by side, so that one SIMD operation handles one feature of them all.

use std::ops::Range;

use fearless_simd::{dispatch, f64x4, prelude::*};

use crate::data::{Lines, Matrix, Values};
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

#[inline(always)]
fn transpose<S: Simd, T: Copy + Into<f64>>(
    simd: S,
    values: &[T],
    mut starts: impl Iterator<Item = usize>,
    depth: usize,
    panels: &mut [Line],
) {
    let mut start = 0;
    for panel in panels.chunks_exact_mut(depth) {
        let (squares, rest) = panel.as_chunks_mut::<4>();
        for half in 0..2 {
            let mut rows = [(&[][..], &[][..]); 4];
            for row in &mut rows {
                start = starts.next().unwrap_or(start);
                let (whole, rest) = values[start..][..depth].as_chunks::<4>();
                *row = (&whole[..squares.len()], rest);
            }
            for (number, square) in squares.iter_mut().enumerate() {
                let mut loaded = [f64x4::splat(simd, 0.0); 4];
                for (vector, (whole, _)) in loaded.iter_mut().zip(rows) {
                    let [a, b, c, d] = whole[number];
                    *vector = f64x4::load_array(simd, [a.into(), b.into(), c.into(), d.into()]);
                }
                let (even, odd) =
                    (loaded[0].interleave(loaded[2]), loaded[1].interleave(loaded[3]));
                let (first, second) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
                for (line, vector) in square.iter_mut().zip([first.0, first.1, second.0, second.1])
                {
                    vector.store_array(&mut line.as_chunks_mut().0[half]);
                }
            }
            for (feature, line) in rest.iter_mut().enumerate() {
                for (value, (_, rest)) in line.as_chunks_mut::<4>().0[half].iter_mut().zip(rows) {
                    *value = rest[feature].into();
                }
            }
        }
    }
}

/// How many vectors of `bytes` each to pack at once: a block stays in the second-level cache.
pub fn block_len(bytes: usize) -> usize {
    const BLOCK_BYTES: usize = 1 << 18;
    (BLOCK_BYTES / bytes).clamp(1, 1024).next_multiple_of(2 * LANES)
}
