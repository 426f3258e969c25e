//! The decisions of a Gaussian classifier, wherever rounding cannot have made them.
//!
//! Idea: a subset's Gaussians are the marginals of those of all the features, which each fold
//! estimates once. A refit rounds differently, so each discriminant carries an error bound. If the
//! bounds leave a test row in doubt, or a covariance is nearly singular, the subset is refitted.
//! Cost for each class: k³/3 to factor, and k²/2 vector operations for eight test rows.

use fearless_simd::{dispatch, f64x8, prelude::*};
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, simd};

use super::sample::{Classifier, LANES, Sample};
use super::verdicts::Verdicts;

/// Past this condition number, a refit may raise a variance to its floor.
const WORST_CONDITION: f64 = 1e8;

#[derive(Clone, Copy, PartialEq)]
pub enum Structure {
    Full,
    Diagonal,
    /// Diagonal, with the mean of the subset's variances.
    Spherical,
}

/// Each field holds the folds in turn.
pub struct Gaussians {
    pub structure: Structure,
    pub features: usize,
    /// The unit of each feature. It is 0 to ignore the feature, and NaN to ask for a refit.
    pub scales: Vec<f64>,
    /// By class and feature.
    pub means: Vec<f64>,
    /// Matrices or diagonals, one for each class or one for all.
    pub covariances: Vec<f64>,
    pub log_priors: Vec<f64>,
}

/// A covariance on a subset.
struct Whitener {
    /// The rows of the inverse of its Cholesky factor, up to the diagonal; or only that diagonal.
    rows: Vec<f64>,
    log_determinant: f64,
    /// A bound on the relative error of a squared distance, here or in a refit.
    error: f64,
}

impl Classifier for Gaussians {
    fn judge(
        &self,
        sample: &Sample,
        fold: usize,
        subset: &[usize],
        verdicts: &mut Verdicts,
        checkpoint: &mut Checkpoint,
    ) -> Result<bool> {
        let scales = &self.scales[fold * self.features..][..self.features];
        let subset: Vec<_> = subset.iter().copied().filter(|&at| scales[at] != 0.0).collect();
        if subset.iter().any(|&feature| scales[feature].is_nan()) {
            return Ok(false);
        }
        let per_fold = self.covariances.len() / sample.folds.len();
        let len = self.features * if self.structure == Structure::Full { self.features } else { 1 };
        let mut whiteners = Vec::new();
        for covariance in self.covariances[fold * per_fold..][..per_fold].chunks_exact(len) {
            match self.whitener(covariance, scales, &subset, checkpoint)? {
                Some(whitener) => whiteners.push(whitener),
                None => return Ok(false),
            }
        }
        dispatch!(simd::level(), simd => self.classify(simd, sample, fold, &subset, &whiteners, verdicts, checkpoint))
    }

    fn cycles(&self, sample: &Sample, size: usize) -> usize {
        (sample.folds[0].test.len() / LANES + size) * sample.classes * (size * size / 2 + 40)
    }
}

