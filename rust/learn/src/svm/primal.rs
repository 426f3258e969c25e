//! The weight vector w = Σ β·x of a linear machine, which stands in for its kernel matrix.

use fearless_simd::dispatch;
use patternkit_core::error::Result;
use patternkit_core::runtime::simd;

use super::dual::Dual;
use super::threads::Threads;
use crate::vectors::Centered;

const ROWS_PER_TASK: usize = 1024;

pub struct Primal<'a> {
    pub data: Centered<'a>,
    /// The squared length of every row of the data.
    pub squares: &'a [f64],
    /// y, for each variable.
    pub signs: &'a [f64],
    pub weights: Vec<f64>,
    pub intercept: f64,
    /// The work so far, as the number of times that a row was read.
    pub visits: u64,
}

impl Primal<'_> {
    /// Fills `out` with x·`direction` for each of `rows`.
    pub fn project(
        data: &Centered,
        rows: &[usize],
        direction: &[f64],
        out: &mut [f64],
        threads: &mut Threads,
    ) -> Result<()> {
        let tasks = rows.chunks(ROWS_PER_TASK).zip(out.chunks_mut(ROWS_PER_TASK));
        threads.each(rows.len() * data.vectors.cycles_per_row(), tasks, |(rows, out)| {
            let out = &mut out[..rows.len()];
            dispatch!(simd::level(), simd => for (at, out) in out.iter_mut().enumerate() {
                if let Some(&ahead) = rows.get(at + 8) {
                    data.vectors.prefetch(ahead);
                }
                *out = data.dot(simd, rows[at], direction);
            });
        })
    }

    /// Sets every residual to y − w·x.
    pub fn refresh(&mut self, dual: &mut Dual, threads: &mut Threads) -> Result<()> {
        Self::project(&self.data, &dual.rows, &self.weights, &mut dual.residual, threads)?;
        for (residual, sign) in dual.residual.iter_mut().zip(self.signs) {
            *residual = sign - *residual;
        }
        self.visits += dual.len() as u64;
        Ok(())
    }

    /// Moves the weights with coefficients that have risen.
    pub fn follow(&mut self, dual: &Dual, rises: &[(usize, f64)]) {
        for &(at, rise) in rises {
            self.data.add_to(&mut self.weights, rise, dual.rows[at]);
        }
    }

    /// The mean squared length of the patterns, or 1 if that is 0.
    pub fn typical_square(&self, dual: &Dual) -> f64 {
        let sum: f64 = dual.rows.iter().map(|&row| self.squares[row]).sum();
        if sum > 0.0 { sum / dual.len() as f64 } else { 1.0 }
    }
}
