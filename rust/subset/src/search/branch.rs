//! Branch and bound, for a criterion that never falls when a feature is added.
//!
//! Idea: a node has kept some features, and must choose `need` more among its candidates. The score
//! of all of them bounds its subsets. The candidates are ranked by what it costs to drop each, and
//! child i keeps the first i and drops the next. The largest subtrees thus have the lowest bounds.
//! A floating search gives the first subsets to beat. A thread that has used its turn leaves the
//! children that it has not opened on a shared list, which also bounds a search that is stopped.
//! Source: Narendra and Fukunaga (1977).
//! Cost: exponential at worst. A node takes one elimination, or an evaluation for each candidate.

use std::sync::Mutex;

use patternkit_core::error::Result;
use patternkit_core::runtime::Checkpoint;

use super::bounds::{Bounds, Eliminations, Evaluations};
use super::{Search, choose};
use crate::ledger::lock;
use crate::separability::Dual;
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
struct Agenda {
    open: Vec<Node>,
    /// The nodes that threads have taken and not finished.
    taken: usize,
}

impl Search<'_> {
    pub fn branch_and_bound(&self, checkpoint: &mut Checkpoint) -> Result<()> {
        let incremental = match self.criterion.incremental() {
            Some(criterion) => {
                Some((criterion, Dual::new(criterion, self.all_features(), checkpoint)?))
            }
            None => None,
        };
        match &incremental {
            Some((criterion, root)) => {
                self.ledger.account().bound =
                    criterion.ceiling.min(root.chain.value() + root.slack);
            }
            None => self.bound_by_all(checkpoint)?,
        }
        let (bound, threads) = (self.ledger.account().bound, self.run.threads_for(f64::INFINITY));
        self.secure(checkpoint)?;
        self.seed(checkpoint)?;
        // The largest size goes first, because its bound holds for all.
        self.sizes.clone().rev().try_for_each(|size| match &incremental {
            None => self.solve(size, bound, 1, &|| Evaluations(self), checkpoint),
            Some((criterion, _)) if size - self.forced.len() <= 2 => {
                self.sift(criterion, size, 0, 1, checkpoint)
            }
            Some((criterion, root)) => {
                let bounds = || Eliminations::new(self, criterion, root);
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
        let agenda = Mutex::new(Agenda { open: vec![root], taken: 0 });
        let total = self.total();
        let explorer = || Explorer {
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
        let mut outcome = explorer().take_turn(&agenda, checkpoint).map(drop);
        if outcome.is_ok() && !lock(&agenda).open.is_empty() {
            outcome = self.run.each(threads, threads, 0..threads, |_, checkpoint| {
                let mut explorer = explorer();
                while explorer.take_turn(&agenda, checkpoint)? {}
                Ok(())
            });
        }
        if size == *self.sizes.end() {
            let open = &lock(&agenda).open;
            let highest = open.iter().map(|node| node.bound).fold(f64::NEG_INFINITY, f64::max);
            let best = self.ledger.leaders(size).entries().first().map_or(highest, |best| best.1);
            self.ledger.account().bound = highest.max(best);
        }
        outcome
    }
}

/// The buffers in which a node ranks its candidates.
#[derive(Default)]
struct Ranking {
    bounds: Vec<f64>,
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
struct Explorer<'a, B> {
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

impl<B: Bounds> Explorer<'_, B> {
    /// Works on one node of the agenda. Returns false when none is left or to come.
    fn take_turn(&mut self, agenda: &Mutex<Agenda>, checkpoint: &mut Checkpoint) -> Result<bool> {
        let mut shared = lock(agenda);
        let Agenda { open, taken } = &mut *shared;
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
        let mut account = self.search.ledger.account();
        account.done += share(&node) - self.postponed.iter().map(share).sum::<f64>();
        account.nodes += std::mem::take(&mut self.nodes);
        account.evaluations += std::mem::take(&mut self.evaluations);
        drop(account);
        let mut shared = lock(agenda);
        shared.open.extend(self.postponed.drain(..).rev());
        shared.taken -= 1;
        outcome.map(|()| true)
    }

    fn open(&mut self, node: &Node, checkpoint: &mut Checkpoint) -> Result<()> {
        self.kept.clone_from(&node.kept);
        if node.bound < self.search.ledger.threshold(self.size) {
            return Ok(());
        }
        self.bounds.start(&node.kept, &node.candidates, checkpoint)?;
        self.branch(&node.candidates, node.bound, checkpoint)
    }

    fn is_hopeless(&self, candidates: &[usize], bound: f64) -> bool {
        let ledger = self.search.ledger;
        let threshold = ledger.threshold(self.size);
        if bound < threshold || bound > threshold + 3.0 * ledger.ties.at(threshold) {
            return bound < threshold;
        }
        let lowest = sorted(candidates.iter().copied());
        let lowest = sorted(self.kept.iter().copied().chain(lowest).take(self.size));
        ledger.leaders(self.size).wins_ties(&lowest, bound - self.bounds.slack(bound))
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
        let Ranking { bounds, keys, order } = &mut ranking;
        self.evaluations += self.bounds.after_drops(&self.kept, candidates, bounds, checkpoint)?;
        // A candidate whose loss would be fatal is kept by every child that matters.
        let (threshold, mut vital) = (self.search.ledger.threshold(self.size), 0);
        keys.resize(bounds.len(), 0);
        for (place, &bound) in bounds.iter().enumerate() {
            keys[place] = keys[vital];
            keys[vital] = key(bound - self.bounds.hidden_worth(candidates[place]), place);
            vital += usize::from(bound < threshold);
        }
        if vital <= need {
            keys[vital..].sort_unstable();
            order.clear();
            order.extend(keys.iter().map(|&key| candidates[place_of(key)]));
            let own = |rank: usize| bounds[place_of(keys[rank])];
            let without = |rank: usize| bound.min(own(rank));
            // The smallest children are cheaper to list than to bound, and more so the more drops
            // it seems that the bound can stand.
            let highest = own(keys.len() - 1);
            let mut left = highest;
            let drops = (need - 2..keys.len()).take_while(|&rank| {
                left -= highest - own(rank);
                left >= threshold
            });
            let reach = self.bounds.reach(drops.count(), keys.len() + 2 - need);
            let listed = vital.max(need.saturating_sub(reach));
            // Each of them lacks one of these.
            let ceiling = (listed..=need).map(without).fold(f64::NEG_INFINITY, f64::max);
            self.kept.extend(&order[..listed]);
            if !self.is_hopeless(&order[listed..], ceiling) {
                let rest = &order[listed..];
                self.evaluations +=
                    self.bounds.finish(&self.kept, rest, need - listed, checkpoint)?;
            }
            for child in (vital..listed).rev() {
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
