//! Branch and bound, for a criterion that never falls when a feature is added.
//!
//! Idea: a node has kept some features, and must choose `need` more among its candidates. The score
//! of all of them bounds its subsets. The candidates are ranked by what it costs to drop each, and
//! child i keeps the first i and drops the next. The largest subtrees thus have the lowest bounds.
//! A floating search gives the first subsets to beat. A thread that has used its turn leaves the
//! children that it has not opened on a shared list, which also bounds a search that is stopped.
//!
//! ```text
//! branch(kept, candidates):
//!     for each candidate: bound the subsets that lack it
//!     keep every candidate whose bound is below the best score so far
//!     rank the others, from the costliest to drop
//!     for i from need - 1 down to 0:
//!         if the bound without candidate i can still win:
//!             branch(kept + candidates before i, candidates after i)
//! ```
//!
//! Source: Narendra and Fukunaga (1977).
//! Cost: exponential at worst. A node takes one elimination, or an evaluation for each candidate.

use std::sync::Mutex;

use patternkit_core::error::Result;
use patternkit_core::runtime::Checkpoint;

use super::bounds::{Bounds, Eliminations, Evaluations};
use super::problem::{Search, choose};
use crate::findings::lock;
use crate::separability::{LossFloors, Removals};
use crate::sorted;

/// There are never more candidates than this.
const PLACE_MASK: i64 = (1 << 12) - 1;
const NODES_PER_TURN: u64 = 400;
/// While the list is shorter, its highest bound goes first. Then its newest does, to limit it.
const LONGEST_RANKED_LIST: usize = 2048;

#[derive(Clone)]
struct Node {
    kept: Vec<usize>,
    candidates: Vec<usize>,
    bound: f64,
}

#[derive(Default)]
struct OpenNodes {
    open: Vec<Node>,
    /// The nodes that threads have taken and not finished.
    taken: usize,
}

impl Search<'_> {
    pub fn branch_and_bound(&self, checkpoint: &mut Checkpoint) -> Result<()> {
        let incremental = match self.criterion.incremental() {
            Some(criterion) => {
                Some((criterion, Removals::new(criterion, self.all_features(), checkpoint)?))
            }
            None => None,
        };
        match &incremental {
            Some((criterion, root)) => {
                self.findings.progress().bound =
                    criterion.ceiling.min(root.chain.value() + root.slack);
            }
            None => self.bound_by_all(checkpoint)?,
        }
        let (bound, threads) =
            (self.findings.progress().bound, self.run.threads_for(f64::INFINITY));
        self.score_first_subset(checkpoint)?;
        self.seed(checkpoint)?;
        let floors = match &incremental {
            Some((criterion, root)) => LossFloors::new(criterion, root, self.free, checkpoint)?,
            None => None,
        };
        // The largest size goes first, because its bound holds for all.
        self.sizes.clone().rev().try_for_each(|size| match &incremental {
            None => self.solve(size, bound, 1, &|| Evaluations(self), checkpoint),
            Some((criterion, _)) if size - self.forced.len() <= 2 => {
                self.enumerate_by_elimination(criterion, size, 0, 1, checkpoint)
            }
            Some((criterion, root)) => {
                let bounds = || Eliminations::new(self, criterion, root, floors.clone());
                self.solve(size, bound, threads, &bounds, checkpoint)
            }
        })
    }

    fn solve<B: Bounds>(
        &self,
        size: usize,
        bound: f64,
        threads: usize,
        bounds: &(dyn Fn() -> B + Sync),
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let root = Node { kept: self.forced.to_vec(), candidates: self.free.to_vec(), bound };
        let open_nodes = Mutex::new(OpenNodes { open: vec![root], taken: 0 });
        let total = self.total();
        let worker = || Worker {
            search: self,
            size,
            total,
            bounds: bounds(),
            kept: Vec::new(),
            spare: Vec::new(),
            postponed: Vec::new(),
            nodes: 0,
            evaluations: 0,
        };
        // A small search ends in its first turn, before any thread is woken.
        let mut outcome = worker().take_turn(&open_nodes, checkpoint).map(drop);
        if outcome.is_ok() && !lock(&open_nodes).open.is_empty() {
            outcome = self.run.each(threads, threads, 0..threads, |_, checkpoint| {
                let mut worker = worker();
                while worker.take_turn(&open_nodes, checkpoint)? {}
                Ok(())
            });
        }
        if size == *self.sizes.end() {
            let open = &lock(&open_nodes).open;
            let highest = open.iter().map(|node| node.bound).fold(f64::NEG_INFINITY, f64::max);
            let best = self.findings.best(size).entries().first().map_or(highest, |best| best.1);
            self.findings.progress().bound = highest.max(best);
        }
        outcome
    }
}

