//! Exhaustive search.
//!
//! Idea: the subsets are cut, as they are needed, into blocks that share their first choices.
//! Threads take blocks in turn, and so do the parts of a search that is spread over machines.
//! To keep most of the features, an incremental criterion chooses those to drop instead.

use std::ops::Range;
use std::sync::Mutex;

use patternkit_core::error::Result;
use patternkit_core::runtime::Checkpoint;

use super::problem::{MOST_TABLE_VALUES, Search, choose};
use super::rescorer::Rescorer;
use crate::findings::lock;
use crate::ranking::Tolerance;
use crate::separability::{Chain, Removals, Separability, enumerate};
use crate::{Subset, sorted};

const BLOCKS_PER_PART: f64 = 64.0;
/// The subsets in a block of an incremental criterion. Fewer would leave lanes empty.
const BLOCK_SIZES: Range<f64> = 1e5..1e8;
const BATCH: usize = 4096;
/// With fewer subsets, a head start is not worth finding.
const FEWEST_TO_SEED: f64 = 1e4;

/// The choices that are `chosen`, and then `need` of the candidates from `first` on.
#[derive(Clone)]
struct Block {
    chosen: Vec<usize>,
    first: usize,
    need: usize,
}

/// Cuts the choices of `need` among `candidates`, in lexical order, into blocks that `fit`. That
/// takes a block's numbers of candidates and of choices to make.
fn blocks(
    candidates: usize,
    need: usize,
    fit: impl Fn(usize, usize) -> bool,
) -> impl Iterator<Item = Block> {
    let mut stack = vec![Block { chosen: Vec::new(), first: 0, need }];
    std::iter::from_fn(move || {
        let mut block = stack.pop()?;
        while block.need > 0 && !fit(candidates - block.first, block.need) {
            block.first += 1;
            if candidates - block.first >= block.need {
                stack.push(block.clone());
            }
            block.chosen.push(block.first - 1);
            block.need -= 1;
        }
        Some(block)
    })
}

/// Steps to the next choice among `candidates` that keeps the first `fixed`, if there is one.
fn advance(choice: &mut [usize], fixed: usize, candidates: usize) -> bool {
    let len = choice.len();
    let Some(place) = (fixed..len).rfind(|&place| choice[place] + len - place < candidates) else {
        return false;
    };
    let from = choice[place] + 1;
    choice[place..].iter_mut().zip(from..).for_each(|(slot, candidate)| *slot = candidate);
    true
}

impl Search<'_> {
    /// Searches one of `parts` parts, which between them hold every subset once.
    pub fn exhaustive(&self, part: usize, parts: usize, checkpoint: &mut Checkpoint) -> Result<()> {
        let Some(criterion) = self.criterion.incremental() else {
            return self
                .sizes
                .clone()
                .try_for_each(|size| self.list(size, part, parts, checkpoint));
        };
        if self.total() >= FEWEST_TO_SEED {
            self.score_first_subset(checkpoint)?;
            self.seed(checkpoint)?;
            self.findings.progress().evaluations = 0;
        }
        self.sizes.clone().try_for_each(|size| {
            self.enumerate_by_elimination(criterion, size, part, parts, checkpoint)
        })
    }

    /// Hands the subsets to the criterion in batches.
    fn list(
        &self,
        size: usize,
        part: usize,
        parts: usize,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (candidates, need) = (self.free.len(), size - self.forced.len());
        let most = (choose(candidates, need) / BLOCKS_PER_PART / parts as f64).min(BATCH as f64);
        let (mut batch, share) = (Vec::new(), parts as f64 / self.total());
        let all = blocks(candidates, need, |among, need| choose(among, need) <= most);
        for Block { mut chosen, first, need } in all.skip(part).step_by(parts) {
            let fixed = chosen.len();
            chosen.extend(first..first + need);
            loop {
                let features = chosen.iter().map(|&place| self.free[place]);
                batch.push(sorted(features.chain(self.forced.iter().copied())));
                if batch.len() as f64 >= most.max(256.0) {
                    self.evaluate_with_progress(&batch, share, checkpoint)?;
                    batch.clear();
                }
                if !advance(&mut chosen, fixed, candidates) {
                    break;
                }
            }
        }
        self.evaluate_with_progress(&batch, share, checkpoint).map(drop)
    }

    /// Walks the subsets of an incremental criterion, on threads.
    pub(super) fn enumerate_by_elimination(
        &self,
        criterion: &Separability,
        size: usize,
        part: usize,
        parts: usize,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (count, added) = (self.free.len(), size - self.forced.len());
        let removals = (2 * added > count + 1)
            .then(|| Removals::new(criterion, self.all_features(), checkpoint))
            .transpose()?;
        let (need, candidates, start, slack) = match &removals {
            None => {
                let mut chain = Chain::new(criterion.model.clone());
                for &feature in self.forced {
                    chain.push(feature, checkpoint)?;
                    chain.settle();
                }
                (added, self.free.to_vec(), chain, criterion.slack(size))
            }
            Some(removals) => {
                let places = self.free.iter().map(|&feature| removals.places[feature]).collect();
                // The allowance is that of the whole set, whatever the score of the subset.
                let slack = Tolerance { share: f64::EPSILON, floor: removals.slack / f64::EPSILON };
                (count - added, places, removals.chain.clone(), slack)
            }
        };
        let complete = |eliminated: Subset| match &removals {
            None => eliminated,
            Some(removals) => (0..removals.members.len())
                .filter(|place| eliminated.binary_search(place).is_err())
                .map(|place| removals.members[place])
                .collect(),
        };

        let (subsets, rows) = (choose(count, need), criterion.model.state_rows());
        let most = (subsets / BLOCKS_PER_PART / parts as f64)
            .clamp(BLOCK_SIZES.start / rows as f64 * 2.0, BLOCK_SIZES.end);
        let fit = |among: usize, need: usize| {
            let values = need * criterion.model.table_len(among);
            need == 1 || (values <= MOST_TABLE_VALUES && choose(among, need) <= most)
        };
        let threads = self.run.threads_for(subsets * rows as f64 * 2.0 / parts as f64);
        let tasks = Mutex::new(blocks(count, need, fit).skip(part).step_by(parts));
        let share = parts as f64 / self.total();
        self.run.each(threads, threads, 0..threads, |_, checkpoint| {
            let (mut chain, mut prefix) = (start.clone(), start.eliminated().to_vec());
            while let Some(block) = { lock(&tasks).next() } {
                prefix.truncate(start.eliminated().len());
                prefix.extend(block.chosen.iter().map(|&place| candidates[place]));
                chain.move_to(&prefix, checkpoint)?;
                let complete =
                    |last: &[usize]| complete(sorted(prefix.iter().chain(last).copied()));
                let mut sink =
                    Rescorer { criterion, findings: self.findings, size, slack, complete };
                enumerate(&chain, &candidates[block.first..], block.need, &mut sink, checkpoint)?;
                let (subsets, mut progress) =
                    (choose(count - block.first, block.need), self.findings.progress());
                progress.evaluations += subsets as u64;
                progress.done += subsets * share;
            }
            Ok(())
        })?;
        checkpoint.spend(subsets.min(1e9) as usize)
    }
}
