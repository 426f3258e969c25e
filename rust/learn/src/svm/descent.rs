//! Dual coordinate descent for a linear machine with a free intercept.
//!
//! Idea: move one coefficient at a time to its best value, reading its residual off the weight
//! vector. The constraint Σβ = 0 would forbid that, so it becomes a penalty, ½·stiffness·(Σβ)²,
//! whose multiplier is the intercept and is corrected after each epoch. Variables that rest well
//! inside a bound are set aside until the next check of all residuals.
//! Sources: Hsieh, Chang, Lin, Keerthi and Sundararajan (2008); Hestenes (1969) for the multiplier.
//! Cost: one pass over the active rows for each epoch. Few epochs are needed if the rows are nearly
//! orthogonal, as those of text are, and very many if they are far more than the features.

use fearless_simd::{dispatch, prelude::*};
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, simd};

use super::dual::{Dual, Extremes};
use super::primal::Primal;
use super::threads::Threads;
use crate::random::Random;

/// As a share of a typical squared length. More would shorten every step; less, slow the intercept.
const STIFFNESS: f64 = 0.05;
/// The residuals of an epoch are each taken at a different time, so they must beat the tolerance.
const EPOCH_GOAL: f64 = 0.9;
/// All the residuals are checked at least once in this many passes' worth of work.
const PASSES_BETWEEN_CHECKS: u64 = 20;
/// Removing an imbalance moves a residual by about this share of it times a squared length.
const IMBALANCE_WEIGHT: f64 = 0.125;
const LOOKAHEAD: usize = 4;

/// All that a step needs, in one cache line.
#[derive(Clone, Copy)]
struct Variable {
    at: usize,
    row: usize,
    sign: f64,
    beta: f64,
    lower: f64,
    upper: f64,
    inverse_curvature: f64,
}

struct Descent<'a, 'p> {
    primal: &'a mut Primal<'p>,
    stiffness: f64,
    /// Σβ.
    imbalance: f64,
    may_shrink: bool,
}

/// Descends until the gap is below `tolerance`, or `primal` has had `max_visits`.
pub fn descend(
    primal: &mut Primal,
    dual: &mut Dual,
    (tolerance, max_visits, may_shrink): (f64, u64, bool),
    threads: &mut Threads,
) -> Result<bool> {
    let stiffness = STIFFNESS * primal.typical_square(dual);
    let (mut random, mut goal) = (Random(0), EPOCH_GOAL * tolerance);
    let mut descent = Descent { primal, stiffness, imbalance: 0.0, may_shrink };
    loop {
        let mut active = descent.active(dual);
        let check_at = descent.primal.visits + PASSES_BETWEEN_CHECKS * dual.len() as u64;
        let (mut slack, mut is_settled) = (f64::INFINITY, false);
        while !is_settled && descent.primal.visits < check_at.min(max_visits) {
            random.shuffle(&mut active);
            let checkpoint = &mut *threads.checkpoint;
            let gap = dispatch!(simd::level(), simd => {
                descent.epoch(simd, &mut active, dual, slack, checkpoint)
            })?;
            slack = gap.max(descent.imbalance.abs() * stiffness / STIFFNESS * IMBALANCE_WEIGHT);
            is_settled = slack < goal;
            // If none of these can move, the imbalance is for those that were set aside to cut.
            if gap == 0.0 {
                break;
            }
        }
        for variable in active {
            dual.beta[variable.at] = variable.beta;
        }
        let is_last = descent.primal.visits >= max_visits;
        if is_settled || is_last {
            let rises = dual.balance();
            descent.primal.follow(dual, &rises);
            descent.imbalance = 0.0;
        }
        descent.primal.refresh(dual, threads)?;
        let gap = dual.extremes().gap();
        if is_last || (is_settled && gap < tolerance) {
            return Ok(gap < tolerance);
        }
        if is_settled && gap < 4.0 * tolerance {
            goal = (goal * 0.7).max(0.1 * tolerance);
        }
    }
}

impl Descent<'_, '_> {
    /// The variables that may move, by the residuals in `dual`.
    fn active(&mut self, dual: &Dual) -> Vec<Variable> {
        let mut extremes = dual.extremes();
        // Only a variable that moves can cut the imbalance, so the intercept skips to one.
        let intercept = &mut self.primal.intercept;
        if self.imbalance > 0.0 && extremes.lowest_falling.is_finite() {
            *intercept = intercept.max(extremes.lowest_falling);
        } else if self.imbalance < 0.0 && extremes.highest_rising.is_finite() {
            *intercept = intercept.min(extremes.highest_rising);
        }
        let reach = (self.stiffness * self.imbalance).abs() * PASSES_BETWEEN_CHECKS as f64;
        extremes.highest_rising = extremes.highest_rising.max(*intercept + reach);
        extremes.lowest_falling = extremes.lowest_falling.min(*intercept - reach);
        let variable = |at: usize| Variable {
            at,
            row: dual.rows[at],
            sign: self.primal.signs[at],
            beta: dual.beta[at],
            lower: dual.lower[at],
            upper: dual.upper[at],
            inverse_curvature: 1.0 / (self.primal.squares[dual.rows[at]] + self.stiffness),
        };
        let may_move = |&at: &usize| !self.may_shrink || dual.may_move(at, extremes);
        (0..dual.len()).filter(may_move).map(variable).collect()
    }

    /// Steps once on each variable, and returns how far they were from optimal. One that lies
    /// further than `slack` inside its bound is put back in `dual`, and leaves `active`.
    #[inline(always)]
    fn epoch<S: Simd>(
        &mut self,
        simd: S,
        active: &mut Vec<Variable>,
        dual: &mut Dual,
        slack: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<f64> {
        let Primal { data, weights, intercept, visits, .. } = &mut *self.primal;
        let (mut seen, mut kept) = (Extremes { highest_rising: 0.0, lowest_falling: 0.0 }, 0);
        let cycles = 2 * data.vectors.cycles_per_row();
        let slack = if self.may_shrink { slack / 2.0 } else { f64::INFINITY };
        *visits += active.len().max(1) as u64;
        for turn in 0..active.len() {
            if let Some(ahead) = active.get(turn + 2 * LOOKAHEAD) {
                data.vectors.prefetch_place(ahead.row);
            }
            if let Some(ahead) = active.get(turn + LOOKAHEAD) {
                data.vectors.prefetch(ahead.row);
            }
            checkpoint.spend(cycles)?;
            let mut variable = active[turn];
            let offset = *intercept + self.stiffness * self.imbalance;
            let residual = variable.sign - offset - data.dot(simd, variable.row, weights);
            let wanted = variable.beta + residual * variable.inverse_curvature;
            let rise = wanted.max(variable.lower).min(variable.upper) - variable.beta;
            if rise != 0.0 {
                seen.highest_rising = seen.highest_rising.max(residual);
                seen.lowest_falling = seen.lowest_falling.min(residual);
                variable.beta = wanted.max(variable.lower).min(variable.upper);
                self.imbalance += rise;
                data.add_to(weights, rise, variable.row);
            } else if residual.abs() > slack {
                dual.beta[variable.at] = variable.beta;
                continue;
            }
            active[kept] = variable;
            kept += 1;
        }
        active.truncate(kept);
        *intercept += self.stiffness * self.imbalance;
        Ok(seen.gap())
    }
}
