//! Sequential search, forward or backward, plain or floating.
//!
//! Idea: take the best single step. A floating search then steps back for as long as that strictly
//! beats the best subset yet seen of the size that it returns to.
//! Source: Pudil, Novovičová and Kittler (1994).
//! Cost: d evaluations for a step, or one elimination and a few evaluations if they are incremental.

use patternkit_core::error::Result;
use patternkit_core::runtime::Checkpoint;

use super::cache::Cache;
use super::problem::Search;
use crate::ranking::{BestSubsets, Scored, Tolerance, defined};
use crate::separability::{Chain, Removals, Separability};
use crate::{Subset, sorted};

/// Estimates this close may be a tie, even if the matrices are singular.
const CLOSE: f64 = 1e-5;
/// How many such ties the reference settles, beyond the subsets that are wanted.
const TIES_SETTLED: usize = 2;

impl Search<'_> {
    pub fn sequential(
        &self,
        is_forward: bool,
        floats: bool,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        self.step_to_goal(is_forward, floats, checkpoint, |visited, done| {
            let mut progress = self.findings.progress();
            progress.path.push(visited.clone());
            progress.done = progress.done.max(done);
        })
    }

    /// Gives an exact search good subsets to beat.
    pub(super) fn seed(&self, checkpoint: &mut Checkpoint) -> Result<()> {
        let is_forward = self.sizes.start() + self.sizes.end() <= self.all_features().len() * 3 / 2;
        self.step_to_goal(is_forward, true, checkpoint, |_, _| ())
    }

    fn step_to_goal(
        &self,
        is_forward: bool,
        floats: bool,
        checkpoint: &mut Checkpoint,
        mut visit: impl FnMut(&Scored, f64),
    ) -> Result<()> {
        let (mut current, goal) = match is_forward {
            true => (self.forced.to_vec(), *self.sizes.end()),
            false => (self.all_features(), *self.sizes.start()),
        };
        let origin = current.len();
        let mut stepper = Stepper { search: self, cache: Cache::default(), up: None, down: None };
        // The highest score at each distance from the origin.
        let mut records = vec![f64::NEG_INFINITY; origin.abs_diff(goal) + 1];
        let mut arrive = |scored: Scored, records: &mut [f64]| {
            let distance = origin.abs_diff(scored.0.len());
            records[distance] = records[distance].max(scored.1);
            visit(&scored, distance as f64 / records.len() as f64);
            scored.0
        };
        if origin > 0 {
            let score = stepper.cache.scores(self, std::slice::from_ref(&current), checkpoint)?[0];
            current = arrive((current, score), &mut records);
        }
        while current.len() != goal {
            current = arrive(stepper.step(&current, is_forward, checkpoint)?, &mut records);
            // The first step was the best of all, so nothing is gained by returning to it.
            while floats && origin.abs_diff(current.len()) > 2 {
                let back = stepper.step(&current, !is_forward, checkpoint)?;
                if !self.findings.ties.beats(back.1, records[origin.abs_diff(back.0.len())]) {
                    break;
                }
                current = arrive(back, &mut records);
            }
        }
        Ok(())
    }
}

struct Stepper<'a> {
    search: &'a Search<'a>,
    cache: Cache,
    up: Option<Chain>,
    down: Option<Removals>,
}

