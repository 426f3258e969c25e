//! Solves a small positive definite system.
//!
//! Idea: factor the matrix as L Lᵀ a row at a time, so that every sum is a dot product of two rows.
//! Source: Golub and Van Loan, Matrix Computations, section 4.2. Cost: n³/6 multiply-adds.

use fearless_simd::dispatch;
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, simd};

use crate::arithmetic::{add_multiple, dot};

/// A pivot below this share of its diagonal entry is only rounding, and is raised to it.
const LEAST_PIVOT: f64 = 1e-14;

/// Replaces `values` by the solution. Only the lower triangle of the square `matrix` is read, and
/// it is overwritten.
pub fn solve(matrix: &mut [f64], values: &mut [f64], checkpoint: &mut Checkpoint) -> Result<()> {
    let size = values.len();
    dispatch!(simd::level(), simd => {
        for i in 0..size {
            let (above, rest) = matrix.split_at_mut(i * size);
            let row = &mut rest[..=i];
            for (j, earlier) in above.chunks_exact(size).enumerate() {
                row[j] = (row[j] - dot(simd, &row[..j], &earlier[..j])) / earlier[j];
            }
            row[i] = (row[i] - dot(simd, &row[..i], &row[..i])).max(LEAST_PIVOT * row[i]).sqrt();
            values[i] = (values[i] - dot(simd, &row[..i], &values[..i])) / row[i];
            checkpoint.spend(i * (20 + i / 4))?;
        }
        for (i, row) in matrix.chunks_exact(size).enumerate().rev() {
            let solved = values[i] / row[i];
            values[i] = solved;
            add_multiple(&mut values[..i], -solved, row);
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use patternkit_core::runtime::Run;

    use crate::samples::{Sample, assert_close};

    #[test]
    fn the_solution_satisfies_the_system() {
        for size in [1, 2, 9, 30] {
            let sample = Sample::new(size, size + 3, 1.0);
            let matrix: Vec<f64> =
                (0..size * size).map(|at| sample.dot(at / size, at % size)).collect();
            let mut solution = vec![1.0; size];
            Run::inline().alone(|at| super::solve(&mut matrix.clone(), &mut solution, at)).unwrap();
            for row in matrix.chunks(size) {
                assert_close(row.iter().zip(&solution).map(|(a, b)| a * b).sum(), 1.0, 1e-9);
            }
        }
    }
}
