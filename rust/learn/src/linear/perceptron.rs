//! The perceptron, in its single-sample and batch forms, with a margin and a pocket.
//!
//! Idea: add each row that scores no more than the margin to the weights. The weights that lasted
//! longest in one epoch have their errors counted during the next, and the pocket keeps the best.
//! Sources: Rosenblatt (1958); Gallant (1990) for the pocket.
//! Cost: one pass over the rows for each epoch, and one more for the pocket.

use fearless_simd::{dispatch, prelude::*};
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, simd};

use super::{Outcome, add_multiple, dot};

/// How many rows ahead to ask for, and at most how many of their values.
const LOOKAHEAD: usize = 8;
const PREFETCHED: usize = 128;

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
    pub fn train(
        &self,
        rows: &[f64],
        weights: &mut [f64],
        checkpoint: &mut Checkpoint,
    ) -> Result<Outcome> {
        dispatch!(simd::level(), simd => self.iterate(simd, rows, weights, checkpoint))
    }

    #[inline(always)]
    fn iterate<S: Simd>(
        &self,
        simd: S,
        rows: &[f64],
        weights: &mut [f64],
        checkpoint: &mut Checkpoint,
    ) -> Result<Outcome> {
        let width = weights.len();
        let mut order: Vec<usize> = (0..rows.len()).step_by(width).collect();
        let (mut outcome, mut random) = (Outcome::default(), self.seed.filter(|_| !self.is_batch));
        let (mut pocket, mut fewest_errors) = (weights.to_vec(), usize::MAX);
        let (mut candidate, mut survivor) = (weights.to_vec(), weights.to_vec());
        let mut correction = vec![0.0; width];
        while outcome.epochs < self.max_epochs {
            outcome.epochs += 1;
            if let Some(state) = &mut random {
                shuffle(&mut order, state);
            }
            let (mut mistakes, mut errors, mut streak, mut longest) = (0, 0, 0, 0);
            for (turn, &start) in order.iter().enumerate() {
                if let Some(&ahead) = order.get(turn + LOOKAHEAD) {
                    for offset in (0..width.min(PREFETCHED) + 7).step_by(8) {
                        simd::prefetch(rows.as_ptr().wrapping_add(ahead + offset));
                    }
                }
                let row = &rows[start..][..width];
                checkpoint.spend(20 + width)?;
                errors += usize::from(self.has_pocket && dot(simd, row, &candidate) <= 0.0);
                streak += 1;
                if dot(simd, row, weights) > self.margin {
                    continue;
                }
                mistakes += 1;
                if self.is_batch {
                    add_multiple(&mut correction, 1.0, row);
                    continue;
                }
                if self.has_pocket && streak > longest {
                    longest = streak;
                    survivor.copy_from_slice(weights);
                }
                streak = 0;
                add_multiple(weights, self.rate, row);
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
        }
        if self.has_pocket {
            let mut errors = [0, 0];
            for row in rows.chunks_exact(width) {
                errors[0] += usize::from(dot(simd, row, &candidate) <= 0.0);
                errors[1] += usize::from(dot(simd, row, weights) <= 0.0);
                checkpoint.spend(20 + width)?;
            }
            if errors[1] > errors[0].min(fewest_errors) {
                weights.copy_from_slice(if errors[0] < fewest_errors {
                    &candidate
                } else {
                    &pocket
                });
            }
        }
        Ok(outcome)
    }
}

/// The Fisher-Yates shuffle, on the high bits of Knuth's linear congruential generator.
fn shuffle(order: &mut [usize], state: &mut u64) {
    for last in (1..order.len()).rev() {
        *state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        order.swap(last, ((u128::from(*state) * (last as u128 + 1)) >> 64) as usize);
    }
}
