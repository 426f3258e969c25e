//! The least-mean-squares procedure.
//!
//! Idea: each row in turn moves the weights so as to cut its own squared error, by a step that
//! shrinks over time. Source: Widrow and Hoff (1960).
//! Cost: two passes over the rows for each epoch; the second measures the gradient.

use fearless_simd::dispatch;
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, memory, simd};

use super::signed::{Outcome, SignedRows};
use crate::arithmetic::dot;

pub struct WidrowHoff {
    /// After k updates, the step is `rate / (1 + k / half_life)`.
    pub rate: f64,
    pub half_life: f64,
    /// The length of the gradient at which to stop.
    pub tolerance: f64,
    pub max_epochs: u64,
}

impl WidrowHoff {
    /// A row's `importance` scales its squared error. Too high a rate leaves weights that are not
    /// finite.
    pub fn train(
        &self,
        rows: &impl SignedRows,
        targets: &[f64],
        importance: &[f64],
        weights: &mut [f64],
        checkpoint: &mut Checkpoint,
    ) -> Result<Outcome> {
        memory::require(3 * size_of_val(weights))?;
        let (mut held, mut outcome) = (rows.hold(weights), Outcome::default());
        let cycles = 2 * rows.vectors().cycles_per_row();
        let samples = targets.iter().zip(importance).enumerate();
        dispatch!(simd::level(), simd => {
            while outcome.epochs < self.max_epochs && !outcome.converged && held[0].is_finite() {
                outcome.epochs += 1;
                for (row, (target, importance)) in samples.clone() {
                    let step = self.rate / (1.0 + outcome.updates as f64 / self.half_life);
                    let error = target - rows.score(simd, row, &held);
                    rows.add_to(&mut held, step * importance * error, row);
                    outcome.updates += 1;
                    checkpoint.spend(cycles)?;
                }
                let mut gradient = vec![0.0; held.len()];
                for (row, (target, importance)) in samples.clone() {
                    let error = target - rows.score(simd, row, &held);
                    rows.add_to(&mut gradient, importance * error, row);
                    checkpoint.spend(cycles)?;
                }
                let gradient = rows.plain(&gradient);
                outcome.converged = dot(simd, &gradient, &gradient).sqrt() <= self.tolerance;
                checkpoint.spend(held.len())?;
            }
            weights.copy_from_slice(&rows.plain(&held));
            Ok(outcome)
        })
    }
}
