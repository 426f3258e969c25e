//! Unfolds the upper triangle of a symmetric matrix, in the memory of the whole.

use patternkit_core::error::Result;
use patternkit_core::runtime::Run;

/// A tile's rows and columns, so that both fit in the first cache.
const TILE: usize = 32;

/// `matrix` has room for `side`² values, and starts with those above the diagonal, row by row.
/// The diagonal becomes zero.
pub fn unfold(matrix: &mut [f64], side: usize, run: &Run) -> Result<()> {
    run.alone(|checkpoint| {
        // Each row moves toward the end, so the last goes first.
        for row in (0..side).rev() {
            let (start, len) = (row * side - row * (row + 1) / 2, side - row - 1);
            matrix.copy_within(start..start + len, row * side + row + 1);
            matrix[row * side + row] = 0.0;
            checkpoint.spend(len)?;
        }
        Ok(())
    })?;
    let (mut lowers, uppers): (Vec<_>, Vec<_>) =
        matrix.chunks_mut(side.max(1)).enumerate().map(|(row, all)| all.split_at_mut(row)).unzip();
    let tasks = lowers.chunks_mut(TILE).enumerate().rev();
    run.each(
        run.threads_for((side * side) as f64),
        tasks.len(),
        tasks,
        |(band, rows), checkpoint| {
            for first in (0..(band + 1) * TILE).step_by(TILE) {
                for (row, lower) in (band * TILE..).zip(rows.iter_mut()) {
                    for column in first..row.min(first + TILE) {
                        lower[column] = uppers[column][row - column];
                    }
                }
            }
            checkpoint.spend(2 * TILE * side)
        },
    )
}
