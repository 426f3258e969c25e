//! The votes of the k nearest neighbours, exactly as `KNeighborsClassifier` casts them.
//!
//! Idea: eight test rows side by side meet every training row, with the sums of the reference
//! distance. The k-th least of the minima of small groups bounds the k-th distance, and only the
//! rows within that bound are ranked, in the order of core's `Match`.
//! Cost: three vector operations for each feature and eight pairs of rows.

use fearless_simd::{dispatch, f64x8, prelude::*};
use patternkit_core::error::Result;
use patternkit_core::kernels::vector::fold::Term;
use patternkit_core::runtime::{Checkpoint, memory, simd};
use patternkit_core::search::Match;

use super::sample::{Classifier, LANES, Line, Sample};
use super::verdicts::Verdicts;

/// Training rows whose sums stay in registers.
const GROUP: usize = 4;
/// Given this many rows for each corner of the space, a refit's tree beats a scan.
const TREE_ROWS_PER_CORNER: usize = 2048;

pub struct Neighbors {
    /// No fold has fewer training rows.
    pub count: usize,
    /// Absolute, square or largest. No sum leaves the range in which it is accurate.
    pub term: Term,
    pub takes_root: bool,
    pub weighs_by_distance: bool,
}

impl Classifier for Neighbors {
    fn judge(
        &self,
        sample: &Sample,
        fold: usize,
        subset: &[usize],
        verdicts: &mut Verdicts,
        checkpoint: &mut Checkpoint,
    ) -> Result<bool> {
        if sample.folds[fold].train.len() >> subset.len().min(32) > TREE_ROWS_PER_CORNER {
            return Ok(false);
        }
        // Each arm compiles with its term as a constant.
        dispatch!(simd::level(), simd => match self.term {
            Term::Square => self.classify(simd, Term::Square, sample, fold, subset, verdicts, checkpoint),
            Term::Largest => self.classify(simd, Term::Largest, sample, fold, subset, verdicts, checkpoint),
            _ => self.classify(simd, Term::Absolute, sample, fold, subset, verdicts, checkpoint),
        })?;
        Ok(true)
    }

    fn cycles(&self, sample: &Sample, size: usize) -> usize {
        let fold = &sample.folds[0];
        fold.test.len().div_ceil(LANES) * fold.train.len() * (size + 3)
    }
}

impl Neighbors {
    #[inline(always)]
    #[expect(clippy::too_many_arguments)]
    fn classify<S: Simd>(
        &self,
        simd: S,
        term: Term,
        sample: &Sample,
        number: usize,
        subset: &[usize],
        verdicts: &mut Verdicts,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (fold, size) = (&sample.folds[number], subset.len());
        let groups = fold.train.len().div_ceil(GROUP);
        // Rows past the end are infinitely far.
        let mut train = memory::filled([f64::INFINITY; GROUP], groups * size)?;
        for (place, &feature) in subset.iter().enumerate() {
            let column = sample.column(number, feature);
            for (position, &row) in fold.train.iter().enumerate() {
                train[position / GROUP * size + place][position % GROUP] = column[row];
            }
        }
        let far = f64x8::splat(simd, f64::INFINITY);
        let (mut sums, mut queries) =
            (memory::filled([far; GROUP], groups)?, vec![[0.0; LANES]; size]);
        let mut minima = vec![far; groups.min(4 * self.count)];
        let mut nearest = vec![far; self.count];
        let mut candidates: [Vec<Match>; LANES] = Default::default();
        let (mut close, mut votes) = (vec![0; groups * GROUP + 1], vec![0.0; sample.classes]);
        for rows in fold.test.chunks(LANES) {
            sample.gather(number, rows, subset, &mut queries);
            minima.fill(far);
            let mut slot = 0;
            for (sums, group) in sums.iter_mut().zip(train.chunks_exact(size)) {
                let own = measure(simd, term, &queries, group);
                *sums = own;
                minima[slot] = minima[slot].min(own[0].min(own[1]).min(own[2].min(own[3])));
                slot = if slot + 1 == minima.len() { 0 } else { slot + 1 };
            }
            nearest.fill(far);
            for mut minimum in minima.iter().copied() {
                for least in &mut nearest {
                    (*least, minimum) = (least.min(minimum), least.max(minimum));
                }
            }
            // Sums that differ in their last digits can have the same root.
            let bound = nearest[self.count - 1] * (1.0 + 8.0 * f64::EPSILON);
            let (sums, mut found) = (&sums.as_flattened()[..fold.train.len()], 0);
            for (position, sum) in sums.iter().enumerate() {
                close[found] = position;
                found += usize::from(sum.simd_le(bound).any_true());
            }
            candidates.iter_mut().for_each(Vec::clear);
            for &id in &close[..found] {
                let distances = if self.takes_root { sums[id].sqrt() } else { sums[id] };
                let mut lanes = sums[id].simd_le(bound).to_bitmask();
                while lanes != 0 {
                    let lane = lanes.trailing_zeros() as usize % LANES;
                    candidates[lane].push(Match { distance: distances[lane], id });
                    lanes &= lanes - 1;
                }
            }
            let label_of = |found: &Match| sample.labels[fold.train[found.id]];
            for (&row, candidates) in rows.iter().zip(&mut candidates) {
                self.vote(candidates, label_of, sample.labels[row], &mut votes, verdicts);
            }
            checkpoint.spend(sums.len() * (size + 3) + found * self.count)?;
        }
        Ok(())
    }

