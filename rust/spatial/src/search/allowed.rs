//! Limits a search to some ids.
//!
//! A search normally passes over the other ids as it meets them. That is slow when few are allowed,
//! or when they all lie far from the queries, and it is then cheaper to pack them into a tree of
//! their own. Which holds is measured, by answering a few of the queries the plain way.

use fearless_simd::dispatch;
use patternkit_core::data::Matrix;
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, Run, simd};
use patternkit_core::search::{Allowed, Match, Scope};

use super::nearest::Finder;
use crate::geometry::Probe;
use crate::index::{Index, Items};
use crate::tree::{Cloud, FANOUT, Tree, store};

const MAX_MEASURED_PAIRS: usize = 256;
const SAMPLED_QUERIES: usize = 16;
/// Packing an item costs about as much as opening this many pages.
const PAGES_PER_PACKED_ITEM: usize = 2;
/// Looking an id up costs less than a pass over the leaves if they hold this many for each.
const ITEMS_PER_LOOKUP: usize = 64;

impl Index {
    /// An index of only the allowed items, if making one is the faster way to find neighbours.
    pub(super) fn narrowed_for(
        &self,
        queries: &Matrix,
        k: usize,
        scope: Scope,
        run: &Run,
    ) -> Result<Option<Self>> {
        let Some(allowed) = scope.allowed else { return Ok(None) };
        let count = allowed.count();
        let gathering = if self.looks_up(count) { count } else { self.tree.leaves.count() };
        let budget = gathering + count.min(self.len()) * PAGES_PER_PACKED_ITEM;
        // Even if the allowed items are spread evenly, a query opens this many leaves.
        let least = k.saturating_mul(self.len() / FANOUT) / (count + 1);
        let mut pays = least.saturating_mul(queries.rows) > budget;
        if !pays && queries.rows > SAMPLED_QUERIES {
            let (mut finder, mut probe) = (Finder::default(), Probe::new(&self.geometry));
            let stride = queries.rows / SAMPLED_QUERIES;
            pays = run.alone(|checkpoint| {
                for query in (0..SAMPLED_QUERIES).map(|sample| sample * stride) {
                    probe.aim(&self.geometry, queries, query);
                    finder.find(self, &mut probe, k, scope, checkpoint)?;
                    if finder.pages_opened * stride > 2 * budget {
                        return Ok(true);
                    }
                }
                Ok(false)
            })?;
        }
        pays.then(|| self.narrowed(allowed, run)).transpose()
    }

    /// Whether to measure each query against each allowed id, with no search at all.
    pub(super) fn measures_each(&self, queries: usize, scope: Scope) -> bool {
        matches!(scope.allowed, Some(Allowed::Ids(ids))
            if self.looks_up(ids.len()) && ids.len() * queries <= MAX_MEASURED_PAIRS)
    }

    /// The allowed items within a query's radius, in order.
    pub(super) fn measure_each(
        &self,
        probe: &mut Probe,
        scope: Scope,
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<Match>> {
        let (directory, leaves) = (self.directory(checkpoint)?, &self.tree.leaves);
        let mut matches = Vec::new();
        for id in scope.allowed.into_iter().flat_map(Allowed::ids) {
            let Some((leaf, lane)) = directory.find(id, leaves) else { continue };
            let leaf = leaves.page(leaf);
            let sums =
                dispatch!(simd::level(), simd => store(self.geometry.sums(simd, probe, leaf)));
            let distance = probe.distance(&self.geometry, leaf, lane, sums[lane]);
            if distance <= scope.radius_of(probe.number) {
                matches.push(Match { distance, id: id as usize });
            }
        }
        matches.sort_unstable();
        Ok(matches)
    }

    fn looks_up(&self, count: usize) -> bool {
        count < self.len() / ITEMS_PER_LOOKUP
    }

    pub(super) fn narrowed(&self, allowed: &Allowed, run: &Run) -> Result<Self> {
        let (leaves, count) = (&self.tree.leaves, allowed.count().min(self.len()));
        let mut kept = Items::with_capacity(count, leaves.depth())?;
        run.alone(|checkpoint| {
            let mut keep = |leaf: usize, lane: usize| {
                kept.ids.push(leaves.page(leaf).link(lane));
                kept.values.extend(leaves.page(leaf).entry(lane).take(leaves.depth()));
            };
            if self.looks_up(count) {
                let directory = self.directory(checkpoint)?;
                return allowed.ids().try_for_each(|id| {
                    directory.find(id, leaves).inspect(|&(leaf, lane)| keep(leaf, lane));
                    checkpoint.spend(300)
                });
            }
            (0..leaves.count()).try_for_each(|leaf| {
                let links = leaves.page(leaf).links().enumerate();
                links
                    .filter(|&(_, id)| allowed.contains(id))
                    .for_each(|(lane, _)| keep(leaf, lane));
                checkpoint.spend(100 * leaves.depth())
            })
        })?;
        let cloud = Cloud {
            matrix: kept.matrix(),
            high_column: kept.columns - self.tree.dim,
            scales: &self.geometry.scales,
        };
        let tree = Tree::pack(cloud, Some(&kept.ids), run)?;
        Ok(Self::of(tree, self.geometry.clone(), self.next_id))
    }
}
