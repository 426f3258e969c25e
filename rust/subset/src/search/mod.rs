//! The four searches. Each writes to a ledger, which keeps what was found if it is stopped.

mod bounds;
mod branch;
mod exhaustive;
mod genetic;
mod sequential;

use std::ops::RangeInclusive;
use std::sync::Mutex;

use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, Run};
use rustc_hash::FxHashMap;

pub use genetic::Breeding;

use crate::criterion::Criterion;
use crate::ledger::{Ledger, lock};
use crate::ranking::{Tolerance, defined};
use crate::separability::{Separability, Sieve};
use crate::{Subset, sorted};

/// The numbers that the tables of a walk may hold.
const MOST_TABLE_VALUES: usize = 1 << 21;
/// A cache that outgrows this starts afresh.
const MOST_CACHE_BYTES: usize = 1 << 26;

pub struct Search<'a> {
    pub criterion: &'a dyn Criterion,
    /// The features that every subset has, and those that are to be chosen among. Both ascend.
    pub forced: &'a [usize],
    pub free: &'a [usize],
    /// The sizes of subset that are wanted. They count the forced features, and are at least 1.
    pub sizes: RangeInclusive<usize>,
    pub ledger: &'a Ledger,
    pub run: Run<'a>,
}

impl Search<'_> {
    fn all_features(&self) -> Subset {
        self.with_forced(self.free)
    }

    fn with_forced(&self, features: &[usize]) -> Subset {
        sorted(self.forced.iter().chain(features).copied())
    }

    /// How many subsets there are of all the wanted sizes.
    fn total(&self) -> f64 {
        self.sizes.clone().map(|size| choose(self.free.len(), size - self.forced.len())).sum()
    }

    /// Scores subsets and offers them to the ledger.
    fn evaluate(&self, subsets: &[Subset], checkpoint: &mut Checkpoint) -> Result<Vec<f64>> {
        self.evaluate_with_progress(subsets, 0.0, checkpoint)
    }

    /// Each subset is `share` of the whole search.
    fn evaluate_with_progress(
        &self,
        subsets: &[Subset],
        share: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<f64>> {
        let scores = Mutex::new(vec![f64::NAN; subsets.len()]);
        let record = |place: usize, score: f64| {
            lock(&scores)[place] = score;
            self.ledger.offer(&subsets[place], score);
            let mut account = self.ledger.account();
            account.evaluations += 1;
            account.done += share;
        };
        self.criterion.score(subsets, &record, &self.run, checkpoint)?;
        Ok(std::mem::take(&mut lock(&scores)))
    }

    /// Scores one subset of a wanted size, so that the search has an answer if it is stopped.
    fn secure(&self, checkpoint: &mut Checkpoint) -> Result<()> {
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
            score + self.ledger.ties.at(score) / 2.0
        };
        self.ledger.account().bound = bound.min(f64::INFINITY);
        Ok(())
    }
}

/// The binomial coefficient, which is exact below 2^53 / `chosen`, and at most `f64::MAX`.
fn choose(among: usize, chosen: usize) -> f64 {
    let Some(left) = among.checked_sub(chosen) else { return 0.0 };
    let ways =
        (0..chosen.min(left)).fold(1.0, |ways, i| ways * (among - i) as f64 / (i + 1) as f64);
    f64::min(ways, f64::MAX)
}

/// The scores that a heuristic search has already paid for, by bit string.
#[derive(Default)]
struct Cache(FxHashMap<Box<[u64]>, f64>);

impl Cache {
    /// The scores of some subsets, of which only the new ones are evaluated.
    fn scores(
        &mut self,
        search: &Search,
        subsets: &[Subset],
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<f64>> {
        let entry_bytes = 64 + (search.forced.len() + search.free.len()) / 8;
        if self.0.len() * entry_bytes > MOST_CACHE_BYTES {
            self.0.clear();
        }
        let keys: Vec<_> = subsets.iter().map(|subset| bit_string(subset)).collect();
        let (mut new, mut new_keys) = (Vec::new(), Vec::new());
        for (subset, key) in subsets.iter().zip(&keys) {
            if !self.0.contains_key(key) {
                self.0.insert(key.clone(), f64::NAN);
                new.push(subset.clone());
                new_keys.push(key.clone());
            }
        }
        self.0.extend(new_keys.into_iter().zip(search.evaluate(&new, checkpoint)?));
        Ok(keys.iter().map(|key| defined(self.0[key])).collect())
    }
}

fn bit_string(subset: &[usize]) -> Box<[u64]> {
    let mut words = vec![0; subset.last().map_or(0, |last| last / 64 + 1)];
    for feature in subset {
        words[feature / 64] |= 1 << (feature % 64);
    }
    words.into()
}

/// Gives the reference score to the subsets that eliminations could not rule out.
struct Finalists<'a, F> {
    criterion: &'a Separability,
    ledger: &'a Ledger,
    size: usize,
    slack: Tolerance,
    /// Makes the subset from the last features to be eliminated.
    complete: F,
}

impl<F: Fn(&[usize]) -> Subset> Sieve for Finalists<'_, F> {
    fn threshold(&self) -> f64 {
        let threshold = self.ledger.threshold(self.size);
        threshold - self.slack.at(threshold)
    }

    fn take(&mut self, chosen: &[usize], checkpoint: &mut Checkpoint) -> Result<()> {
        let subset = (self.complete)(chosen);
        self.ledger.offer(&subset, self.criterion.reference(&subset, checkpoint)?);
        Ok(())
    }
}
