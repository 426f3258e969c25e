//! Deals series of similar length into SIMD lanes, and gathers the results.

use std::ops::Range;

use fearless_simd::{Simd, dispatch, f64x8, prelude::*};

use super::pair::Pair;
use super::rule::{Lanes, Rule};
use super::sweep::{Rows, Table};
use super::warping::Warping;
use crate::data::Series;
use crate::error::Result;
use crate::kernels::{Segment, Sink, Tile, blocks};
use crate::runtime::{Checkpoint, simd};

pub const LANES: usize = 8;
/// Up to this many pairs are faster one at a time than in a vector that they leave mostly idle.
pub const SINGLE_PAIRS: usize = 2;
/// How many targets are sorted by length together.
const SORTED_TARGETS: usize = 1 << 10;

/// Two collections, and how to align them.
pub struct Grid<'a, R> {
    pub rule: R,
    pub warping: Warping,
    pub queries: Series<'a>,
    pub targets: Series<'a>,
}

/// Whether a target is better measured alone. Lanes take up to 200 bytes for each position, which
/// slows a wide band once they outgrow the caches.
pub fn is_too_long(len: usize, channels: usize, warping: Warping) -> bool {
    let values = len * channels;
    values > 1 << 16 || values > 1 << 11 && warping.band.reach(len, len).0 >= 1 << 8
}

struct Query {
    row: usize,
    values: Vec<f64>,
    first_wanted: usize,
    limit: f64,
    /// In a matrix, the results for the current block of targets. A search reports at once.
    totals: Option<Vec<f64>>,
}

/// Which queries meet the targets that share a vector.
enum Opponents<'a> {
    Each { queries: &'a mut [Query], first_target: usize },
    SameRow,
}

impl<R: Rule> Grid<'_, R> {
    /// Reports the last cell of the table of each pair in a tile.
    pub fn measure(
        &self,
        tile: Tile,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let mut queries: Vec<_> = tile
            .queries
            .map(|row| {
                let mut values = Vec::new();
                self.queries.read(row, &mut values);
                let totals = sink
                    .keeps()
                    .is_none()
                    .then(|| vec![0.0; tile.targets.len().min(SORTED_TARGETS)]);
                Query {
                    row,
                    values,
                    first_wanted: sink.first_wanted(row),
                    limit: sink.limit(row),
                    totals,
                }
            })
            .collect();
        for block in blocks(tile.targets, SORTED_TARGETS) {
            let mut targets: Vec<_> = block.clone().collect();
            targets.sort_by_key(|&target| self.targets.len_of(target));
            self.deal(
                &targets,
                &mut Opponents::Each { queries: &mut queries, first_target: block.start },
                sink,
                checkpoint,
            )?;
            for query in queries.iter().filter(|query| query.first_wanted < block.end) {
                if let Some(totals) = &query.totals {
                    let first = query.first_wanted.max(block.start);
                    sink.put(
                        query.row,
                        first,
                        Segment::Real(&totals[first - block.start..block.len()]),
                    )?;
                }
            }
        }
        Ok(())
    }

    pub fn paired(
        &self,
        rows: Range<usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let mut rows: Vec<_> = rows.collect();
        rows.sort_by_key(|&row| (self.queries.len_of(row), self.targets.len_of(row)));
        rows.chunk_by(|&a, &b| self.queries.len_of(a) == self.queries.len_of(b))
            .try_for_each(|rows| self.deal(rows, &mut Opponents::SameRow, sink, checkpoint))
    }

    /// Sends targets, sorted by length, through the lanes or, if few or very long, one at a time.
    fn deal(
        &self,
        targets: &[usize],
        opponents: &mut Opponents,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (channels, warping) = (self.rule.channels(), self.warping);
        let mut split = targets.partition_point(|&target| {
            !is_too_long(self.targets.len_of(target), channels, warping)
        });
        if split % LANES <= SINGLE_PAIRS {
            split -= split % LANES;
        }
        let (together, alone) = targets.split_at(split);
        dispatch!(simd::level(), simd => self.run_wide(simd, together, opponents, sink, checkpoint))?;
        let (mut own_rows, mut columns) = (Vec::new(), Vec::new());
        for &target in alone {
            self.targets.read(target, &mut columns);
            for number in 0..opponents.count(target) {
                let (rows, limit) = match opponents {
                    Opponents::Each { queries, .. } => {
                        (&queries[number].values, queries[number].limit)
                    }
                    Opponents::SameRow => {
                        self.queries.read(target, &mut own_rows);
                        (&own_rows, sink.limit(target))
                    }
                };
                let total =
                    Pair { rows, columns: &columns, channels, warping }.sum(limit, checkpoint)?;
                opponents.report(number, &[target], &[total], sink)?;
            }
        }
        Ok(())
    }

    /// Takes as many rows at once as the level's registers hold.
    #[inline(always)]
    fn run_wide<S: Simd>(
        &self,
        simd: S,
        targets: &[usize],
        opponents: &mut Opponents,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        match S::f64s::LEN {
            8 => self.run::<S, f64x8<S>, 4>(simd, targets, opponents, sink, checkpoint),
            4 => self.run::<S, f64x8<S>, 2>(simd, targets, opponents, sink, checkpoint),
            _ => self.run::<S, f64x8<S>, 1>(simd, targets, opponents, sink, checkpoint),
        }
    }

    #[inline(always)]
    fn run<S: Simd, V: Lanes<S>, const ROWS: usize>(
        &self,
        simd: S,
        targets: &[usize],
        opponents: &mut Opponents,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let mut table = Table::<V>::default();
        let (mut values, mut lane_rows) = (Vec::new(), Vec::new());
        for group in targets.chunks(V::LEN) {
            interleave(simd, &self.targets, group, &mut values, &mut table.columns);
            table.set_lens(group.iter().map(|&target| self.targets.len_of(target)));
            let last = group.iter().copied().max().unwrap_or(0);
            if let Opponents::SameRow = opponents {
                interleave(simd, &self.queries, group, &mut values, &mut lane_rows);
            }
            for number in 0..opponents.count(last) {
                let (rows, limit) = match opponents {
                    Opponents::Each { queries, .. } => {
                        (Rows::Shared(&queries[number].values), queries[number].limit)
                    }
                    Opponents::SameRow => (Rows::PerLane(&lane_rows), sink.limit(last)),
                };
                let totals = table.sweep::<S, R, ROWS>(
                    simd,
                    self.rule,
                    rows,
                    self.warping.band,
                    limit,
                    checkpoint,
                )?;
                opponents.report(number, group, totals.as_slice(), sink)?;
            }
        }
        Ok(())
    }
}

