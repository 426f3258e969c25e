//! One probability for each class, from the odds of each pair of classes.
//!
//! Idea: if r(i, j) is the chance of i given i or j, the true p has r(j, i)·p(i) = r(i, j)·p(j).
//! Minimise the squared misses, pᵀQp, where Σp = 1. The solution is proportional to that of
//! (Q + c·11ᵀ) p = 1 for any c > 0, and that matrix is positive definite.
//! Source: Wu, Lin and Weng (2004), their second method. Cost: classes³/6 for each pattern.

use fearless_simd::{dispatch, f64x8, prelude::*};
use patternkit_core::error::Result;
use patternkit_core::kernels::vector::panel::LANES;
use patternkit_core::kernels::vector::power;
use patternkit_core::runtime::{Run, memory, simd};

use super::expansion::class_pairs;
use crate::cholesky;

/// No pair is taken to be surer than about 1 − 1e-7, which keeps every class above rounding.
const MOST_LOG_ODDS: f64 = 16.0;
const LEAST_PROBABILITY: f64 = 1e-15;
const CYCLES_PER_TASK: usize = 200_000;

/// Each row of `log_odds` lists the pairs (0, 1), (0, 2) and so on, in favour of their first class.
pub fn couple(log_odds: &[f64], classes: usize, out: &mut [f64], run: &Run) -> Result<()> {
    let (pairs, cycles) = (classes * (classes - 1) / 2, classes * classes * (20 + classes / 16));
    let (block, threads) =
        (CYCLES_PER_TASK.div_ceil(cycles), run.threads_for((out.len() / classes * cycles) as f64));
    let tasks = log_odds.chunks(block * pairs).zip(out.chunks_mut(block * classes));
    run.each(threads, tasks.len(), tasks, |(log_odds, out), checkpoint| {
        let mut matrix = memory::filled(0.0, classes * classes)?;
        let mut chances = memory::filled([0.0; LANES], pairs.div_ceil(LANES))?;
        for (log_odds, out) in log_odds.chunks_exact(pairs).zip(out.chunks_exact_mut(classes)) {
            chances.as_flattened_mut()[..pairs].copy_from_slice(log_odds);
            dispatch!(simd::level(), simd => for line in &mut chances {
                let odds = f64x8::load_array(simd, *line).max(-MOST_LOG_ODDS).min(MOST_LOG_ODDS);
                let against = power::of_two(odds * -std::f64::consts::LOG2_E);
                *line = (f64x8::splat(simd, 1.0) / (against + 1.0)).to_array();
            });
            matrix.fill(1.0 / classes as f64);

            for ((a, b), &chance) in class_pairs(classes).zip(chances.as_flattened()) {
                matrix[a * classes + a] += (1.0 - chance).powi(2);
                matrix[b * classes + b] += chance * chance;
                matrix[b * classes + a] -= chance * (1.0 - chance);
            }
            out.fill(1.0);
            cholesky::solve(&mut matrix, out, checkpoint)?;
            let sum: f64 = out.iter().sum();
            out.iter_mut().for_each(|share| *share = (*share / sum).clamp(LEAST_PROBABILITY, 1.0));
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::assert_close;

    #[test]
    fn odds_that_agree_give_back_their_probabilities() {
        let truth: [f64; 5] = [0.5, 0.001, 0.2, 0.099, 0.2];
        let odds: Vec<f64> =
            (0..5).flat_map(|a| (a + 1..5).map(move |b| (truth[a] / truth[b]).ln())).collect();
        let mut found = [0.0; 5];
        couple(&odds, 5, &mut found, &Run::inline()).unwrap();
        for (found, expected) in found.into_iter().zip(truth) {
            assert_close(found, expected, 1e-12);
        }
    }
}
