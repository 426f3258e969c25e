//! The decisions of a Gaussian classifier, wherever rounding cannot have made them.
//!
//! Idea: a subset's Gaussians are the marginals of those of all the features, which each fold
//! estimates once. A refit rounds differently, so each discriminant carries an error bound. If the
//! bounds leave a test row in doubt, or a covariance is nearly singular, the subset is refitted.
//! Cost for each class: k³/3 to factor, and k²/2 vector operations for eight test rows.

use fearless_simd::{dispatch, f64x8, prelude::*};
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, simd};

use super::{Classifier, LANES, Sample};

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
    fn count_hits(
        &self,
        sample: &Sample,
        fold: usize,
        subset: &[usize],
        hits: &mut [f64],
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
        dispatch!(simd::level(), simd => self.classify(simd, sample, fold, &subset, &whiteners, hits, checkpoint))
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
        hits: &mut [f64],
        checkpoint: &mut Checkpoint,
    ) -> Result<bool> {
        let (size, zero) = (subset.len(), f64x8::splat(simd, 0.0));
        let (mut lines, mut gaps) = (vec![[0.0; LANES]; size], vec![zero; size]);
        for rows in sample.folds[fold].test.chunks(LANES) {
            sample.gather(rows, subset, &mut lines);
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
            let right = (own[1] + shared).simd_lt(rival[0]).to_bitmask();
            let wrong = (rival[1] + shared).simd_lt(own[0]).to_bitmask();
            if ((right | wrong).trailing_ones() as usize) < rows.len() {
                return Ok(false);
            }
            for (lane, &row) in rows.iter().enumerate() {
                hits[sample.labels[row]] += (right >> lane & 1) as f64;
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
