//! The least-mean-squares rule.
//!
//! Idea: each row in turn moves the weights so as to cut its own squared error, by a step that
//! shrinks over time. Source: Widrow and Hoff (1960).
//! Cost: two passes over the rows for each epoch; the second measures the gradient.

use fearless_simd::{dispatch, prelude::*};
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, simd};

use super::{Outcome, add_multiple, dot};

pub struct WidrowHoff {
    /// After k updates, the step is `rate / (1 + k / half_life)`.
    pub rate: f64,
    pub half_life: f64,
    /// The length of the gradient at which to stop.
    pub tolerance: f64,
    pub max_epochs: u64,
}

impl WidrowHoff {
    /// Too high a rate leaves weights that are not finite.
    pub fn train(
        &self,
        rows: &[f64],
        targets: &[f64],
        weights: &mut [f64],
        checkpoint: &mut Checkpoint,
    ) -> Result<Outcome> {
        dispatch!(simd::level(), simd => self.iterate(simd, rows, targets, weights, checkpoint))
    }

    #[inline(always)]
    fn iterate<S: Simd>(
        &self,
        simd: S,
        rows: &[f64],
        targets: &[f64],
        weights: &mut [f64],
        checkpoint: &mut Checkpoint,
    ) -> Result<Outcome> {
        let (width, mut outcome) = (weights.len(), Outcome::default());
        let samples = rows.chunks_exact(width).zip(targets);
        while outcome.epochs < self.max_epochs && !outcome.converged && weights[0].is_finite() {
            outcome.epochs += 1;
            for (row, target) in samples.clone() {
                let step = self.rate / (1.0 + outcome.updates as f64 / self.half_life);
                add_multiple(weights, step * (target - dot(simd, row, weights)), row);
                outcome.updates += 1;
                checkpoint.spend(30 + width)?;
            }
            let mut gradient = vec![0.0; width];
            for (row, target) in samples.clone() {
                add_multiple(&mut gradient, target - dot(simd, row, weights), row);
                checkpoint.spend(30 + width)?;
            }
            outcome.converged = dot(simd, &gradient, &gradient).sqrt() <= self.tolerance;
        }
        Ok(outcome)
    }
}
