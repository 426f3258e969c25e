//! Limits a search to some ids.
//!
//! A search normally passes over the other ids as it meets them. That is slow when few are allowed,
//! or when they all lie far from the queries, and it is then cheaper to pack them into a tree of
//! their own. Which holds is measured, by answering a few of the queries the plain way.

use fearless_simd::{dispatch, prelude::*};
use patternkit_core::data::Matrix;
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, Run, memory, simd};
use patternkit_core::search::{Allowed, Match, Scope};

use super::nearest::Finder;
use super::select::allowed_lanes;
use crate::geometry::Probe;
use crate::index::{Index, Items};
use crate::tree::{Boxes, Cloud, Corners, FANOUT, Page, Tree, each_lane, key, keys, store};

const MAX_MEASURED_QUERIES: usize = 4;
const MAX_MEASURED_IDS: usize = 1024;
const LEAVES_PER_TASK: usize = 1 << 11;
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
        // A trial would only double the work of queries so few that they may open every leaf.
        if queries.rows.saturating_mul(self.tree.leaves.count()) <= budget {
            return Ok(None);
        }
        // Even if the allowed items are spread evenly, a query opens this many leaves.
        let least = k.saturating_mul(self.len() / FANOUT) / (count + 1);
        let mut pays = least.saturating_mul(queries.rows) > budget;
        if !pays {
            let (mut finder, mut probe) = (Finder::default(), Probe::new(&self.geometry));
            let samples = (queries.rows / 4).clamp(1, SAMPLED_QUERIES);
            let stride = queries.rows / samples;
            let max_pages = budget / (2 * stride) + 1;
            finder.max_pages = Some(max_pages);
            pays = run.alone(|checkpoint| {
                for query in (0..samples).map(|sample| sample * stride) {
                    probe.aim(&self.geometry, queries, query);
                    finder.find(self, &mut probe, k, scope, checkpoint)?;
                    if finder.pages_opened >= max_pages {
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
            if queries <= MAX_MEASURED_QUERIES && self.is_quicker_to_measure(ids.len()))
    }

    /// Among more ids than these, a search soon meets one.
    pub(super) fn is_quicker_to_measure(&self, ids: usize) -> bool {
        ids <= MAX_MEASURED_IDS.min(self.len() / FANOUT)
    }

    /// The `k` nearest of some ids within a radius, in order. The ids may repeat.
    pub(super) fn measure_each(
        &self,
        probe: &mut Probe,
        ids: &[i64],
        k: usize,
        mut radius: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<Match>> {
        let (directory, leaves) = (self.directory(checkpoint)?, &self.tree.leaves);
        let room = k.saturating_mul(2).saturating_add(1);
        let mut matches: Vec<Match> = Vec::with_capacity(room.min(ids.len()));
        let keep_best = |matches: &mut Vec<Match>| {
            matches.sort_unstable();
            matches.dedup();
            matches.truncate(k);
        };
        // The entries are copied side by side, as if they were a leaf.
        let (geometry, dim) = (&*self.geometry, self.tree.dim);
        let mut rows = vec![[0.0; FANOUT]; leaves.depth()];
        let mut limit = probe.reach(key(geometry.sum_at(radius)));
        dispatch!(simd::level(), simd => directory.find_all(ids, leaves, #[inline(always)] |seats| {
            for (place, &(leaf, lane)) in seats.iter().enumerate() {
                leaves.read_entry(leaf, lane, #[inline(always)] |row, value| rows[row][place] = value);
            }
            let corners = Corners { lows: &rows[..dim], highs: &rows[rows.len() - dim..] };
            let page = Page { boxes: Boxes::Double(corners), ..leaves.page(0) };
            let sums = geometry.sums(simd, probe, page);
            let near = keys(simd, sums, seats.len()).simd_le(limit).to_bitmask();
            for place in each_lane(near) {
                let distance = probe.distance(geometry, page, place, store(sums)[place]);
                if distance <= radius {
                    let (leaf, lane) = seats[place];
                    matches.push(Match { distance, id: leaves.links(leaf).get(lane) as usize });
                }
                if matches.len() == room {
                    keep_best(&mut matches);
                    radius = matches.get(k - 1).map_or(radius, |kth| kth.distance);
                    limit = probe.reach(key(geometry.sum_at(radius)));
                }
            }
            checkpoint.spend(500 * dim)
        }))?;
        keep_best(&mut matches);
        Ok(matches)
    }

    fn looks_up(&self, count: usize) -> bool {
        count < self.len() / ITEMS_PER_LOOKUP
    }

    /// A bit for each entry whose id is allowed.
    fn allowed_in_each_leaf(&self, allowed: &Allowed, run: &Run) -> Result<Vec<u16>> {
        let leaves = &self.tree.leaves;
        let mut marks = memory::filled(0, leaves.count())?;
        let tasks = marks.chunks_mut(LEAVES_PER_TASK).enumerate();
        run.each(
            run.threads_for(4.0 * self.len() as f64),
            tasks.len(),
            tasks,
            |(task, marks), _| {
                for (leaf, marks) in (task * LEAVES_PER_TASK..).zip(marks) {
                    let leaf = leaves.page(leaf);
                    let lanes = match (allowed, leaf.links.upper) {
                        (Allowed::Mask(mask), None) => {
                            leaf.links.low.iter().rfold(0, |lanes, &id| {
                                2 * lanes + u64::from(*mask.get(id as usize).unwrap_or(&0) != 0)
                            })
                        }
                        _ => allowed_lanes(
                            leaf.links,
                            leaf.occupied(),
                            Scope { allowed: Some(allowed), ..0.0.into() },
                        ),
                    };
                    *marks = (lanes & leaf.occupied()) as u16;
                }
                Ok(())
            },
        )?;
        Ok(marks)
    }

    pub(super) fn narrowed(&self, allowed: &Allowed, run: &Run) -> Result<Self> {
        let (leaves, count) = (&self.tree.leaves, allowed.count().min(self.len()));
        let mut kept = Items::with_capacity(count, leaves.depth())?;
        let mut keep = |leaf: usize, lane: usize| {
            kept.ids.push(leaves.links(leaf).get(lane));
            leaves.read_entry(leaf, lane, |_, value| kept.values.push(value));
        };
        if self.looks_up(count) {
            let mut ids = memory::with_capacity(count)?;
            allowed.ids().for_each(|id| ids.push(id));
            run.alone(|checkpoint| {
                self.directory(checkpoint)?.find_all(&ids, leaves, |seats| {
                    seats.iter().for_each(|&(leaf, lane)| keep(leaf, lane));
                    checkpoint.spend(500 * leaves.depth())
                })
            })?;
        } else {
            let marks = self.allowed_in_each_leaf(allowed, run)?;
            run.alone(|checkpoint| {
                marks.iter().enumerate().try_for_each(|(leaf, &marks)| {
                    each_lane(marks.into()).for_each(|lane| keep(leaf, lane));
                    checkpoint.spend(50 * leaves.depth())
                })
            })?;
        }
        let cloud = Cloud {
            matrix: kept.matrix(),
            high_column: kept.columns - self.tree.dim,
            scales: &self.geometry.scales,
        };
        let tree = Tree::pack(cloud, Some(&kept.ids), run)?;
        Ok(Self::of(tree, self.geometry.clone(), self.next_id))
    }
}
