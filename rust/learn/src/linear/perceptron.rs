//! The perceptron, in its single-sample and batch forms, with a margin and a pocket.
//!
//! Idea: add each row that scores no more than the margin to the weights. The weights that lasted
//! longest in one epoch have their errors counted during the next, and the pocket keeps the best.
//! Sources: Rosenblatt (1958); Gallant (1990) for the pocket.
//! Cost: one pass over the rows for each epoch, and one more for the pocket.

use fearless_simd::{dispatch, prelude::*};
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, memory, simd};

use super::signed::{Outcome, SignedRows};
use crate::arithmetic::add_multiple;
use crate::random::Random;

/// How many rows ahead to prefetch.
const LOOKAHEAD: usize = 8;
/// A row that clears the margin by this share of the weights' size may owe it to rounding alone.
const ROUNDING: f64 = 1e-13;

pub struct Perceptron {
    pub is_batch: bool,
    pub rate: f64,
    pub margin: f64,
    pub has_pocket: bool,
    /// Shuffles the rows before each epoch.
    pub seed: Option<u64>,
    pub max_epochs: u64,
}

impl Perceptron {
    /// A row's `importance` scales both its corrections and its errors.
    pub fn train(
        &self,
        rows: &impl SignedRows,
        importance: &[f64],
        weights: &mut [f64],
        checkpoint: &mut Checkpoint,
    ) -> Result<Outcome> {
        memory::require(6 * size_of_val(weights))?;
        let mut held = rows.hold(weights);
        let outcome = dispatch!(simd::level(), simd => {
            self.iterate(simd, rows, importance, &mut held, checkpoint)
        });
        weights.copy_from_slice(&rows.plain(&held));
        outcome
    }

    #[inline(always)]
    fn iterate<S: Simd>(
        &self,
        simd: S,
        rows: &impl SignedRows,
        importance: &[f64],
        weights: &mut [f64],
        checkpoint: &mut Checkpoint,
    ) -> Result<Outcome> {
        let (vectors, mut outcome) = (rows.vectors(), Outcome::default());
        let cycles = 2 * vectors.cycles_per_row();
        let mut order = memory::collect(0..importance.len())?;
        let mut random = self.seed.filter(|_| !self.is_batch).map(Random);
        let (mut pocket, mut fewest_errors) = (weights.to_vec(), f64::INFINITY);
        let (mut candidate, mut survivor) = (weights.to_vec(), weights.to_vec());
        let mut correction = vec![0.0; weights.len()];
        while outcome.epochs < self.max_epochs {
            outcome.epochs += 1;
            if let Some(random) = &mut random {
                random.shuffle(&mut order);
            }
            let (mut mistakes, mut errors, mut streak, mut longest) = (0, 0.0, 0, 0);
            let size: f64 = weights.iter().map(|weight| weight.abs()).sum();
            let margin = self.margin + ROUNDING * size;
            for (turn, &row) in order.iter().enumerate() {
                if let Some(&ahead) = order.get(turn + LOOKAHEAD) {
                    vectors.prefetch(ahead);
                    simd::prefetch(&importance[ahead]);
                }
                checkpoint.spend(cycles)?;
                if self.has_pocket {
                    errors += importance[row] * f64::from(rows.score(simd, row, &candidate) <= 0.0);
                }
                streak += 1;
                if rows.score(simd, row, weights) > margin {
                    continue;
                }
                mistakes += 1;
                if self.is_batch {
                    rows.add_to(&mut correction, importance[row], row);
                    continue;
                }
                if self.has_pocket && streak > longest {
                    longest = streak;
                    survivor.copy_from_slice(weights);
                }
                streak = 0;
                rows.add_to(weights, self.rate * importance[row], row);
            }
            if mistakes == 0 {
                return Ok(Outcome { converged: true, ..outcome });
            }
            if errors < fewest_errors {
                fewest_errors = errors;
                pocket.copy_from_slice(&candidate);
            }
            if self.is_batch {
                add_multiple(weights, self.rate, &correction);
                correction.fill(0.0);
            }
            outcome.updates += if self.is_batch { 1 } else { mistakes };
            candidate.copy_from_slice(if streak >= longest { weights } else { &survivor });
            checkpoint.spend(weights.len())?;
        }
        if self.has_pocket {
            let (mut candidate_errors, mut last_errors) = (0.0, 0.0);
            for (row, importance) in importance.iter().enumerate() {
                candidate_errors +=
                    importance * f64::from(rows.score(simd, row, &candidate) <= 0.0);
                last_errors += importance * f64::from(rows.score(simd, row, weights) <= 0.0);
                checkpoint.spend(cycles)?;
            }
            if last_errors > f64::min(candidate_errors, fewest_errors) {
                let best = if candidate_errors < fewest_errors { &candidate } else { &pocket };
                weights.copy_from_slice(best);
            }
        }
        Ok(outcome)
    }
}
