//! Lays the columns of a table side by side, as the rows that kernels read.

use crate::error::Result;
use crate::runtime::{Run, simd};

/// One huge page of float32, so that two threads seldom wait on the same page fault.
const VALUES_PER_TASK: usize = 1 << 19;
/// Columns read together: enough to fill cache lines.
const GROUP: usize = 16;
const ROWS_PER_TILE: usize = 16;
/// The processor does not follow so many columns by itself, so each is fetched this far ahead.
const ROWS_AHEAD: usize = 64;

/// Fills `out`, in row order, from columns of one length.
pub fn interleave<T: Copy + Send + Sync>(columns: &[&[T]], out: &mut [T], run: &Run) -> Result<()> {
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
pub fn interleave_rows<T: Copy>(columns: &[&[T]], first_row: usize, out: &mut [T]) {
    let width = columns.len().max(1);
    for (first_column, group) in (0..).step_by(GROUP).zip(columns.chunks(GROUP)) {
        let starts = (first_row..).step_by(ROWS_PER_TILE);
        for (start, tile) in starts.zip(out.chunks_mut(ROWS_PER_TILE * width)) {
            // Four values of a row go in one store.
            let (fours, rest) = group.as_chunks::<4>();
            let count = tile.len() / width;
            for (place, four) in (first_column..).step_by(4).zip(fours) {
                let [a, b, c, d] = four.map(|column| &column[start..][..count]);
                for column in [a, b, c, d] {
                    simd::prefetch(column.as_ptr().wrapping_add(ROWS_AHEAD));
                    simd::prefetch(column.as_ptr().wrapping_add(ROWS_AHEAD + ROWS_PER_TILE / 2));
                }
                for (at, row) in (0..count).zip(tile.chunks_exact_mut(width)) {
                    row[place..place + 4].copy_from_slice(&[a[at], b[at], c[at], d[at]]);
                }
            }
            for (place, column) in (first_column + 4 * fours.len()..).zip(rest) {
                for (row, &value) in tile.chunks_exact_mut(width).zip(&column[start..]) {
                    row[place] = value;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_lands_in_its_row_and_column() {
        for (rows, width) in [(0, 3), (1, 1), (65, 17), (40_000, 33), (3, 40_000)] {
            let column = |place| (0..rows).map(|row| row * width + place).collect::<Vec<usize>>();
            let columns: Vec<_> = (0..width).map(column).collect();
            let columns: Vec<_> = columns.iter().map(Vec::as_slice).collect();
            let mut out = vec![0; rows * width];
            interleave(&columns, &mut out, &Run::new(Some(3), &|_| true)).unwrap();
            assert!(out.into_iter().eq(0..rows * width));
        }
    }
}