impl Stepper<'_> {
    /// The best subset with one feature more, or one fewer.
    fn step(
        &mut self,
        current: &[usize],
        adds: bool,
        checkpoint: &mut Checkpoint,
    ) -> Result<Scored> {
        let search = self.search;
        let mut moves: Vec<_> = search.free.to_vec();
        moves.retain(|feature| current.binary_search(feature).is_ok() != adds);
        if !adds {
            // The moves that lead to the lowest subsets come first.
            moves.reverse();
        }
        if let Some(criterion) = search.criterion.incremental() {
            let estimates = match adds {
                true => self.after_adding(criterion, current, &moves, checkpoint)?,
                false => self.after_dropping(criterion, current, &moves, checkpoint)?,
            };
            let count = moves.len();
            let close = criterion.slack(current.len());
            let close =
                Tolerance { share: close.share.clamp(search.findings.ties.share, CLOSE), ..close };
            moves = shortlist(&moves, &estimates, search.findings.wanted, close);
            search.findings.progress().evaluations += (count - moves.len()) as u64;
        }
        let moved = |&feature: &usize| match adds {
            true => sorted(current.iter().copied().chain([feature])),
            false => current.iter().copied().filter(|&other| other != feature).collect(),
        };
        let subsets: Vec<Subset> = moves.iter().map(moved).collect();
        let mut best = BestSubsets::new(1, search.findings.ties);
        for (subset, score) in subsets.iter().zip(self.cache.scores(search, &subsets, checkpoint)?)
        {
            best.offer(subset, score);
        }
        Ok(best.winners().remove(0))
    }

    fn after_adding(
        &mut self,
        criterion: &Separability,
        current: &[usize],
        moves: &[usize],
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<f64>> {
        let is_current = |feature: &usize| current.binary_search(feature).is_ok();
        self.up.take_if(|chain| !chain.eliminated().iter().all(is_current));
        let chain = self.up.get_or_insert_with(|| Chain::new(criterion.model.clone()));
        catch_up(chain, current.iter().copied(), checkpoint)?;
        Ok(moves.iter().map(|&feature| chain.next_values()[feature]).collect())
    }

    fn after_dropping(
        &mut self,
        criterion: &Separability,
        current: &[usize],
        moves: &[usize],
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<f64>> {
        let is_current = |feature: &usize| current.binary_search(feature).is_ok();
        let mut removals = self.down.take().filter(|removals| {
            current.iter().all(|&feature| removals.places[feature] != usize::MAX)
                && !removals
                    .chain
                    .eliminated()
                    .iter()
                    .any(|&place| is_current(&removals.members[place]))
        });
        if let Some(Removals { chain, members, .. }) = &mut removals {
            catch_up(
                chain,
                (0..members.len()).filter(|&at| !is_current(&members[at])),
                checkpoint,
            )?;
        }
        let removals = self.down.insert(match removals {
            Some(removals) if !removals.has_lost_precision() => removals,
            _ => Removals::new(criterion, current.to_vec(), checkpoint)?,
        });
        Ok(moves
            .iter()
            .map(|&feature| removals.chain.next_values()[removals.places[feature]])
            .collect())
    }
}

/// Eliminates those of `features` that the chain has not.
fn catch_up(
    chain: &mut Chain,
    features: impl Iterator<Item = usize>,
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    let done = sorted(chain.eliminated().iter().copied());
    for feature in features.filter(|feature| done.binary_search(feature).is_err()) {
        chain.push(feature, checkpoint)?;
        chain.settle();
    }
    Ok(())
}

/// The moves with the best estimates, and the first few that may tie with the very best.
fn shortlist(moves: &[usize], estimates: &[f64], wanted: usize, close: Tolerance) -> Vec<usize> {
    let estimate = |at: usize| defined(estimates[at]);
    let mut best: Vec<_> = (0..moves.len()).collect();
    if wanted < best.len() {
        best.select_nth_unstable_by(wanted, |&a, &b| {
            estimate(b).total_cmp(&estimate(a)).then(a.cmp(&b))
        });
        best.truncate(wanted);
    }
    let highest = best.iter().map(|&at| estimate(at)).fold(f64::NEG_INFINITY, f64::max);
    let tied = (0..moves.len()).filter(|&at| !close.beats(highest, estimate(at)));
    let mut chosen = sorted(best.into_iter().chain(tied.take(TIES_SETTLED)));
    chosen.dedup();
    chosen.into_iter().map(|at| moves[at]).collect()
}
