//! Everything within a radius of one query, or in a relation to one box.

use fearless_simd::{dispatch, prelude::*};
use patternkit_core::data::Matrix;
use patternkit_core::error::{Error, Result};
use patternkit_core::runtime::{Pulse, simd};
use patternkit_core::search::Match;

use super::sort::{sort_ids, sort_matches};
use crate::geometry::{Frame, Probe, sphere};
use crate::index::Index;
use crate::tree::{Page, Row, Tree, each_lane, key, keys, load, store};

/// How an item must relate to a query's box. All boxes are closed.
#[derive(Clone, Copy, PartialEq)]
pub enum Predicate {
    Intersects,
    /// The item lies within the box.
    Within,
    /// The item contains the box.
    Contains,
}

#[derive(Clone, Copy)]
pub enum Selection {
    Radius(f64),
    /// On the sphere, a box is (south, west, north, east), and holds the places that intersect it.
    Box(Predicate),
}

/// The matches of some queries, end to end. Those of a box have no distances.
#[derive(Default)]
pub struct Found {
    pub ids: Vec<i64>,
    pub distances: Vec<f64>,
}

/// The working memory of a search, which serves one query after another.
pub struct Selector<'a> {
    index: &'a Index,
    queries: &'a Matrix<'a>,
    probe: Probe,
    row: Vec<f64>,
    queue: Vec<u32>,
    matches: Vec<Match>,
}

impl<'a> Selector<'a> {
    pub fn new(index: &'a Index, queries: &'a Matrix<'a>) -> Self {
        let probe = Probe::new(&index.geometry);
        Self { index, queries, probe, row: Vec::new(), queue: Vec::new(), matches: Vec::new() }
    }

    /// Counts the matches of a query, and appends them in order to `found` if that is given.
    pub fn select(
        &mut self,
        query: usize,
        selection: Selection,
        found: Option<&mut Found>,
        pulse: &mut Pulse,
    ) -> Result<usize> {
        match selection {
            Selection::Radius(radius) => self.near(query, radius, found, pulse),
            Selection::Box(predicate) => self.in_box(query, predicate, found, pulse),
        }
    }

    fn near(
        &mut self,
        query: usize,
        radius: f64,
        found: Option<&mut Found>,
        pulse: &mut Pulse,
    ) -> Result<usize> {
        let Self { index: Index { tree, geometry, .. }, probe, queue, matches, .. } = self;
        probe.aim(geometry, self.queries, query);
        let edge = key(geometry.sum_at(radius));
        let limit = probe.reach(edge);
        let sure = if found.is_none() { probe.surely_short_of(edge) } else { 0 };
        let mut count = 0;
        matches.clear();
        dispatch!(simd::level(), simd => {
            walk(tree, queue, pulse, #[inline(always)] |page, is_leaf| {
                let sums = geometry.sums(simd, probe, page);
                let keys = keys(simd, sums, page.len);
                let near = keys.simd_le(limit).to_bitmask();
                if is_leaf {
                    let (sums, inside) = (store(sums), (keys.simd_ge(0) & keys.simd_lt(sure)).to_bitmask());
                    count += inside.count_ones() as usize;
                    for lane in each_lane(near & !inside) {
                        let distance = probe.distance(geometry, page, lane, sums[lane]);
                        if distance <= radius {
                            matches.push(Match { distance, id: page.links[lane] as usize });
                        }
                    }
                }
                near
            })?;
            if found.is_some() { sort_matches(simd, matches, pulse) } else { Ok(()) }
        })?;
        if let Some(found) = found {
            if let Some(last) = matches.last().filter(|last| last.distance == f64::INFINITY) {
                return Err(Error::Overflow { query, target: last.id });
            }
            found.ids.extend(matches.iter().map(|each| each.id as i64));
            found.distances.extend(matches.iter().map(|each| each.distance));
        }
        Ok(count + matches.len())
    }

    fn in_box(
        &mut self,
        query: usize,
        predicate: Predicate,
        mut found: Option<&mut Found>,
        pulse: &mut Pulse,
    ) -> Result<usize> {
        let Self { index: Index { tree, geometry, .. }, row, queue, .. } = self;
        self.queries.read(query..query + 1, row);
        let (starts, ends) = (&row[..geometry.dim], &row[row.len() - geometry.dim..]);
        let sector = matches!(geometry.frame, Frame::Sphere).then(|| Sector::new(starts, ends));
        let mut count = 0;
        dispatch!(simd::level(), simd => {
            walk(tree, queue, pulse, #[inline(always)] |page, is_leaf| {
                let Page { lows, highs, .. } = page;
                let hits = page.occupied() & match (&sector, predicate) {
                    (Some(sector), _) => sector.meets(simd, page),
                    (None, Predicate::Contains) => straddle(simd, lows, starts, highs, ends),
                    (None, Predicate::Within) if is_leaf => straddle(simd, highs, ends, lows, starts),
                    (None, _) => straddle(simd, lows, ends, highs, starts),
                };
                if is_leaf {
                    count += hits.count_ones() as usize;
                    if let Some(found) = &mut found {
                        each_lane(hits).for_each(|lane| found.ids.push(page.links[lane]));
                    }
                }
                hits
            })?;
            let Some(Found { ids, .. }) = found else { return Ok(()) };
            let first = ids.len() - count;
            sort_ids(simd, &mut ids[first..], pulse)
        })?;
        Ok(count)
    }
}

