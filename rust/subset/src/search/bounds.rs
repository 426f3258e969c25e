//! How branch and bound learns its bounds: by eliminations, or by evaluating each set afresh.

use patternkit_core::error::Result;
use patternkit_core::runtime::Checkpoint;

use super::problem::{MOST_TABLE_VALUES, Search, choose};
use super::rescorer::Rescorer;
use crate::separability::{Chain, LossFloors, Removals, Separability, enumerate};
use crate::{Subset, sorted};

/// A feature with a larger variance inflation factor is nearly a function of the others.
const COLLINEAR: f64 = 50.0;
/// Listing all the pairs of candidates costs about as much as this many nodes.
const DROPS_TO_LIST_PAIRS: usize = 6;

/// Follows a search down and up its tree. The counts that it returns are of the subsets that it
/// judged without telling the findings.
pub trait Bounds {
    /// Moves to any node.
    fn start(&mut self, _kept: &[usize], _candidates: &[usize], _: &mut Checkpoint) -> Result<()> {
        Ok(())
    }

    /// Moves to a child.
    fn leave_out(&mut self, _feature: usize, _: &mut Checkpoint) -> Result<()> {
        Ok(())
    }

    /// Moves back to the parent.
    fn restore(&mut self) {}

    /// How much of a bound is an allowance for rounding.
    fn slack(&self, bound: f64) -> f64;

    /// For each candidate, a bound, never NaN, on the subsets of the node that lack it.
    fn after_drops(
        &mut self,
        kept: &[usize],
        candidates: &[usize],
        bounds: &mut Vec<f64>,
        checkpoint: &mut Checkpoint,
    ) -> Result<u64>;

    /// Lowers the bounds of `after_drops`, knowing that a subset lacks `drops` of the candidates.
    fn tighten(&mut self, _candidates: &[usize], _drops: usize, _bounds: &mut [f64]) {}

    /// How much more a candidate matters than the bound without it shows.
    fn collinearity_bonus(&self, _feature: usize) -> f64 {
        0.0
    }

    /// How many of the last choices to list, if the bound would stand `drops` of the `candidates`.
    fn reach(&self, _drops: usize, _candidates: usize) -> usize {
        1
    }

    /// Offers the findings the subsets that add `need` candidates: all, or no more than the reach.
    fn finish(
        &mut self,
        kept: &[usize],
        candidates: &[usize],
        need: usize,
        checkpoint: &mut Checkpoint,
    ) -> Result<u64>;
}

fn joined(kept: &[usize], more: &[usize]) -> Subset {
    sorted(kept.iter().chain(more).copied())
}

pub struct Evaluations<'a>(pub &'a Search<'a>);

impl Bounds for Evaluations<'_> {
    fn slack(&self, bound: f64) -> f64 {
        self.0.findings.ties.at(bound) / 2.0
    }

    fn after_drops(
        &mut self,
        kept: &[usize],
        candidates: &[usize],
        bounds: &mut Vec<f64>,
        checkpoint: &mut Checkpoint,
    ) -> Result<u64> {
        let all = joined(kept, candidates);
        let without = |&gone: &usize| all.iter().copied().filter(|&other| other != gone).collect();
        let scores =
            self.0.evaluate(&candidates.iter().map(without).collect::<Vec<_>>(), checkpoint)?;
        // An undefined score rules nothing out.
        let widened = scores.iter().map(|&score| (score + self.slack(score)).min(f64::INFINITY));
        bounds.clear();
        bounds.extend(widened);
        Ok(0)
    }

    fn finish(
        &mut self,
        kept: &[usize],
        candidates: &[usize],
        need: usize,
        checkpoint: &mut Checkpoint,
    ) -> Result<u64> {
        let subsets = match need {
            0 => vec![joined(kept, &[])],
            _ => candidates.chunks(need).map(|more| joined(kept, more)).collect(),
        };
        self.0.evaluate(&subsets, checkpoint).map(|_| 0)
    }
}

pub struct Eliminations<'a> {
    search: &'a Search<'a>,
    criterion: &'a Separability,
    /// Each feature's variance, and half of its score by itself.
    singles: Vec<(f64, f64)>,
    /// Adds the kept features.
    up: Chain,
    /// Drops features from the whole set.
    root: Removals,
    /// Each takes over where the one before has lost its precision.
    fresh: Vec<Removals>,
    floors: Option<LossFloors>,
}