    /// Lets the nearest of the candidates vote on a row of class `truth`. A tied vote goes to the
    /// first class. `votes` is zero before and after.
    #[inline(always)]
    fn vote(
        &self,
        candidates: &mut Vec<Match>,
        label_of: impl Fn(&Match) -> usize,
        truth: usize,
        votes: &mut [f64],
        verdicts: &mut Verdicts,
    ) {
        if candidates.len() > 2 * self.count {
            candidates.select_nth_unstable(self.count);
            candidates.truncate(self.count);
        }
        while candidates.len() > self.count
            && let Some(last) = (0..candidates.len()).max_by_key(|&at| candidates[at])
        {
            candidates.swap_remove(last);
        }
        if self.weighs_by_distance {
            // Fractions must be added in the order of a refit.
            candidates.sort_unstable();
        }
        for neighbor in candidates.iter() {
            let is_weighed = self.weighs_by_distance && neighbor.distance > 0.0;
            votes[label_of(neighbor)] +=
                if is_weighed { candidates[0].distance / neighbor.distance } else { 1.0 };
        }
        if verdicts.wants_probabilities() {
            verdicts.add_probability(truth, [votes[1] / (votes[0] + votes[1]); 2]);
            return votes.fill(0.0);
        }
        let (mut most, mut winner) = (0.0, 0);
        for label in candidates.iter().map(label_of) {
            let total = std::mem::take(&mut votes[label]);
            let wins = (total > most) | ((total == most) & (label < winner));
            (most, winner) = (most.max(total), if wins { label } else { winner });
        }
        verdicts.add_decision(truth, winner == truth);
    }
}

/// The sums from eight queries to a group of training rows.
#[inline(always)]
fn measure<S: Simd>(
    simd: S,
    term: Term,
    queries: &[Line],
    group: &[[f64; GROUP]],
) -> [f64x8<S>; GROUP] {
    let mut sums = [f64x8::splat(simd, 0.0); GROUP];
    for (line, values) in queries.iter().zip(group) {
        let query = f64x8::load_array_ref(simd, line);
        for (sum, &value) in sums.iter_mut().zip(values) {
            *sum = term.extend(*sum, query, f64x8::splat(simd, value), 1.0);
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use patternkit_core::runtime::Run;

    use super::*;
    use crate::testing::grid_sample;
    use crate::validation::verdicts::Scoring;

    #[test]
    fn the_votes_are_those_of_a_full_sort_despite_many_ties() {
        let sample = grid_sample();
        let Sample { labels, folds, .. } = &sample;
        for count in [1, 4, 9] {
            let is_right = |&&row: &&usize| {
                let gap = |feature, other: usize| {
                    sample.column(0, feature)[row] - sample.column(0, feature)[other]
                };
                let mut order = folds[0].train.clone();
                order.sort_by_key(|&other| (gap(0, other).abs() + gap(1, other).abs()) as usize);
                let ones: usize = order[..count].iter().map(|&other| labels[other]).sum();
                usize::from(2 * ones > count) == labels[row]
            };
            let expected =
                folds[0].test.iter().filter(is_right).count() as f64 / folds[0].test.len() as f64;
            let model = Neighbors {
                count,
                term: Term::Absolute,
                takes_root: false,
                weighs_by_distance: false,
            };
            let mut scores = [0.0];
            sample
                .validate(&model, Scoring::Accuracy, &[vec![0, 1]], &mut scores, &Run::inline())
                .unwrap();
            assert_eq!(scores, [expected]);
        }
    }
}