/// Shows `visit` the root, and every child of a branch for whose lane it returns a set bit.
///
/// It goes a level at a time, so that pages are fetched from memory side by side.
#[inline(always)]
fn walk(
    tree: &Tree,
    queue: &mut Vec<u32>,
    pulse: &mut Pulse,
    mut visit: impl FnMut(Page, bool) -> u64,
) -> Result<()> {
    queue.clear();
    queue.push(tree.root as u32);
    let mut first = 0;
    for level in (1..=tree.height).rev() {
        for place in std::mem::replace(&mut first, queue.len())..first {
            let branch = tree.branches.page(queue[place] as usize);
            for lane in each_lane(visit(branch, false)) {
                queue.push(branch.links[lane] as u32);
                if level == 1 {
                    tree.leaves.prefetch(branch.links[lane] as usize);
                }
            }
            pulse.spend(30 * tree.axes)?;
        }
    }
    for &leaf in &queue[first..] {
        visit(tree.leaves.page(leaf as usize), true);
        pulse.spend(100 * tree.axes)?;
    }
    Ok(())
}

/// The lanes in which, on every axis, `below` is at most `ceilings` and `above` at least `floors`.
#[inline(always)]
fn straddle<S: Simd>(
    simd: S,
    below: &[Row],
    ceilings: &[f64],
    above: &[Row],
    floors: &[f64],
) -> u64 {
    let mut holds = [fearless_simd::mask64x8::splat(simd, true); 2];
    for ((below, &ceiling), (above, &floor)) in
        below.iter().zip(ceilings).zip(above.iter().zip(floors))
    {
        let (below, above) = (load(simd, below), load(simd, above));
        for half in 0..2 {
            holds[half] &= below[half].simd_le(ceiling) & above[half].simd_ge(floor);
        }
    }
    holds[0].to_bitmask() | holds[1].to_bitmask() << 8
}

/// The part of the sphere between two parallels, eastwards from one meridian to another.
struct Sector {
    south: f64,
    west: f64,
    north: f64,
    east: f64,
}

impl Sector {
    fn new(starts: &[f64], ends: &[f64]) -> Self {
        let goes_round = ends[1] - starts[1] >= 360.0;
        let (west, east) = if goes_round {
            (-180.0, 180.0)
        } else {
            (sphere::wrap(starts[1]), sphere::wrap(ends[1]))
        };
        Self { south: starts[0], west, north: ends[0], east }
    }

    #[inline(always)]
    fn meets<S: Simd>(&self, simd: S, page: Page) -> u64 {
        let (latitude, longitude) = (sphere::LATITUDE, sphere::LONGITUDE);
        let mut meridians = if self.west <= self.east {
            overlap(simd, page, longitude, self.west, self.east)
        } else {
            overlap(simd, page, longitude, self.west, 180.0)
                | overlap(simd, page, longitude, -180.0, self.east)
        };
        // Every meridian passes through the poles.
        for pole in [self.south, self.north] {
            if pole.abs() == 90.0 {
                meridians |= overlap(simd, page, latitude, pole, pole);
            }
        }
        meridians & overlap(simd, page, latitude, self.south, self.north)
    }
}

#[inline(always)]
fn overlap<S: Simd>(simd: S, page: Page, axis: usize, start: f64, end: f64) -> u64 {
    straddle(simd, &page.lows[axis..], &[end], &page.highs[axis..], &[start])
}
