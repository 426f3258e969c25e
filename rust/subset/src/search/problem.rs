//! What is to be searched, and the steps that all the searches share.

use std::ops::RangeInclusive;
use std::sync::Mutex;

use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, Run};

use crate::criterion::Criterion;
use crate::findings::{Findings, lock};
use crate::{Subset, sorted};

/// The numbers that the tables of a walk may hold.
pub(super) const MOST_TABLE_VALUES: usize = 1 << 21;

pub struct Search<'a> {
    pub criterion: &'a dyn Criterion,
    /// The features that every subset has, and those that are to be chosen among. Both ascend.
    pub forced: &'a [usize],
    pub free: &'a [usize],
    /// The sizes of subset that are wanted. They count the forced features, and are at least 1.
    pub sizes: RangeInclusive<usize>,
    pub findings: &'a Findings,
    pub run: Run<'a>,
}

impl Search<'_> {
    pub(super) fn all_features(&self) -> Subset {
        self.with_forced(self.free)
    }

    pub(super) fn with_forced(&self, features: &[usize]) -> Subset {
        sorted(self.forced.iter().chain(features).copied())
    }

    /// How many subsets there are of all the wanted sizes.
    pub(super) fn total(&self) -> f64 {
        self.sizes.clone().map(|size| choose(self.free.len(), size - self.forced.len())).sum()
    }

    /// Scores subsets and offers them to the findings.
    pub(super) fn evaluate(
        &self,
        subsets: &[Subset],
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<f64>> {
        self.evaluate_with_progress(subsets, 0.0, checkpoint)
    }

    /// Each subset is `share` of the whole search.
    pub(super) fn evaluate_with_progress(
        &self,
        subsets: &[Subset],
        share: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<f64>> {
        let scores = Mutex::new(vec![f64::NAN; subsets.len()]);
        let record = |place: usize, score: f64| {
            lock(&scores)[place] = score;
            self.findings.offer(&subsets[place], score);
            let mut progress = self.findings.progress();
            progress.evaluations += 1;
            progress.done += share;
        };
        self.criterion.score(subsets, &record, &self.run, checkpoint)?;
        Ok(std::mem::take(&mut lock(&scores)))
    }

    /// Scores one subset of a wanted size, so that the search has an answer if it is stopped.
    pub(super) fn score_first_subset(&self, checkpoint: &mut Checkpoint) -> Result<()> {
        let first = self.with_forced(&self.free[..self.sizes.start() - self.forced.len()]);
        self.evaluate(&[first], checkpoint).map(drop)
    }

    /// Records the score of all the features as a bound, for a criterion that is monotone.
    pub fn bound_by_all(&self, checkpoint: &mut Checkpoint) -> Result<()> {
        let all = self.all_features();
        let bound = if let Some(criterion) = self.criterion.incremental() {
            let value = criterion.model.value(&all, checkpoint)?;
            value + criterion.slack(all.len()).at(value)
        } else {
            let score = self.evaluate(&[all], checkpoint)?[0];
            score + self.findings.ties.at(score) / 2.0
        };
        self.findings.progress().bound = bound.min(f64::INFINITY);
        Ok(())
    }
}

/// The binomial coefficient, which is exact below 2^53 / `chosen`, and at most `f64::MAX`.
pub(super) fn choose(among: usize, chosen: usize) -> f64 {
    let Some(left) = among.checked_sub(chosen) else { return 0.0 };
    let ways =
        (0..chosen.min(left)).fold(1.0, |ways, i| ways * (among - i) as f64 / (i + 1) as f64);
    f64::min(ways, f64::MAX)
}
