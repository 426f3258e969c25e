//! The `k` nearest items of one query.
//!
//! Idea: descend into the nearest child first, and skip whatever lies beyond the k-th best so far.
//! The descent handles only 32-bit keys and remembers the leaves that held candidates. Reference
//! distances are worked out at the end, for the few that still qualify.
//! Source: Roussopoulos, Kelley and Vincent (1995).
//! Cost: O(log n + k) pages in few dimensions. Heaps of ties go to the best-first `Frontier`.

use fearless_simd::{dispatch, prelude::*};
use patternkit_core::error::Result;
use patternkit_core::runtime::{Pulse, simd};
use patternkit_core::search::Match;

use super::Nearest;
use super::frontier::Frontier;
use super::sort::sort_matches;
use crate::geometry::Probe;
use crate::index::Index;
use crate::tree::{
    ABSENT, FANOUT, Keys, Row, each_lane, key, keys, lane_of, numbered, store, without,
};

/// Ties are first counted when this many leaves hold candidates.
const LEAVES_BEFORE_COUNTING: usize = 24;
const TOLERATED_TIES: usize = 128;

/// A branch on the way down, and the numbered keys of the children yet to visit.
#[derive(Clone, Copy, Default)]
struct Stop {
    keys: [i32; FANOUT],
    page: usize,
}

/// A leaf that held candidates.
struct Visit {
    sums: Row,
    keys: [i32; FANOUT],
    page: usize,
}

/// The working memory of a search, which serves one query after another.
#[derive(Default)]
pub struct Finder {
    /// One for each level of branches, lowest first.
    path: Vec<Stop>,
    visits: Vec<Visit>,
    /// The keys of candidates, when `k` is too large to keep the best in one vector.
    pool: Vec<i32>,
    matches: Vec<Match>,
}

impl Finder {
    /// The matches, ordered by (distance, id).
    pub fn find(
        &mut self,
        index: &Index,
        probe: &mut Probe,
        goal: Nearest,
        pulse: &mut Pulse,
    ) -> Result<&[Match]> {
        self.matches.clear();
        let is_done = dispatch!(simd::level(), simd => {
            let Some(limit) = self.descend(simd, index, probe, goal, pulse)? else { return Ok(false) };
            for visit in &self.visits {
                let leaf = index.tree.leaves.page(visit.page);
                for lane in each_lane(Keys::load_array(simd, visit.keys).simd_le(limit).to_bitmask()) {
                    let distance = probe.distance(&index.geometry, leaf, lane, visit.sums[lane]);
                    if distance <= goal.cutoff {
                        self.matches.push(Match { distance, id: leaf.links[lane] as usize });
                    }
                }
            }
            sort_matches(simd, &mut self.matches, pulse).map(|()| true)
        })?;
        if !is_done {
            let mut frontier = Frontier::new(index);
            while self.matches.len() < goal.k
                && let Some(next) = frontier.next(index, probe, goal.cutoff, goal.allowed, pulse)?
            {
                self.matches.push(next);
            }
        }
        self.matches.truncate(goal.k);
        Ok(&self.matches)
    }

    /// Lists the visits, and returns the key that no answer exceeds, unless keys cannot tell.
    #[inline(always)]
    fn descend<S: Simd>(
        &mut self,
        simd: S,
        index: &Index,
        probe: &Probe,
        goal: Nearest,
        pulse: &mut Pulse,
    ) -> Result<Option<i32>> {
        let Index { tree, geometry, .. } = index;
        self.path.resize(tree.height, Stop::default());
        self.visits.clear();
        self.pool.clear();
        let mut best = Keys::splat(simd, ABSENT);
        let mut limit = probe.reach(key(geometry.sum_at(goal.cutoff)));
        let mut next_count = LEAVES_BEFORE_COUNTING;
        let (mut page, mut level) = (tree.root, tree.height);
        loop {
            while level > 0 {
                let branch = tree.branches.page(page);
                let children =
                    numbered(simd, keys(simd, geometry.sums(simd, probe, branch), branch.len));
                let nearest = children.reduce_min();
                self.path[level - 1] =
                    Stop { keys: without(simd, children, nearest).to_array(), page };
                if nearest > limit {
                    break;
                }
                (page, level) = (branch.links[lane_of(nearest)] as usize, level - 1);
            }
            if level == 0 {
                let leaf = tree.leaves.page(page);
                let sums = geometry.sums(simd, probe, leaf);
                let mut items = keys(simd, sums, leaf.len);
                if let Some(allowed) = goal.allowed {
                    for lane in each_lane(items.simd_le(limit).to_bitmask()) {
                        items[lane] =
                            if allowed.contains(leaf.links[lane]) { items[lane] } else { ABSENT };
                    }
                }
                let nearest = items.reduce_min();
                if nearest <= limit {
                    simd::prefetch(&leaf.links[0]);
                    simd::prefetch(&leaf.links[FANOUT - 1]);
                    self.visits.push(Visit { sums: store(sums), keys: items.to_array(), page });
                    let kth = if goal.k == 1 {
                        nearest
                    } else {
                        self.rank(&mut best, items, limit, goal.k)
                    };
                    limit = limit.min(probe.reach(kth));
                    if self.visits.len() == next_count {
                        next_count *= 2;
                        if self.candidates(limit)
                            > goal.k.saturating_mul(2).saturating_add(TOLERATED_TIES)
                        {
                            return Ok(None);
                        }
                    }
                    if nearest < 0 {
                        return Ok(None);
                    }
                }
            }
            pulse.spend(30 * tree.axes)?;
            (page, level) = loop {
                let Some(stop) = self.path.get_mut(level) else { return Ok(Some(limit)) };
                let children = Keys::load_array(simd, stop.keys);
                let nearest = children.reduce_min();
                if nearest <= limit {
                    stop.keys = without(simd, children, nearest).to_array();
                    break (tree.branches.link(stop.page, lane_of(nearest)) as usize, level);
                }
                level += 1;
            };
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
