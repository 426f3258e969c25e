//! Factors a positive semi-definite matrix A as L·Lᵀ, and finds its rank on the way.
//!
//! Idea: each step takes as its pivot the row that the earlier pivots explain least. When nothing
//! is left to explain, the remaining rows depend on those taken.
//! Source: Cholesky factorisation with complete pivoting (Higham, 1990).
//! Cost: side³ / 6 multiplications, in a fixed order, so every machine gets the same bits.

use crate::error::Result;
use crate::runtime::Checkpoint;

pub struct Cholesky {
    /// The rows of L, in the order of A's. Each ends at its own pivot, if it has one.
    rows: Vec<Vec<f64>>,
    pivots: Vec<usize>,
    dependent: Vec<usize>,
}

impl Cholesky {
    /// `entry` gives A, scaled to a diagonal of about 1. No pivot is at or below `tolerance`.
    pub fn new(
        side: usize,
        entry: impl Fn(usize, usize) -> f64,
        tolerance: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<Self> {
        let mut unexplained: Vec<_> = (0..side).map(|row| entry(row, row)).collect();
        let (mut rows, mut pivots) = (vec![Vec::new(); side], Vec::new());
        let mut left: Vec<_> = (0..side).collect();
        while let Some(&pivot) = (left.iter().rev().filter(|&&row| unexplained[row] > tolerance))
            .max_by(|&&a, &&b| unexplained[a].total_cmp(&unexplained[b]))
        {
            left.retain(|&row| row != pivot);
            let root = unexplained[pivot].sqrt();
            for &row in &left {
                let value = (entry(pivot, row) - dot(&rows[row], &rows[pivot])) / root;
                unexplained[row] -= value * value;
                rows[row].push(value);
            }
            rows[pivot].push(root);
            pivots.push(pivot);
            checkpoint.spend(left.len() * (30 + pivots.len()))?;
        }
        Ok(Self { rows, pivots, dependent: left })
    }

    /// Whether L·Lᵀ is A to within `tolerance`, which fails if A is indefinite.
    pub fn reproduces(
        &self,
        entry: impl Fn(usize, usize) -> f64,
        tolerance: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<bool> {
        let is_close = |i: usize, j: usize| {
            (entry(i, j) - dot(&self.rows[i], &self.rows[j])).abs() <= tolerance
        };
        for &i in &self.dependent {
            if !self.dependent.iter().all(|&j| is_close(i, j)) {
                return Ok(false);
            }
            checkpoint.spend(self.dependent.len() * (30 + self.pivots.len()))?;
        }
        Ok(true)
    }

    /// The square, row-major F for which FᵀF is S·A·S, where S is the diagonal of `scales`.
    pub fn factor(&self, scales: &[f64], checkpoint: &mut Checkpoint) -> Result<Vec<f64>> {
        let side = self.rows.len();
        let entry = |row, at: usize| self.rows[at].get(row).map_or(0.0, |value| value * scales[at]);
        let mut factor = Vec::with_capacity(side * side);
        for row in 0..side {
            factor.extend((0..side).map(|at| entry(row, at)));
            checkpoint.spend(20 * side)?;
        }
        Ok(factor)
    }

    /// The same for the inverse of S·A·S or, if it has none, the rows that depend on each other.
    pub fn inverse_factor(
        &self,
        scales: &[f64],
        checkpoint: &mut Checkpoint,
    ) -> Result<std::result::Result<Vec<f64>, Vec<usize>>> {
        let mut inverse: Vec<Vec<f64>> = Vec::new();
        for &pivot in &self.pivots {
            let root = self.rows[pivot][inverse.len()];
            let earlier = times_triangle(&self.rows[pivot], &inverse);
            inverse.push(earlier.iter().map(|sum| -sum / root).chain([root.recip()]).collect());
            checkpoint.spend(inverse.len().pow(2))?;
        }
        let mut involved = self.dependent.clone();
        for &row in &self.dependent {
            let coefficients = self.pivots.iter().zip(times_triangle(&self.rows[row], &inverse));
            involved.extend(coefficients.filter(|(_, size)| size.abs() > 1e-4).map(|(at, _)| at));
            checkpoint.spend(inverse.len().pow(2))?;
        }
        if !involved.is_empty() {
            involved.sort_unstable();
            involved.dedup();
            return Ok(Err(involved));
        }
        let mut factor = vec![0.0; inverse.len().pow(2)];
        for (into, row) in factor.chunks_mut(inverse.len()).zip(&inverse) {
            self.pivots.iter().zip(row).for_each(|(&at, value)| into[at] = value / scales[at]);
            checkpoint.spend(10 * row.len())?;
        }
        Ok(Ok(factor))
    }
}

/// A row vector times a lower triangular matrix.
fn times_triangle(vector: &[f64], triangle: &[Vec<f64>]) -> Vec<f64> {
    let mut sums = vec![0.0; triangle.len()];
    for (factor, row) in vector.iter().zip(triangle) {
        sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += factor * value);
    }
    sums
}

/// Keeps eight running sums, which the compiler can vectorise without reordering.
fn dot(x: &[f64], y: &[f64]) -> f64 {
    let ((xs, x_rest), (ys, y_rest)) = (x.as_chunks::<8>(), y.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (x, y) in xs.iter().zip(ys) {
        sums = std::array::from_fn(|lane| sums[lane] + x[lane] * y[lane]);
    }
    sums.into_iter().chain(x_rest.iter().zip(y_rest).map(|(x, y)| x * y)).sum()
}