impl Opponents<'_> {
    /// How many queries want some target up to `last`.
    #[inline(always)]
    fn count(&self, last: usize) -> usize {
        match self {
            Self::Each { queries, .. } => {
                queries.partition_point(|query| query.first_wanted <= last)
            }
            Self::SameRow => 1,
        }
    }

    #[inline(always)]
    fn report(
        &mut self,
        number: usize,
        targets: &[usize],
        totals: &[f64],
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let mut results = targets.iter().zip(totals);
        let Self::Each { queries, first_target } = self else {
            return results.try_for_each(|(&row, &total)| sink.put_one(row, row, total));
        };
        let query = &mut queries[number];
        if let Some(totals) = &mut query.totals {
            let (totals, first_target) = (&mut totals[..], *first_target);
            results.for_each(|(&target, &total)| totals[target - first_target] = total);
            return Ok(());
        }
        for (&target, &total) in results {
            if total <= query.limit {
                sink.put_one(query.row, target, total)?;
                query.limit = sink.limit(query.row);
            }
        }
        Ok(())
    }
}

/// Puts one series in each lane, and the last one again in any that are left.
#[inline(always)]
fn interleave<S: Simd, V: Lanes<S>>(
    simd: S,
    series: &Series,
    rows: &[usize],
    values: &mut Vec<f64>,
    into: &mut Vec<V>,
) {
    into.clear();
    for lane in 0..V::LEN {
        if let Some(&row) = rows.get(lane) {
            series.read(row, values);
        }
        fill_lane(simd, lane, values, into);
    }
}

/// Padding is infinite, so that it never looks like a cheap path.
#[inline(always)]
pub fn fill_lane<S: Simd, V: Lanes<S>>(simd: S, lane: usize, values: &[f64], into: &mut Vec<V>) {
    into.resize(into.len().max(values.len()), V::splat(simd, f64::INFINITY));
    for (vector, &value) in into.iter_mut().zip(values) {
        vector[lane] = value;
    }
}
