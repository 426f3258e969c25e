//! Deals series of similar length into SIMD lanes, and gathers the results.

use std::ops::Range;

use fearless_simd::{Simd, dispatch, f64x2, f64x8, prelude::*};

use super::sweep::{Lanes, Rows, Rule, Table};
use crate::data::Series;
use crate::distance::{Plan, Segment, Sink, Tile, blocks};
use crate::error::Result;
use crate::runtime::{Pulse, simd};

const WIDE: usize = 8;
const NARROW: usize = 2;
/// Series with more values than this take narrow lanes, which need a quarter of the memory.
const MAX_WIDE_VALUES: usize = 1 << 16;
/// How many targets are sorted by length together.
const SORTED_TARGETS: usize = 1 << 10;
/// About how many values the queries of a tile may hold.
const CHUNK_VALUES: f64 = 250_000.0;

/// Two collections, and how to align them.
pub struct Grid<'a, R> {
    pub rule: R,
    pub band: usize,
    pub queries: Series<'a>,
    pub targets: Series<'a>,
}

pub fn plan(queries: &Series, targets: &Series, band: usize, channels: usize) -> Plan {
    let width = targets.mean_len().min(2.0 * band as f64 + 2.0);
    let pair_cycles = 20.0 + queries.mean_len() * width * (0.25 + 0.25 * channels as f64);
    let chunk =
        ((CHUNK_VALUES / (queries.mean_len() * channels as f64 + 1.0)) as usize).clamp(1, 64);
    Plan { queries: queries.count(), targets: targets.count(), block: WIDE, chunk, pair_cycles }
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
    pub fn measure(&self, tile: Tile, sink: &mut dyn Sink, pulse: &mut Pulse) -> Result<()> {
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
                pulse,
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

    pub fn paired(&self, rows: Range<usize>, sink: &mut dyn Sink, pulse: &mut Pulse) -> Result<()> {
        let mut rows: Vec<_> = rows.collect();
        rows.sort_by_key(|&row| (self.queries.len_of(row), self.targets.len_of(row)));
        rows.chunk_by(|&a, &b| self.queries.len_of(a) == self.queries.len_of(b))
            .try_for_each(|rows| self.deal(rows, &mut Opponents::SameRow, sink, pulse))
    }

    /// Sends targets, sorted by length, through wide lanes or, if few or very long, narrow ones.
    fn deal(
        &self,
        targets: &[usize],
        opponents: &mut Opponents,
        sink: &mut dyn Sink,
        pulse: &mut Pulse,
    ) -> Result<()> {
        let values = |target| self.targets.len_of(target) * self.rule.channels();
        let mut split = targets.partition_point(|&target| values(target) <= MAX_WIDE_VALUES);
        if split % WIDE <= NARROW {
            split -= split % WIDE;
        }
        let (wide, narrow) = targets.split_at(split);
        dispatch!(simd::level(), simd => self.run_wide(simd, wide, opponents, sink, pulse))?;
        dispatch!(simd::level(), simd => self.run::<_, f64x2<_>, 4>(simd, narrow, opponents, sink, pulse))
    }

    /// Takes as many rows at once as the level's registers hold.
    #[inline(always)]
    fn run_wide<S: Simd>(
        &self,
        simd: S,
        targets: &[usize],
        opponents: &mut Opponents,
        sink: &mut dyn Sink,
        pulse: &mut Pulse,
    ) -> Result<()> {
        match S::f64s::LEN {
            8 => self.run::<S, f64x8<S>, 4>(simd, targets, opponents, sink, pulse),
            4 => self.run::<S, f64x8<S>, 2>(simd, targets, opponents, sink, pulse),
            _ => self.run::<S, f64x8<S>, 1>(simd, targets, opponents, sink, pulse),
        }
    }

    #[inline(always)]
    fn run<S: Simd, V: Lanes<S>, const ROWS: usize>(
        &self,
        simd: S,
        targets: &[usize],
        opponents: &mut Opponents,
        sink: &mut dyn Sink,
        pulse: &mut Pulse,
    ) -> Result<()> {
        let mut table = Table::<V>::default();
        let (mut values, mut lane_rows) = (Vec::new(), Vec::new());
        for group in targets.chunks(V::LEN) {
            interleave(simd, &self.targets, group, &mut values, &mut table.columns);
            table.set_lens(group.iter().map(|&target| self.targets.len_of(target)));
            let last = group.iter().copied().max().unwrap_or(0);
            let count = match opponents {
                Opponents::Each { queries, .. } => {
                    queries.partition_point(|query| query.first_wanted <= last)
                }
                Opponents::SameRow => {
                    interleave(simd, &self.queries, group, &mut values, &mut lane_rows);
                    1
                }
            };
            for number in 0..count {
                let (rows, limit) = match opponents {
                    Opponents::Each { queries, .. } => {
                        (Rows::Shared(&queries[number].values), queries[number].limit)
                    }
                    Opponents::SameRow => (Rows::PerLane(&lane_rows), sink.limit(last)),
                };
                let totals =
                    table.sweep::<S, R, ROWS>(simd, self.rule, rows, self.band, limit, pulse)?;
                opponents.report(number, group, totals.as_slice(), sink)?;
            }
        }
        Ok(())
    }
}

impl Opponents<'_> {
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

/// Puts one series in each lane. Padding is infinite, so that it never looks like a cheap path.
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
        into.resize(into.len().max(values.len()), V::splat(simd, f64::INFINITY));
        for (vector, &value) in into.iter_mut().zip(values.iter()) {
            vector[lane] = value;
        }
    }
}