impl<'a> Eliminations<'a> {
    pub fn new(
        search: &'a Search<'a>,
        criterion: &'a Separability,
        root: &Removals,
        floors: Option<LossFloors>,
    ) -> Self {
        let up = Chain::new(criterion.model.clone());
        let single = |feature: usize| (up.pivot(feature), up.next_values()[feature] / 2.0);
        let singles = (0..criterion.model.features()).map(single).collect();
        Self { search, criterion, singles, up, root: root.clone(), fresh: Vec::new(), floors }
    }

    fn down(&self) -> &Removals {
        self.fresh.last().unwrap_or(&self.root)
    }

    fn down_mut(&mut self) -> &mut Removals {
        self.fresh.last_mut().unwrap_or(&mut self.root)
    }
}

impl Bounds for Eliminations<'_> {
    fn start(
        &mut self,
        kept: &[usize],
        candidates: &[usize],
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (left, members) = (joined(kept, candidates), &self.root.members);
        let is_dropped = |&place: &usize| left.binary_search(&members[place]).is_err();
        let dropped: Vec<_> = (0..members.len()).filter(is_dropped).collect();
        self.fresh.clear();
        self.root.chain.move_to(&dropped, checkpoint)
    }

    fn leave_out(&mut self, feature: usize, checkpoint: &mut Checkpoint) -> Result<()> {
        let removals = self.down_mut();
        removals.chain.push(removals.places[feature], checkpoint)
    }

    /// It costs nothing to drop one of several collinear features, yet the bound cannot fall until
    /// they go, so they should not be left for last.
    #[inline]
    fn collinearity_bonus(&self, feature: usize) -> f64 {
        let removals = self.down();
        let (variance, alone) = self.singles[feature];
        let inflation = removals.chain.pivot(removals.places[feature]) * variance;
        if inflation > COLLINEAR { alone } else { 0.0 }
    }

    fn tighten(&mut self, candidates: &[usize], drops: usize, bounds: &mut [f64]) {
        if let Some(floors) = &mut self.floors {
            floors.tighten(self.fresh.last().unwrap_or(&self.root), candidates, drops, bounds);
        }
    }

    fn slack(&self, bound: f64) -> f64 {
        if bound == self.criterion.ceiling { 0.0 } else { self.down().slack }
    }

    fn reach(&self, drops: usize, candidates: usize) -> usize {
        let fits = self.criterion.model.table_len(candidates) <= MOST_TABLE_VALUES;
        if fits && drops >= DROPS_TO_LIST_PAIRS { 2 } else { 1 }
    }

    fn restore(&mut self) {
        self.fresh.pop_if(|removals| removals.chain.eliminated().is_empty());
        self.down_mut().chain.pop();
    }

    fn after_drops(
        &mut self,
        kept: &[usize],
        candidates: &[usize],
        bounds: &mut Vec<f64>,
        checkpoint: &mut Checkpoint,
    ) -> Result<u64> {
        if self.down().has_lost_precision() {
            self.fresh.push(Removals::new(self.criterion, joined(kept, candidates), checkpoint)?);
        }
        let Removals { chain, places, slack, .. } = self.down();
        let values = chain.next_values();
        let bound = |feature: usize| (values[places[feature]] + slack).min(f64::INFINITY);
        bounds.clear();
        bounds.extend(candidates.iter().map(|&feature| bound(feature)));
        Ok(candidates.len() as u64)
    }

    fn finish(
        &mut self,
        kept: &[usize],
        candidates: &[usize],
        need: usize,
        checkpoint: &mut Checkpoint,
    ) -> Result<u64> {
        let (criterion, size) = (self.criterion, kept.len() + need);
        let (findings, slack) = (self.search.findings, criterion.slack(size));
        if need == candidates.len() {
            let subset = joined(kept, candidates);
            findings.offer(&subset, criterion.reference(&subset, checkpoint)?);
            return Ok(1);
        }
        self.up.move_to(kept, checkpoint)?;
        let complete = |last: &[usize]| joined(kept, last);
        let mut sink = Rescorer { criterion, findings, size, slack, complete };
        enumerate(&self.up, candidates, need, &mut sink, checkpoint)?;
        Ok(choose(candidates.len(), need) as u64)
    }
}