/// The buffers in which a node ranks its candidates.
#[derive(Default)]
struct Ranking {
    /// The score without each candidate, and the bound on the subsets that lack it.
    bounds: Vec<f64>,
    tightened: Vec<f64>,
    keys: Vec<i64>,
    order: Vec<usize>,
}

/// An integer that sorts nearly as the bound does, and much faster, with the place in its last bits.
#[inline]
fn key(bound: f64, place: usize) -> i64 {
    let bits = bound.to_bits() as i64;
    (bits ^ ((bits >> 63) & i64::MAX)) & !PLACE_MASK | place as i64
}

#[inline]
fn place_of(key: i64) -> usize {
    (key & PLACE_MASK) as usize
}

/// One thread's search.
struct Worker<'a, B> {
    search: &'a Search<'a>,
    size: usize,
    total: f64,
    bounds: B,
    kept: Vec<usize>,
    spare: Vec<Ranking>,
    postponed: Vec<Node>,
    nodes: u64,
    evaluations: u64,
}

impl<B: Bounds> Worker<'_, B> {
    /// Works on one node of the open_nodes. Returns false when none is left or to come.
    fn take_turn(
        &mut self,
        open_nodes: &Mutex<OpenNodes>,
        checkpoint: &mut Checkpoint,
    ) -> Result<bool> {
        let mut shared = lock(open_nodes);
        let OpenNodes { open, taken } = &mut *shared;
        let first = if open.len() < LONGEST_RANKED_LIST { 0 } else { open.len() - 1 };
        let next = (first..open.len()).max_by(|&a, &b| open[a].bound.total_cmp(&open[b].bound));
        let Some(node) = next.map(|at| open.swap_remove(at)) else {
            let is_awaited = *taken > 0;
            drop(shared);
            std::thread::yield_now();
            return checkpoint.spend(1 << 12).map(|()| is_awaited);
        };
        *taken += 1;
        drop(shared);

        let outcome = self.open(&node, checkpoint);
        if outcome.is_err() {
            self.postponed = vec![node.clone()];
        }
        let share =
            |node: &Node| choose(node.candidates.len(), self.size - node.kept.len()) / self.total;
        let mut progress = self.search.findings.progress();
        progress.done += share(&node) - self.postponed.iter().map(share).sum::<f64>();
        progress.nodes += std::mem::take(&mut self.nodes);
        progress.evaluations += std::mem::take(&mut self.evaluations);
        drop(progress);
        let mut shared = lock(open_nodes);
        shared.open.extend(self.postponed.drain(..).rev());
        shared.taken -= 1;
        outcome.map(|()| true)
    }

    fn open(&mut self, node: &Node, checkpoint: &mut Checkpoint) -> Result<()> {
        self.kept.clone_from(&node.kept);
        if node.bound < self.search.findings.threshold(self.size) {
            return Ok(());
        }
        self.bounds.start(&node.kept, &node.candidates, checkpoint)?;
        self.branch(&node.candidates, node.bound, checkpoint)
    }

    fn is_hopeless(&self, candidates: &[usize], bound: f64) -> bool {
        let findings = self.search.findings;
        let threshold = findings.threshold(self.size);
        if bound < threshold || bound > threshold + 3.0 * findings.ties.at(threshold) {
            return bound < threshold;
        }
        let lowest = sorted(candidates.iter().copied());
        let lowest = sorted(self.kept.iter().copied().chain(lowest).take(self.size));
        findings.best(self.size).wins_ties(&lowest, bound - self.bounds.slack(bound))
    }

    fn branch(
        &mut self,
        candidates: &[usize],
        bound: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (depth, need) = (self.kept.len(), self.size - self.kept.len());
        self.nodes += 1;
        if need <= 1 || need == candidates.len() {
            self.evaluations += self.bounds.finish(&self.kept, candidates, need, checkpoint)?;
            return Ok(());
        }
        let mut ranking = self.spare.pop().unwrap_or_default();
        let Ranking { bounds, tightened, keys, order } = &mut ranking;
        self.evaluations += self.bounds.after_drops(&self.kept, candidates, bounds, checkpoint)?;
        tightened.clone_from(bounds);
        self.bounds.tighten(candidates, candidates.len() - need, tightened);
        // A candidate is required if no subset without it can win. These go to the front of `keys`.
        let (threshold, mut required) = (self.search.findings.threshold(self.size), 0);
        keys.resize(bounds.len(), 0);
        for (place, &bound) in bounds.iter().enumerate() {
            keys[place] = keys[required];
            keys[required] = key(bound - self.bounds.collinearity_bonus(candidates[place]), place);
            required += usize::from(tightened[place] < threshold);
        }
        if required <= need {
            keys[required..].sort_unstable();
            order.clear();
            order.extend(keys.iter().map(|&key| candidates[place_of(key)]));
            let own = |rank: usize| bounds[place_of(keys[rank])];
            let without = |rank: usize| bound.min(tightened[place_of(keys[rank])]);
            // The last children have so few subsets that listing them beats bounding them. List
            // more of them if it would take many drops to bring the bound below the threshold.
            let highest = own(keys.len() - 1);
            let mut left = highest;
            let drops = (need - 2..keys.len()).take_while(|&rank| {
                left -= highest - own(rank);
                left >= threshold
            });
            let reach = self.bounds.reach(drops.count(), keys.len() + 2 - need);
            let listed = required.max(need.saturating_sub(reach));
            // Every listed subset lacks one of the candidates ranked from `listed` to `need`.
            let ceiling = (listed..=need).map(without).fold(f64::NEG_INFINITY, f64::max);
            self.kept.extend(&order[..listed]);
            if !self.is_hopeless(&order[listed..], ceiling) {
                let rest = &order[listed..];
                self.evaluations +=
                    self.bounds.finish(&self.kept, rest, need - listed, checkpoint)?;
            }
            for child in (required..listed).rev() {
                self.kept.truncate(depth + child);
                self.descend(order[child], &order[child + 1..], without(child), checkpoint)?;
            }
            self.kept.truncate(depth);
        }
        self.spare.push(ranking);
        Ok(())
    }

    fn descend(
        &mut self,
        dropped: usize,
        candidates: &[usize],
        bound: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        if self.is_hopeless(candidates, bound) {
            return Ok(());
        }
        if self.nodes >= NODES_PER_TURN {
            let (kept, candidates) = (self.kept.clone(), candidates.to_vec());
            self.postponed.push(Node { kept, candidates, bound });
            return Ok(());
        }
        self.bounds.leave_out(dropped, checkpoint)?;
        self.branch(candidates, bound, checkpoint)?;
        self.bounds.restore();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use patternkit_core::runtime::Run;

    use super::*;
    use crate::findings::Findings;
    use crate::ranking::{BestSubsets, Tolerance};
    use crate::testing::{alone, criterion, subsets};

    #[test]
    fn both_exact_searches_find_what_scoring_every_subset_does() {
        let (ties, free) = (Tolerance { share: 1e-11, floor: 1.0 }, Vec::from_iter(0..14));
        for (rank, log_weight, size) in [(1, 0.0, 5), (4, 0.0, 6), (4, 0.0, 10), (2, 0.2, 4)] {
            let (criterion, mut best) =
                (criterion(14, rank, log_weight, 2), BestSubsets::new(3, ties));
            for subset in subsets(14, size) {
                best.offer(&subset, alone(|checkpoint| criterion.reference(&subset, checkpoint)));
            }
            let expected = best.winners();
            for is_exhaustive in [false, true] {
                let (findings, run) = (&Findings::new(size..=size, 3, ties), Run::inline());
                let search = Search {
                    criterion: &criterion,
                    forced: &[],
                    free: &free,
                    sizes: size..=size,
                    findings,
                    run,
                };
                alone(|checkpoint| match is_exhaustive {
                    true => search.exhaustive(0, 1, checkpoint),
                    false => search.branch_and_bound(checkpoint),
                });
                assert_eq!(findings.entries(), expected);
            }
        }
    }
}
