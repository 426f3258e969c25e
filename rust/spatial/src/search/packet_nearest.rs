//! The `k` nearest items of sixteen neighbouring queries at once.
//!
//! Idea: one best-first search runs from the box round the queries, and enters a page if any of
//! them wants it. Each lane keeps its query's `k + 1` least sums in order, by minima and maxima
//! with no branch. The last bits of a sum name its item. The extra place shows whether the k-th
//! best is too close to call, and such a query is left to the `Finder`.
//! Source: Wald and others (2001), who trace rays in packets.
//! Cost: O(k) vector steps for each item that any of the queries wants.

use fearless_simd::{dispatch, f64x8, prelude::*, u64x8};
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, simd};
use patternkit_core::search::{Match, Scope};

use super::branch_queue::BranchQueue;
use super::select::allowed_lanes;
use crate::geometry::{Candidate, Packet};
use crate::index::Index;
use crate::tree::{FANOUT, Keys, Row, each_lane, key, keys, load, numbered};

/// Beyond this many leaves, or tests of pages, the queries are faster one by one.
const MAX_LEAVES: usize = 128;
const MAX_TESTS: usize = 4 * MAX_LEAVES;
/// The bits of a sum that give way to the number of its candidate.
const NAME: u64 = (MAX_LEAVES * FANOUT - 1) as u64;
/// This many candidates pass down the ranks together, which saves loads and stores.
const SWEEP: usize = 4;
const UNFILLED: f64 = f64::INFINITY;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Rank(Row);

pub struct PacketFinder {
    pub packet: Packet,
    waiting: BranchQueue,
    /// It has room to spare at the end.
    candidates: Vec<Candidate>,
    ranks: Vec<Rank>,
    matches: Vec<Match>,
}

impl PacketFinder {
    pub fn new(index: &Index, k: usize) -> Self {
        Self {
            packet: Packet::new(&index.geometry),
            waiting: BranchQueue::default(),
            candidates: Vec::new(),
            ranks: vec![Rank([UNFILLED; FANOUT]); k + 1],
            matches: Vec::with_capacity(k),
        }
    }

    /// Returns a bit for each member whose matches it has settled.
    pub fn search(
        &mut self,
        index: &Index,
        queries: &[u32],
        scope: Scope,
        checkpoint: &mut Checkpoint,
    ) -> Result<u64> {
        let (geometry, packet) = (&index.geometry, &self.packet);
        let mut limits = [0; FANOUT];
        let mut last = (f64::NAN, 0);
        for (limit, &query) in limits.iter_mut().zip(queries) {
            let radius = scope.radius_of(query as usize);
            if radius != last.0 {
                last = (radius, packet.hull.reach(key(geometry.sum_at(radius))));
            }
            *limit = last.1;
        }
        self.waiting.clear();
        self.ranks.fill(Rank([UNFILLED; FANOUT]));
        checkpoint.spend(2000 * self.ranks.len())?;
        Ok(dispatch!(simd::level(), simd => {
            self.descend(simd, index, scope, Keys::load_array(simd, limits)).unwrap_or(0)
        }))
    }

    /// The matches of a settled member, ordered by (distance, id).
    #[inline]
    pub fn matches(&mut self, index: &Index, member: usize, cutoff: f64) -> &[Match] {
        let Self { packet, candidates, ranks, matches, .. } = self;
        let (mut is_ordered, mut last) = (true, -1.0);
        matches.clear();
        for Rank(row) in &ranks[..ranks.len() - 1] {
            if row[member] == UNFILLED {
                break;
            }
            let candidate = &candidates[(row[member].to_bits() & NAME) as usize];
            let found = packet.measure(&index.geometry, &index.tree.leaves, member, candidate);
            if found.distance <= cutoff {
                (is_ordered, last) = (is_ordered & (last < found.distance), found.distance);
                matches.push(found);
            }
        }
        if !is_ordered {
            matches.sort_unstable();
        }
        matches
    }

