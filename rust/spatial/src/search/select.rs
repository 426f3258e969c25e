//! Everything within a radius of a query, or in a relation to a box.

use fearless_simd::{dispatch, prelude::*};
use patternkit_core::data::Matrix;
use patternkit_core::error::{Error, Result};
use patternkit_core::runtime::{Checkpoint, memory, simd};
use patternkit_core::search::{Match, Pair, Scope};

use super::group_descent::GroupDescent;
use super::id_list::IdList;
use super::region::{Predicate, Region};
use super::sort::sort_matches;
use crate::geometry::{Frame, Probe};
use crate::index::Index;
use crate::tree::{FANOUT, Keys, Links, each_lane, key, keys, store};

/// The matches of a query are the items in its scope, or else those in a relation to its box.
/// On the sphere, a box is (south, west, north, east), and holds the places that intersect it.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub scope: Scope<'a>,
    pub predicate: Option<Predicate>,
    /// If the queries are the items, the leaf of each. A pair is then found from its earlier leaf.
    pub own_leaves: Option<&'a [i32]>,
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
    selection: Selection<'a>,
    /// For each member of the group, the key of the sum at its radius, and a probe.
    edges: [i32; GROUP],
    probes: Vec<Probe>,
    /// For boxes, those of the group end to end.
    boxes: Vec<f64>,
    descent: GroupDescent,
    matches: Vec<Match>,
}

impl<'a> Selector<'a> {
    pub fn new(index: &'a Index, queries: &'a Matrix<'a>, selection: Selection<'a>) -> Self {
        Self {
            index,
            queries,
            selection,
            edges: [0; GROUP],
            probes: Vec::new(),
            boxes: Vec::new(),
            descent: GroupDescent::default(),
            matches: Vec::new(),
        }
    }

