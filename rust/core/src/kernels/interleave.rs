//! Lays the columns of a table side by side, as the rows that kernels read.

use fearless_simd::{dispatch, f32x4, f64x4, prelude::*};

use crate::error::Result;
use crate::runtime::{Run, simd};

/// One huge page of float32, so that two threads seldom wait on the same page fault.
const VALUES_PER_TASK: usize = 1 << 19;
/// Columns read together: enough to fill cache lines.
const GROUP: usize = 16;
const ROWS_PER_TILE: usize = 16;
/// The processor does not follow so many columns by itself, so each is fetched this far ahead.
const ROWS_AHEAD: usize = 64;

/// A type of value that tables hold.
pub trait Float: SimdElement + Send + Sync {
    type Four<S: Simd>: SimdBase<S, Element = Self, Array = [Self; 4]>;
}

impl Float for f32 {
    type Four<S: Simd> = f32x4<S>;
}

impl Float for f64 {
    type Four<S: Simd> = f64x4<S>;
}

/// Fills `out`, in row order, from columns of one length.
pub fn interleave<T: Float>(columns: &[&[T]], out: &mut [T], run: &Run) -> Result<()> {
    let width = columns.len().max(1);
    let rows = (VALUES_PER_TASK / width).max(GROUP);
    let threads = run.threads_for(2.0 * out.len() as f64);
    let rows = rows.min((out.len() / width).div_ceil(threads).max(1));
    let tasks = out.chunks_mut(rows * width).enumerate();
    run.each(threads, tasks.len(), tasks, |(task, out), _| {
        interleave_rows(columns, task * rows, out);
        Ok(())
    })
}

/// The same on this thread, for as many rows from `first_row` on as `out` holds.
pub fn interleave_rows<T: Float>(columns: &[&[T]], first_row: usize, out: &mut [T]) {
    let width = columns.len().max(1);
    dispatch!(simd::level(), simd => for (number, group) in columns.chunks(GROUP).enumerate() {
        for (step, tile) in out.chunks_mut(ROWS_PER_TILE * width).enumerate() {
            let (start, mut place) = (first_row + step * ROWS_PER_TILE, number * GROUP);
            let is_whole = tile.len() == ROWS_PER_TILE * width;
            let (fours, rest) = if is_whole { group.as_chunks() } else { (&[][..], group) };
            for four in fours {
                turn_tile(simd, four, start, &mut tile[place..], width);
                place += 4;
            }
            for (place, column) in (place..).zip(rest) {
                for (row, &value) in tile.chunks_exact_mut(width).zip(&column[start..]) {
                    row[place] = value;
                }
            }
        }
    });
}

/// Writes one tile's rows of four columns, from row `start` on, to places `width` apart in `out`.
#[inline(always)]
fn turn_tile<S: Simd, T: Float>(
    simd: S,
    columns: &[&[T]; 4],
    start: usize,
    out: &mut [T],
    width: usize,
) {
    let mut squares = [[T::Four::splat(simd, T::default()); 4]; ROWS_PER_TILE / 4];
    for (place, column) in columns.iter().enumerate() {
        let values = &column[start..][..ROWS_PER_TILE];
        simd::prefetch(values.as_ptr().wrapping_add(ROWS_AHEAD));
        simd::prefetch(values.as_ptr().wrapping_add(ROWS_AHEAD + ROWS_PER_TILE / 2));
        for (square, four) in squares.iter_mut().zip(values.as_chunks().0) {
            square[place] = T::Four::load_array_ref(simd, four);
        }
    }
    for (number, &square) in squares.iter().enumerate() {
        for (row, values) in transposed(square).iter().enumerate() {
            out[(4 * number + row) * width..][..4].copy_from_slice(&values.to_array());
        }
    }
}

/// Exchanges the rows and columns of four vectors of four lanes.
#[inline(always)]
pub fn transposed<S: Simd, V: SimdBase<S>>([a, b, c, d]: [V; 4]) -> [V; 4] {
    let (even, odd) = (a.interleave(c), b.interleave(d));
    let (first, second) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
    [first.0, first.1, second.0, second.1]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_lands_in_its_row_and_column() {
        for (rows, width) in [(0, 3), (1, 1), (65, 17), (40_000, 33), (3, 40_000)] {
            let column =
                |place| (0..rows).map(|row| (row * width + place) as f32).collect::<Vec<_>>();
            let columns: Vec<_> = (0..width).map(column).collect();
            let columns: Vec<_> = columns.iter().map(Vec::as_slice).collect();
            let mut out = vec![0.0; rows * width];
            interleave(&columns, &mut out, &Run::new(Some(3), &|_| true)).unwrap();
            assert!(out.into_iter().eq((0..rows * width).map(|value| value as f32)));
        }
    }
}
