//! Everything within a radius of a query, or in a relation to a box.

use fearless_simd::{dispatch, prelude::*};
use patternkit_core::data::Matrix;
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, simd};
use patternkit_core::search::Match;

use super::id_list::IdList;
use super::region::{Predicate, Region};
use super::sort::sort_matches;
use super::sweep::Sweep;
use crate::geometry::{Frame, Probe};
use crate::index::Index;
use crate::tree::{FANOUT, each_lane, key, keys, store};

#[derive(Clone, Copy)]
pub enum Selection {
    Radius(f64),
    /// On the sphere, a box is (south, west, north, east), and holds the places that intersect it.
    Box(Predicate),
}

/// The matches of some queries, end to end. Those of a box have no distances.
#[derive(Default)]
pub struct Found {
    pub ids: IdList,
    pub distances: Vec<f64>,
}

/// The most queries that go down the tree together.
pub const GROUP: usize = FANOUT;

/// The working memory of a search, which serves one group of queries after another.
pub struct Selector<'a> {
    index: &'a Index,
    queries: &'a Matrix<'a>,
    selection: Selection,
    /// For a radius, the key of its sum and a probe for each member of the group.
    edge: i32,
    probes: Vec<Probe>,
    /// For boxes, those of the group end to end.
    boxes: Vec<f64>,
    sweep: Sweep,
    matches: Vec<Match>,
}

impl<'a> Selector<'a> {
    pub fn new(index: &'a Index, queries: &'a Matrix<'a>, selection: Selection) -> Self {
        Self {
            index,
            queries,
            selection,
            edge: match selection {
                Selection::Radius(radius) => key(index.geometry.sum_at(radius)),
                Selection::Box(_) => 0,
            },
            probes: Vec::new(),
            boxes: Vec::new(),
            sweep: Sweep::default(),
            matches: Vec::new(),
        }
    }

    /// Takes up a group of queries, each of which must then be given to `select` in turn.
    pub fn begin(&mut self, group: &[u32], checkpoint: &mut Checkpoint) -> Result<()> {
        let Self { index, queries, edge, probes, boxes, sweep, .. } = self;
        let Index { tree, geometry, .. } = index;
        match self.selection {
            Selection::Radius(_) => {
                probes.resize_with(group.len(), || Probe::new(geometry));
                for (probe, &query) in probes.iter_mut().zip(group) {
                    probe.aim(geometry, queries, query as usize);
                }
                dispatch!(simd::level(), simd => {
                    sweep.descend(simd, tree, group.len(), checkpoint,
                    #[inline(always)] |member, page, _| {
                        let probe = &probes[member];
                        let keys = keys(simd, geometry.sums(simd, probe, page), page.len);
                        keys.simd_le(probe.reach(*edge)).to_bitmask()
                    })
                })
            }
            Selection::Box(predicate) => {
                boxes.clear();
                for &query in group {
                    boxes.extend(
                        (0..queries.columns).map(|column| queries.get(query as usize, column)),
                    );
                }
                dispatch!(simd::level(), simd => {
                    sweep.descend(simd, tree, group.len(), checkpoint,
                    #[inline(always)] |member, page, level| {
                        let region = region(index, boxes, queries.columns, member);
                        region.selects(simd, page, predicate.at(level))
                    })
                })
            }
        }
    }

    /// Counts the matches of a member of the group, and appends them in order to any `found`.
    pub fn select(
        &mut self,
        member: usize,
        found: Option<&mut Found>,
        checkpoint: &mut Checkpoint,
    ) -> Result<usize> {
        match self.selection {
            Selection::Radius(radius) => self.near(member, radius, found, checkpoint),
            Selection::Box(_) => self.in_box(member, found, checkpoint),
        }
    }

    fn near(
        &mut self,
        member: usize,
        radius: f64,
        found: Option<&mut Found>,
        checkpoint: &mut Checkpoint,
    ) -> Result<usize> {
        let Self { index: Index { tree, geometry, .. }, sweep, matches, .. } = self;
        let probe = &mut self.probes[member];
        // A count needs no distance for what is surely inside.
        let sure = if found.is_none() { probe.surely_short_of(self.edge) } else { 0 };
        let mut count = 0;
        matches.clear();
        dispatch!(simd::level(), simd => {
            while let Some((leaf, marks)) = sweep.next_leaf(member) {
                if marks == 0 {
                    continue;
                }
                let leaf = tree.leaves.page(leaf);
                let sums = geometry.sums(simd, probe, leaf);
                let (keys, sums) = (keys(simd, sums, leaf.len), store(sums));
                let inside = (keys.simd_ge(0) & keys.simd_lt(sure)).to_bitmask();
                count += inside.count_ones() as usize;
                for lane in each_lane(marks & !inside) {
                    let distance = probe.distance(geometry, leaf, lane, sums[lane]);
                    if distance <= radius {
                        matches.push(Match { distance, id: leaf.links[lane] as usize });
                    }
                }
                checkpoint.spend(100 * tree.axes)?;
            }
            if found.is_some() { sort_matches(simd, matches, checkpoint) } else { Ok(()) }
        })?;
        if let Some(found) = found {
            probe.require_finite(matches.last())?;
            found.ids.wide.extend(matches.iter().map(|each| each.id as i64));
            found.distances.extend(matches.iter().map(|each| each.distance));
        }
        Ok(count + matches.len())
    }

    fn in_box(
        &mut self,
        member: usize,
        mut found: Option<&mut Found>,
        checkpoint: &mut Checkpoint,
    ) -> Result<usize> {
        let Self { index, sweep, .. } = self;
        let mut count = 0;
        dispatch!(simd::level(), simd => {
            while let Some((leaf, marks)) = sweep.next_leaf(member) {
                count += marks.count_ones() as usize;
                if let Some(found) = &mut found {
                    found.ids.add(simd, index.tree.leaves.links(leaf), marks, index.next_id);
                }
            }
            checkpoint.spend(30 * count)?;
            let Some(found) = found else { return Ok(count) };
            found.ids.sort_last(simd, count, checkpoint).map(|()| count)
        })
    }
}

/// One of some rows of `columns` numbers. A point is a box with no extent.
#[inline(always)]
fn region<'a>(index: &Index, rows: &'a [f64], columns: usize, row: usize) -> Region<'a> {
    let (row, dim) = (&rows[row * columns..][..columns], index.geometry.dim);
    let is_on_sphere = matches!(index.geometry.frame, Frame::Sphere);
    Region { starts: &row[..dim], ends: &row[columns - dim..], is_on_sphere }
}
