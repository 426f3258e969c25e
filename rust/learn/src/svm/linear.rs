//! Solves a linear machine in time that is linear in its rows.
//!
//! Idea: coordinate descent is the faster method when it is fast at all, which cannot be told
//! beforehand. So it runs for about as long as Newton's method would need, and then gives way to
//! it.

use patternkit_core::error::Result;

use super::dual::Dual;
use super::primal::Primal;
use super::solver::{Settings, Solver};
use super::threads::Threads;
use super::{descent, newton};
use crate::vectors::Vectors;

/// Newton's method holds two square matrices of the features.
pub const MOST_NEWTON_FEATURES: usize = 2048;
const TYPICAL_NEWTON_STEPS: f64 = 40.0;
/// Descent needs at least this many passes, and is not tried if it cannot have them.
const FEWEST_PASSES: f64 = 30.0;
/// A pass of descent, in random order and on one thread, takes as long as this many plain ones.
const DESCENT_SLOWNESS: f64 = 3.0;

pub struct LinearSolver<'a> {
    pub primal: Primal<'a>,
    pub settings: &'a Settings,
}

impl LinearSolver<'_> {
    /// How many passes of descent would take as long as Newton's method.
    fn newton_passes(&self, rows: usize) -> f64 {
        let (vectors, features) = (self.primal.data.vectors, self.primal.weights.len() as f64);
        let outer_product = match vectors {
            Vectors::Dense(_) => features * features / 20.0,
            Vectors::Sparse(matrix) => 2.0 * (matrix.values_per_row() as f64).powi(2),
        };
        let factoring = TYPICAL_NEWTON_STEPS * features.powi(3) / 20.0 / rows as f64;
        let extra = (2.0 * outer_product + factoring) / vectors.cycles_per_row() as f64;
        (TYPICAL_NEWTON_STEPS + extra) / DESCENT_SLOWNESS
    }
}

impl Solver for LinearSolver<'_> {
    fn solve(&mut self, dual: &mut Dual, tolerance: f64, threads: &mut Threads) -> Result<bool> {
        let max_visits = self.settings.max_passes.saturating_mul(dual.len() as u64);
        let (passes, shrinking) = (self.newton_passes(dual.len()), self.settings.shrinking);
        let primal = &mut self.primal;
        if primal.weights.len() > MOST_NEWTON_FEATURES {
            return descent::descend(primal, dual, (tolerance, max_visits, shrinking), threads);
        }
        let trial = (max_visits / 2).min((passes * dual.len() as f64) as u64);
        if passes >= FEWEST_PASSES
            && descent::descend(primal, dual, (tolerance, trial, shrinking), threads)?
        {
            return Ok(true);
        }
        newton::minimise(primal, dual, (tolerance, max_visits), threads)
    }

    fn restart(
        &mut self,
        dual: &mut Dual,
        _: &[(usize, f64)],
        threads: &mut Threads,
    ) -> Result<()> {
        // The weights are summed afresh, since the last solution may not have been this one's
        // start.
        let coefficients: Vec<_> =
            dual.beta.iter().copied().enumerate().filter(|c| c.1 != 0.0).collect();
        self.primal.weights.fill(0.0);
        self.primal.follow(dual, &coefficients);
        self.primal.visits = 0;
        self.primal.refresh(dual, threads)
    }

    fn iterations(&self) -> u64 {
        self.primal.visits.div_ceil(self.primal.signs.len() as u64)
    }
}
