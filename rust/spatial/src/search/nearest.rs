//! The `k` nearest items of one query.
//!
//! Idea: always open the nearest page next, and stop when it lies beyond the k-th best so far. The
//! queue holds one entry for each branch, not for each child. The search handles only 32-bit keys
//! and remembers the leaves that held candidates. Reference distances are worked out at the end,
//! for the few that still qualify.
//! Source: Hjaltason and Samet (1999), best-first search.
//! Cost: O(log n + k) pages in few dimensions. Heaps of ties go to the `Browser`, which knows ids.

use fearless_simd::{dispatch, prelude::*};
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, memory, simd};
use patternkit_core::search::{Match, Scope};

use super::branch_queue::BranchQueue;
use super::browse::Browser;
use super::sort::sort_matches;
use crate::geometry::Probe;
use crate::index::Index;
use crate::tree::{
    ABSENT, FANOUT, Keys, Row, each_lane, key, keys, lane_of, numbered, store, without,
};

/// Ties are first counted when this many leaves hold candidates.
const LEAVES_BEFORE_COUNTING: usize = 8;
const TOLERATED_TIES: usize = 64;

/// A leaf that held candidates.
struct Visit {
    sums: Row,
    keys: [i32; FANOUT],
    page: usize,
}

/// How a descent ended. Either way, no answer has a key above the one given.
enum Outcome {
    Listed(i32),
    Undecided(i32),
}

/// The working memory of a search, which serves one query after another.
#[derive(Default)]
pub struct Finder {
    waiting: BranchQueue,
    visits: Vec<Visit>,
    /// The keys of candidates, when `k` is too large to keep the best in one vector.
    pool: Vec<i32>,
    matches: Vec<Match>,
    /// Roughly, by all searches so far.
    pub pages_opened: usize,
    /// A search that reaches this many gives up, and has no matches.
    pub max_pages: Option<usize>,
}

impl Finder {
    /// Whether it holds little enough memory to be kept for a later call.
    pub fn is_small(&self) -> bool {
        self.visits.capacity() + self.matches.capacity() + self.pages_opened < 1 << 12
    }

    /// The matches, ordered by (distance, id).
    pub fn find(
        &mut self,
        index: &Index,
        probe: &mut Probe,
        k: usize,
        scope: Scope,
        checkpoint: &mut Checkpoint,
    ) -> Result<&[Match]> {
        self.matches.clear();
        let cutoff = scope.radius_of(probe.number);
        let undecided = dispatch!(simd::level(), simd => {
            let limit = match self.descend(simd, index, probe, k, scope, checkpoint)? {
                Outcome::Listed(limit) => limit,
                Outcome::Undecided(limit) => return Ok(Some(limit)),
            };
            for visit in &self.visits {
                let leaf = index.tree.leaves.page(visit.page);
                let qualifying = Keys::load_array(simd, visit.keys).simd_le(limit);
                for lane in each_lane(qualifying.to_bitmask()) {
                    let distance = probe.distance(&index.geometry, leaf, lane, visit.sums[lane]);
                    if distance <= cutoff {
                        memory::push(&mut self.matches, Match { distance, id: leaf.link(lane) as usize })?;
                    }
                }
            }
            if self.matches.len() / 2 > k {
                self.matches.select_nth_unstable(k);
                self.matches.truncate(k);
            }
            sort_matches(simd, &mut self.matches, checkpoint).map(|()| None)
        })?;
        if let Some(limit) = undecided {
            let mut browser = Browser::new(index, limit);
            while self.matches.len() < k
                && let Some(next) = browser.next(index, probe, scope, checkpoint)?
            {
                memory::push(&mut self.matches, next)?;
            }
        }
        self.matches.truncate(k);
        Ok(&self.matches)
    }

