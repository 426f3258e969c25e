//! The least that a criterion tr(GᵀM⁻¹G) must lose when several features are dropped together.
//!
//! Idea: let Q be M⁻¹ and let gᵢ be the rows of QG. Dropping the set D loses tr(g_Dᵀ Q_DD⁻¹ g_D).
//! If a diagonal matrix Δ exceeds Q, that is at least the sum over D of |gᵢ|² / Δᵢ. These *floors*
//! add up, so a node that has yet to drop m features must lose the m least of them. Dropping a
//! feature only lowers Q, so one Δ serves the whole search. It is the diagonal of Q, times a little
//! more than the largest eigenvalue of Q's correlations.
//! Cost: one Cholesky factorisation to prove Δ, and linear time for each node.

use patternkit_core::error::Result;
use patternkit_core::runtime::Checkpoint;

use super::measure::Separability;
use super::model::{Model, Term};
use super::removals::Removals;

const POWER_STEPS: usize = 40;
/// Power iteration approaches the eigenvalue from below, so it is raised until it is proved.
const MARGINS: [f64; 3] = [1.01, 1.05, 1.25];
/// A proof must leave this much of the eigenvalue to spare, for the rounding of Q.
const SPARE: f64 = 1e-3;
/// With more features, finding Δ would delay the short searches that are all that can finish.
const MOST_FEATURES: usize = 256;

#[derive(Clone)]
pub struct LossFloors {
    /// For each feature, 1 / Δ.
    scales: Vec<f64>,
    floors: Vec<f64>,
    ranked: Vec<f64>,
}

impl LossFloors {
    /// For the `free` members of `root`, if the criterion has this form and is well conditioned.
    pub fn new(
        criterion: &Separability,
        root: &Removals,
        free: &[usize],
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Self>> {
        let Model { terms, per_feature, .. } = &*root.chain.model;
        let ([inverse], count) = (&terms[..], free.len()) else { return Ok(None) };
        let is_plain = inverse.log_weight == 0.0 && *per_feature == 0.0;
        let is_accurate =
            criterion.unridged.is_none() && criterion.slack(count).share < SPARE / 100.0;
        if !(is_plain && is_accurate && (1..=MOST_FEATURES).contains(&count)) {
            return Ok(None);
        }
        let entry = |a: usize, b: usize| inverse.entry(root.places[a], root.places[b]);
        let correlation = |a, b| entry(a, b) / (entry(a, a) * entry(b, b)).sqrt();
        let correlations = free.iter().flat_map(|&a| free.iter().map(move |&b| correlation(a, b)));
        let Some(largest) = eigenvalue_ceiling(&Vec::from_iter(correlations), count, checkpoint)?
        else {
            return Ok(None);
        };
        let mut scales = vec![0.0; root.places.len()];
        for &feature in free {
            scales[feature] = (largest * entry(feature, feature)).recip();
        }
        Ok(Some(Self { scales, floors: Vec::new(), ranked: Vec::new() }))
    }

    /// Lowers each candidate's bound on the subsets that lack it and `drops - 1` other candidates.
    pub fn tighten(
        &mut self,
        node: &Removals,
        candidates: &[usize],
        drops: usize,
        bounds: &mut [f64],
    ) {
        let Removals { chain, places, slack, .. } = node;
        let (value, values) = (chain.value(), chain.next_values());
        // Dropping a feature alone loses |g|² over its pivot.
        let floor = |&feature: &usize| {
            (value - values[places[feature]]) * chain.pivot(places[feature]) * self.scales[feature]
        };
        self.floors.clear();
        self.floors.extend(candidates.iter().map(floor));
        self.ranked.clone_from(&self.floors);
        let (least, &mut last, _) = self.ranked.select_nth_unstable_by(drops - 1, f64::total_cmp);
        let rest = value - least.iter().sum::<f64>() + slack * (2 * drops + 1) as f64;
        for (bound, floor) in bounds.iter_mut().zip(&self.floors) {
            *bound = bound.min(rest - floor.max(last));
        }
    }
}

/// A number that is proved to exceed every eigenvalue of a matrix of correlations.
fn eigenvalue_ceiling(
    matrix: &[f64],
    size: usize,
    checkpoint: &mut Checkpoint,
) -> Result<Option<f64>> {
    let mut vector = Vec::from_iter((1..=size).map(|at| (at as f64).sin()));
    let mut estimate = 1.0;
    for _ in 0..POWER_STEPS {
        let product =
            |row: &[f64]| row.iter().zip(&vector).map(|(a, b)| a * b).sum::<f64>() / estimate;
        vector = matrix.chunks(size).map(product).collect();
        estimate = vector.iter().map(|value| value * value).sum::<f64>().sqrt();
    }
    let (negated, all) =
        (Vec::from_iter(matrix.iter().map(|value| -value)), Vec::from_iter(0..size));
    for ceiling in MARGINS.map(|margin| margin * estimate) {
        // The log determinant is finite only if every pivot is positive.
        let gap = Term::new(&negated, &vec![ceiling * (1.0 - SPARE) - 1.0; size], &[], 1.0);
        if Model::new(vec![gap], 0.0).value(&all, checkpoint)?.is_finite() {
            return Ok(Some(ceiling));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{alone, criterion, subsets};

    #[test]
    fn no_subset_exceeds_the_bound_of_a_feature_that_it_lacks() {
        for seed in 0..10 {
            let (criterion, all) = (criterion(10, 3, 0.0, seed), Vec::from_iter(0..10));
            alone(|checkpoint| {
                let mut node = Removals::new(&criterion, all.clone(), checkpoint)?;
                let mut floors = LossFloors::new(&criterion, &node, &all, checkpoint)?.unwrap();
                node.chain.push(9, checkpoint)?;
                let mut bounds = [f64::INFINITY; 9];
                floors.tighten(&node, &all[..9], 5, &mut bounds);
                assert!(bounds.iter().all(|&bound| bound < node.chain.value()));
                for subset in subsets(9, 4) {
                    let score = criterion.reference(&subset, checkpoint)?;
                    assert!((0..9).all(|at| subset.contains(&at) || score <= bounds[at]));
                }
                Ok(())
            });
        }
    }
}