    /// Takes up a group of queries, each of which must then be given to `select` in turn.
    pub fn begin(&mut self, group: &[u32], checkpoint: &mut Checkpoint) -> Result<()> {
        let Self { index, queries, edges, probes, boxes, descent, .. } = self;
        let Index { tree, geometry, .. } = index;
        let Selection { scope, predicate, own_leaves } = self.selection;
        match predicate {
            None => {
                probes.resize_with(group.len(), || Probe::new(geometry));
                let mut last = (f64::NAN, 0);
                for ((probe, edge), &query) in probes.iter_mut().zip(&mut *edges).zip(group) {
                    let radius = scope.radius_of(query as usize);
                    if radius != last.0 {
                        last = (radius, key(geometry.sum_at(radius)));
                    }
                    *edge = last.1;
                    probe.aim(geometry, queries, query as usize);
                    probe.confine(geometry, radius);
                }
                dispatch!(simd::level(), simd => {
                    descent.descend(simd, tree, group.len(), checkpoint,
                    #[inline(always)] |member, page, level| {
                        let probe = &probes[member];
                        let keys = keys(simd, geometry.sums(simd, probe, page), page.len);
                        let near = keys.simd_le(probe.reach(edges[member])).to_bitmask();
                        let Some(leaves) = own_leaves.filter(|_| level == 1) else { return near };
                        let links = Keys::load_array(simd, *page.links.low);
                        near & links.simd_ge(leaves[probe.number]).to_bitmask()
                    })
                })
            }
            Some(predicate) => {
                let columns = queries.columns;
                boxes.resize(group.len() * columns, 0.0);
                for (own, &query) in boxes.chunks_exact_mut(columns).zip(group) {
                    (0..columns)
                        .for_each(|column| own[column] = queries.get(query as usize, column));
                }
                let (boxes, frame) = (&boxes[..], &geometry.frame);
                dispatch!(simd::level(), simd => match (frame, predicate, geometry.dim, columns) {
                    // Naming the commonest query leaves no loop and no `match` in its test.
                    (Frame::Unchanged, Predicate::Intersects, 2, 4) => {
                        descent.descend(simd, tree, group.len(), checkpoint,
                        #[inline(always)] |member, page, _| {
                            let region = region(&Frame::Unchanged, 2, boxes, 4, member);
                            region.selects(simd, page, Predicate::Intersects)
                        })
                    }
                    (_, _, dim, _) => {
                        descent.descend(simd, tree, group.len(), checkpoint,
                        #[inline(always)] |member, page, level| {
                            let region = region(frame, dim, boxes, columns, member);
                            region.selects(simd, page, predicate.at(level))
                        })
                    }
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
        if self.selection.predicate.is_some() {
            return self.in_box(member, found, checkpoint);
        }
        let count = self.near(member, found.is_some(), 0, checkpoint)?;
        if let Some(Found { ids, distances }) = found {
            let matches = &mut self.matches;
            dispatch!(simd::level(), simd => sort_matches(simd, matches, checkpoint))?;
            require_finite(self.probes[member].number, matches.last())?;
            memory::reserve(&mut ids.wide, count)?;
            memory::reserve(distances, count)?;
            ids.wide.extend(matches.iter().map(|each| each.id as i64));
            distances.extend(matches.iter().map(|each| each.distance));
        }
        Ok(count)
    }

    /// Like `select`, for a member whose own id is `first`.
    pub fn pair_up(
        &mut self,
        member: usize,
        first: i64,
        pairs: Option<&mut Vec<Pair>>,
        checkpoint: &mut Checkpoint,
    ) -> Result<usize> {
        let count = self.near(member, pairs.is_some(), first, checkpoint)?;
        if let Some(pairs) = pairs {
            memory::reserve(pairs, count)?;
            for &Match { distance, id } in &self.matches {
                if distance == f64::INFINITY {
                    return Err(Error::Overflow { query: first as usize, target: id });
                }
                let (second, are_own) = (id as i64, self.selection.own_leaves.is_some());
                let (a, b) =
                    if are_own { (first.min(second), first.max(second)) } else { (first, second) };
                pairs.push(Pair::new(distance, a, b));
            }
        }
        Ok(count)
    }

    /// Counts the matches within a member's radius. If it `keeps`, it lists them, in any order.
    fn near(
        &mut self,
        member: usize,
        keeps: bool,
        own_id: i64,
        checkpoint: &mut Checkpoint,
    ) -> Result<usize> {
        let Self { index: Index { tree, geometry, .. }, descent, matches, .. } = self;
        let (probe, scope) = (&mut self.probes[member], self.selection.scope);
        // A count needs no distance for what is surely inside.
        let sure = if keeps { 0 } else { probe.surely_short_of(self.edges[member]) };
        let (radius, mut count) = (scope.radius_of(probe.number), 0);
        let own_leaf = self.selection.own_leaves.map(|leaves| leaves[probe.number] as usize);
        matches.clear();
        dispatch!(simd::level(), simd => {
            while let Some((leaf, marks)) = descent.next_leaf(member) {
                if marks == 0 {
                    continue;
                }
                let least_id = if own_leaf == Some(leaf) { own_id.saturating_add(1) } else { i64::MIN };
                let leaf = tree.leaves.page(leaf);
                let marks = wanted(simd, leaf.links, marks, scope, least_id);
                let sums = geometry.sums(simd, probe, leaf);
                let (keys, sums) = (keys(simd, sums, leaf.len), store(sums));
                let inside = marks & (keys.simd_ge(0) & keys.simd_lt(sure)).to_bitmask();
                count += inside.count_ones() as usize;
                memory::reserve(matches, FANOUT)?;
                for lane in each_lane(marks & !inside) {
                    let distance = probe.distance(geometry, leaf, lane, sums[lane]);
                    if distance <= radius {
                        matches.push(Match { distance, id: leaf.link(lane) as usize });
                    }
                }
                checkpoint.spend(100 * tree.axes)?;
            }
            Ok(count + matches.len())
        })
    }

    fn in_box(
        &mut self,
        member: usize,
        mut found: Option<&mut Found>,
        checkpoint: &mut Checkpoint,
    ) -> Result<usize> {
        let Self { index, descent, .. } = self;
        let mut count = 0;
        dispatch!(simd::level(), simd => {
            let (leaves, marks) = descent.leaves_of(member);
            let (pages, scope) = (&index.tree.leaves, self.selection.scope);
            for (&leaf, marks) in leaves.iter().zip(&mut *marks) {
                if scope.allowed.is_some() {
                    *marks = allowed_lanes(pages.links(leaf as usize), (*marks).into(), scope) as u16;
                }
                count += marks.count_ones() as usize;
            }
            if let Some(found) = &mut found {
                found.ids.add(simd, pages, leaves, marks, count)?;
            }
            checkpoint.spend(30 * count)?;
            let Some(found) = found else { return Ok(count) };
            found.ids.sort_last(simd, count, checkpoint).map(|()| count)
        })
    }
}

/// Those of some lanes whose ids are allowed, and no less than `least_id`.
#[inline(always)]
fn wanted<S: Simd>(simd: S, ids: Links, mut lanes: u64, scope: Scope, least_id: i64) -> u64 {
    if least_id > 0 {
        lanes &= match ids.upper {
            None => Keys::load_array(simd, *ids.low).simd_gt((least_id - 1) as i32).to_bitmask(),
            Some(_) => lanes_where(lanes, |lane| ids.get(lane) >= least_id),
        };
    }
    allowed_lanes(ids, lanes, scope)
}

/// Refuses a result whose farthest match is too far for float64.
#[inline]
pub fn require_finite(query: usize, farthest: Option<&Match>) -> Result<()> {
    match farthest {
        Some(&Match { distance: f64::INFINITY, id }) => Err(Error::Overflow { query, target: id }),
        _ => Ok(()),
    }
}

/// Those of some lanes whose ids are allowed.
#[inline(always)]
pub fn allowed_lanes(ids: Links, lanes: u64, scope: Scope) -> u64 {
    match scope.allowed {
        None => lanes,
        Some(allowed) => lanes_where(lanes, |lane| allowed.contains(ids.get(lane))),
    }
}

#[inline(always)]
fn lanes_where(lanes: u64, holds: impl Fn(usize) -> bool) -> u64 {
    each_lane(lanes).fold(0, |kept, lane| kept | u64::from(holds(lane)) << lane)
}

/// One of some rows of `columns` numbers. A point is a box with no extent.
#[inline(always)]
fn region<'a>(
    frame: &'a Frame,
    dim: usize,
    rows: &'a [f64],
    columns: usize,
    row: usize,
) -> Region<'a> {
    let row = &rows[row * columns..][..columns];
    Region { starts: &row[..dim], ends: &row[columns - dim..], frame }
}