    /// Visits every leaf that may hold an answer, unless keys turn out not to tell items apart.
    #[inline(always)]
    fn descend<S: Simd>(
        &mut self,
        simd: S,
        index: &Index,
        probe: &Probe,
        k: usize,
        scope: Scope,
        checkpoint: &mut Checkpoint,
    ) -> Result<Outcome> {
        let Index { tree, geometry, .. } = index;
        self.waiting.clear();
        self.visits.clear();
        self.pool.clear();
        let mut best = Keys::splat(simd, ABSENT);
        let mut limit = probe.reach(key(geometry.sum_at(scope.radius_of(probe.number))));
        let mut next_count = LEAVES_BEFORE_COUNTING;
        let (mut page, mut level) = (tree.root, tree.height);
        loop {
            while level > 0 {
                let branch = tree.branches.page(page);
                let children =
                    numbered(simd, keys(simd, geometry.sums(simd, probe, branch), branch.len));
                let nearest = children.reduce_min();
                if nearest > limit || !self.waiting.would_lead(nearest) {
                    self.waiting.add(children, page, level, limit);
                    break;
                }
                self.waiting.add(without(simd, children, nearest), page, level, limit);
                (page, level) = (branch.links.low[lane_of(nearest)] as usize, level - 1);
            }
            if level == 0 {
                let leaf = tree.leaves.page(page);
                let sums = geometry.sums(simd, probe, leaf);
                let mut items = keys(simd, sums, leaf.len);
                if let Some(allowed) = scope.allowed {
                    for lane in each_lane(items.simd_le(limit).to_bitmask()) {
                        items[lane] =
                            if allowed.contains(leaf.link(lane)) { items[lane] } else { ABSENT };
                    }
                }
                let nearest = items.reduce_min();
                if nearest < 0 {
                    return Ok(Outcome::Undecided(limit));
                }
                if nearest <= limit {
                    tree.leaves.prefetch_links(page);
                    let visit = Visit { sums: store(sums), keys: items.to_array(), page };
                    memory::push(&mut self.visits, visit)?;
                    let kth = if k == 1 { nearest } else { self.rank(&mut best, items, limit, k) };
                    limit = limit.min(probe.reach(kth));
                    if self.visits.len() == next_count {
                        next_count *= 2;
                        if self.candidates(limit)
                            > k.saturating_mul(2).saturating_add(TOLERATED_TIES)
                        {
                            return Ok(Outcome::Undecided(limit));
                        }
                    }
                }
            }
            self.pages_opened += 1;
            checkpoint.spend(30 * tree.axes)?;
            if Some(self.pages_opened) == self.max_pages {
                self.visits.clear();
                return Ok(Outcome::Listed(limit));
            }
            let Some((parent, lane, below)) = self.waiting.take(simd, limit) else {
                return Ok(Outcome::Listed(limit));
            };
            (page, level) = (tree.branches.links(parent).low[lane] as usize, below);
        }
    }

    /// Takes in the keys up to `limit`. Returns a key that at least `k` do not exceed, or `ABSENT`.
    #[inline(always)]
    fn rank<S: Simd>(&mut self, best: &mut Keys<S>, items: Keys<S>, limit: i32, k: usize) -> i32 {
        let (lanes, items) = (each_lane(items.simd_le(limit).to_bitmask()), items.to_array());
        if k <= FANOUT {
            // Inserts into the sorted vector without a branch.
            for lane in lanes {
                *best = best.min(items[lane]).max(best.shift_elements_right::<1>(i32::MIN));
            }
            return best.to_array()[k - 1];
        }
        let before = self.pool.len();
        self.pool.extend(lanes.map(|lane| items[lane]));
        if self.pool.len() < k || (before >= k && self.pool.len() < k + k / 2) {
            return ABSENT;
        }
        let kth = *self.pool.select_nth_unstable(k - 1).1;
        self.pool.truncate(k);
        kth
    }

    #[cold]
    fn candidates(&self, limit: i32) -> usize {
        self.visits.iter().flat_map(|visit| visit.keys).filter(|&key| key <= limit).count()
    }
}