    /// `None` if it gives up.
    #[inline(always)]
    fn descend<S: Simd>(
        &mut self,
        simd: S,
        Index { tree, geometry, .. }: &Index,
        scope: Scope,
        mut limits: Keys<S>,
    ) -> Option<u64> {
        let Self { packet, waiting, candidates, ranks, .. } = self;
        let (k, mut limit) = (ranks.len() - 1, limits.reduce_max());
        let (mut kept, mut leaves, mut tests) = (0, 0, 0);
        let (mut number, mut level) = (tree.root, tree.height);
        'pages: loop {
            let page = tree.level(level).page(number);
            let from_hull = keys(simd, geometry.sums(simd, &packet.hull, page), page.len);
            if level > 0 {
                waiting.add(numbered(simd, from_hull), number, level, limit);
            } else {
                leaves += 1;
                if leaves > MAX_LEAVES {
                    return None;
                }
                if candidates.len() < kept + FANOUT {
                    candidates.resize(kept + 4 * FANOUT, Candidate::default());
                }
                let (first, mut wanted, mut least) = (kept, 0, Keys::splat(simd, 0));
                let lanes = from_hull.simd_le(limit).to_bitmask();
                for lane in each_lane(allowed_lanes(page.links, lanes, scope)) {
                    let sums = packet.sums(simd, geometry, page, lane);
                    let own = keys(simd, sums, packet.len);
                    candidates[kept] = Candidate::new(sums, page.link(lane), number, lane);
                    wanted |= u64::from(own.simd_le(limits).any_true()) << (kept - first);
                    kept += 1;
                    least = least.min(own);
                }
                if least.simd_lt(0).any_true() {
                    return None;
                }
                rank(simd, ranks, candidates, first, wanted);
                let kth = keys(simd, load(simd, &ranks[k - 1].0), packet.len);
                limits = limits.min(packet.hull.reaches(kth));
                limit = limits.reduce_max();
            }
            while let Some((parent, lane, below)) = waiting.take(simd, limit) {
                tests += 1;
                if tests > MAX_TESTS {
                    return None;
                }
                let parent = tree.branches.page(parent);
                let sums = packet.sums(simd, geometry, parent, lane);
                if keys(simd, sums, packet.len).simd_le(limits).any_true() {
                    (number, level) = (parent.links.low[lane] as usize, below);
                    continue 'pages;
                }
            }
            let next = keys(simd, load(simd, &ranks[k].0), packet.len);
            return Some((next.simd_gt(limits) | next.simd_eq(key(UNFILLED))).to_bitmask());
        }
    }
}

/// Passes some candidates down the ranks, each of which keeps the least that it meets. `wanted` has
/// a bit for each, counted from the `first`.
#[inline(always)]
fn rank<S: Simd>(
    simd: S,
    ranks: &mut [Rank],
    candidates: &[Candidate],
    first: usize,
    mut wanted: u64,
) {
    while wanted != 0 {
        let mut names = [0; SWEEP];
        for name in &mut names {
            *name = first + wanted.trailing_zeros() as usize;
            wanted &= wanted.wrapping_sub(1);
        }
        for half in [0..8, 8..16] {
            let mut moving = [f64x8::splat(simd, UNFILLED); SWEEP];
            for (moving, &name) in moving.iter_mut().zip(&names) {
                if name < first + FANOUT {
                    let candidate = &candidates[name];
                    // Only a normal number keeps its last bits through a minimum on every CPU.
                    let sums = f64x8::from_slice(simd, &candidate.sums[half.clone()]);
                    let bits: u64x8<S> = sums.max(f64::MIN_POSITIVE).min(f64::MAX).bitcast();
                    *moving = ((bits & !NAME) | name as u64).bitcast();
                }
            }
            for Rank(row) in &mut *ranks {
                let mut held = f64x8::from_slice(simd, &row[half.clone()]);
                for moving in &mut moving {
                    (held, *moving) = (held.min(*moving), held.max(*moving));
                }
                held.store_slice(&mut row[half.clone()]);
            }
        }
    }
}