impl Gaussians {
    fn whitener(
        &self,
        covariance: &[f64],
        scales: &[f64],
        subset: &[usize],
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Whitener>> {
        let size = subset.len();
        let (mut rows, mut log_determinant, mut condition) = (Vec::new(), 0.0, 1.0);
        if self.structure == Structure::Full {
            let (mut trace, mut inverse_trace, mut links) = (0.0, 0.0, Vec::with_capacity(size));
            rows.resize(size * (size + 1) / 2, 0.0);
            for (place, &feature) in subset.iter().enumerate() {
                let whole = &covariance[feature * self.features..][..self.features];
                let (earlier, own) = rows.split_at_mut(place * (place + 1) / 2);
                let (own, mut pivot) = (&mut own[..=place], whole[feature]);
                links.clear();
                links.extend(subset[..place].iter().map(|&other| whole[other]));
                own[place] = 1.0;
                for before in 0..place {
                    let row = &earlier[before * (before + 1) / 2..][..=before];
                    let link: f64 = row.iter().zip(&links).map(|(a, b)| a * b).sum();
                    own.iter_mut().zip(row).for_each(|(own, other)| *own -= link * other);
                    pivot -= link * link;
                }
                let scale = pivot.sqrt().recip();
                for (entry, &other) in own.iter_mut().zip(subset) {
                    *entry *= scale;
                    inverse_trace += (*entry * scales[other]).powi(2);
                }
                trace += whole[feature] / scales[feature].powi(2);
                log_determinant += pivot.ln();
                checkpoint.spend(place * place)?;
            }
            condition = trace.max(1.0) * inverse_trace;
        } else {
            let mean = subset.iter().map(|&feature| covariance[feature]).sum::<f64>() / size as f64;
            for &feature in subset {
                let is_own = self.structure == Structure::Diagonal;
                let variance = if is_own { covariance[feature] } else { mean };
                rows.push(variance.sqrt().recip());
                log_determinant += variance.ln();
            }
        }
        let is_safe = condition < WORST_CONDITION && log_determinant.is_finite();
        Ok(is_safe.then_some(Whitener { rows, log_determinant, error: 2e-8 + 1e-14 * condition }))
    }

    #[inline(always)]
    #[expect(clippy::too_many_arguments)]
    fn classify<S: Simd>(
        &self,
        simd: S,
        sample: &Sample,
        fold: usize,
        subset: &[usize],
        whiteners: &[Whitener],
        verdicts: &mut Verdicts,
        checkpoint: &mut Checkpoint,
    ) -> Result<bool> {
        let (size, zero) = (subset.len(), f64x8::splat(simd, 0.0));
        let (mut lines, mut gaps) = (vec![[0.0; LANES]; size], vec![zero; size]);
        for rows in sample.folds[fold].test.chunks(LANES) {
            sample.gather(fold, rows, subset, &mut lines);
            let mut labels = zero;
            for (lane, &row) in rows.iter().enumerate() {
                labels[lane] = sample.labels[row] as f64;
            }
            // The least and greatest cost of the true class, and of the best of the others.
            let (mut own, mut rival) = ([zero; 2], [zero + f64::INFINITY; 2]);
            let mut total = zero;
            for (class, whitener) in (0..sample.classes).zip(whiteners.iter().cycle()) {
                let number = fold * sample.classes + class;
                let mean = &self.means[number * self.features..][..self.features];
                for ((gap, line), &feature) in gaps.iter_mut().zip(&lines).zip(subset) {
                    *gap = f64x8::load_array_ref(simd, line) - mean[feature];
                }
                let squares = self.squared_length(whitener, &gaps, zero);
                let cost = squares + (whitener.log_determinant - 2.0 * self.log_priors[number]);
                let doubt = (squares + size as f64 + 1.0) * whitener.error;
                let is_own = labels.simd_eq(class as f64);
                for (end, cost) in [cost - doubt, cost + doubt].into_iter().enumerate() {
                    own[end] = is_own.select(cost, own[end]);
                    rival[end] = is_own.select(rival[end], rival[end].min(cost));
                }
                total += squares;
            }
            // A refit may measure all the classes from one centre, so the farthest costs digits.
            let shared = total * 1e-13;
            if verdicts.wants_probabilities() {
                // With two classes, these are the least and greatest log odds against the true one.
                let least = (own[0] - rival[1] - shared) * 0.5;
                let most = (own[1] - rival[0] + shared) * 0.5;
                for (lane, &row) in rows.iter().enumerate() {
                    let (label, least, most) = (sample.labels[row], least[lane], most[lane]);
                    let odds = if label == 0 { [least, most] } else { [-most, -least] };
                    verdicts.add_probability(label, odds.map(probability));
                }
                checkpoint.spend(2 * whiteners[0].rows.len() + 400)?;
                continue;
            }
            let right = (own[1] + shared).simd_lt(rival[0]).to_bitmask();
            let wrong = (rival[1] + shared).simd_lt(own[0]).to_bitmask();
            if ((right | wrong).trailing_ones() as usize) < rows.len() {
                return Ok(false);
            }
            for (lane, &row) in rows.iter().enumerate() {
                verdicts.add_decision(sample.labels[row], right >> lane & 1 == 1);
            }
            checkpoint.spend(sample.classes * (whiteners[0].rows.len() + 20))?;
        }
        Ok(true)
    }

    #[inline(always)]
    fn squared_length<S: Simd>(
        &self,
        whitener: &Whitener,
        gaps: &[f64x8<S>],
        zero: f64x8<S>,
    ) -> f64x8<S> {
        let (mut squares, mut start) = (zero, 0);
        for place in 0..gaps.len() {
            let used = if self.structure == Structure::Full { 0 } else { place }..place + 1;
            let (mut white, len) = (zero, used.len());
            for (gap, &weight) in gaps[used].iter().zip(&whitener.rows[start..]) {
                white = gap.mul_add(weight, white);
            }
            squares = white.mul_add(white, squares);
            start += len;
        }
        squares
    }
}

/// Rounded as a softmax rounds it, since probabilities that round alike are tied in a ranking.
fn probability(log_odds: f64) -> f64 {
    let smaller = (-log_odds.abs()).exp();
    (if log_odds < 0.0 { smaller } else { 1.0 }) / (1.0 + smaller)
}

#[cfg(test)]
mod tests {
    use patternkit_core::runtime::Run;

    use super::*;
    use crate::testing::grid_sample;
    use crate::validation::verdicts::Scoring;

    /// The accuracy when the classes meet where the first feature is `boundary`.
    fn accuracy(sample: &Sample, boundary: f64) -> f64 {
        let model = Gaussians {
            structure: Structure::Full,
            features: 2,
            scales: vec![1.0; 2],
            means: vec![boundary - 1.0, 0.0, boundary + 1.0, 0.0],
            covariances: vec![2.0, 0.0, 0.0, 3.0],
            log_priors: vec![0.0; 2],
        };
        let mut scores = [0.0];
        sample
            .validate(&model, Scoring::Accuracy, &[vec![0, 1]], &mut scores, &Run::inline())
            .unwrap();
        scores[0]
    }

    #[test]
    fn a_row_on_the_boundary_asks_for_a_refit_and_others_are_classified() {
        let sample = grid_sample();
        let (test, values) = (&sample.folds[0].test, sample.column(0, 0));
        let hits = test.iter().filter(|&&row| usize::from(values[row] > 1.5) == sample.labels[row]);
        assert_eq!(accuracy(&sample, 1.5), hits.count() as f64 / test.len() as f64);
        assert!(accuracy(&sample, 2.0 + 1e-12).is_nan());
    }
}
