//! Measures every pair of a tile, without bounds: series of similar length share the SIMD lanes.

use std::ops::Range;

use fearless_simd::dispatch;

use super::group::{Group, MAX_LANE_VALUES, SINGLE_PAIRS, is_too_long};
use super::kernel::Totals;
use super::operands::ElasticScan;
use super::pair::{Pair, can_overflow_within};
use super::read::read_series;
use super::recurrence::Border;
use super::table::{LANES, Vector};
use crate::error::{Error, Result};
use crate::kernels::{SMALLEST_SAFE_SUM, Segment, Sink, Tile, blocks};
use crate::runtime::{Checkpoint, simd};

/// How many targets are sorted by length together.
const SORTED_TARGETS: usize = 1 << 10;

struct Query {
    row: usize,
    values: Vec<f64>,
    border: Border,
    first_wanted: usize,
    limit: f64,
    /// In a matrix, the results for the current block of targets. A search reports at once.
    results: Option<Vec<f64>>,
}

impl Query {
    #[inline(always)]
    fn report(
        &mut self,
        targets: &[usize],
        distances: &[f64],
        first_target: usize,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let found = targets.iter().zip(distances);
        if let Some(results) = &mut self.results {
            let results = &mut results[..];
            found.for_each(|(&target, &distance)| results[target - first_target] = distance);
            return Ok(());
        }
        for (&target, &distance) in found {
            if distance <= self.limit && target >= self.first_wanted {
                sink.put_one(self.row, target, distance)?;
                self.limit = sink.limit(self.row);
            }
        }
        Ok(())
    }
}

impl ElasticScan<'_> {
    pub(super) fn measure_all(
        &self,
        tile: Tile,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (mut group, mut queries) = (Group::new(&self.elastic), Vec::new());
        for row in tile.queries {
            let mut values = Vec::new();
            read_series(&self.queries, row, &mut values)?;
            let results =
                sink.keeps().is_none().then(|| vec![0.0; tile.targets.len().min(SORTED_TARGETS)]);
            let (border, first_wanted) = (group.border_of(&values), sink.first_wanted(row));
            queries.push(Query {
                row,
                values,
                border,
                first_wanted,
                limit: sink.limit(row),
                results,
            });
        }
        let longest = queries.iter().map(|query| query.values.len()).max().unwrap_or(0);
        let mut values = Vec::new();
        for block in blocks(tile.targets, SORTED_TARGETS) {
            let mut targets: Vec<_> = block.clone().collect();
            targets.sort_by_key(|&target| self.targets.len_of(target));
            let (together, alone) = targets.split_at(self.count_for_lanes(&targets, longest));
            dispatch!(simd::level(), _ => {
                for targets in together.chunks(LANES) {
                    self.set_columns(&mut group, targets, &mut values);
                    let last = targets.iter().copied().max().unwrap_or(0);
                    for query in queries.iter_mut().filter(|query| query.first_wanted <= last) {
                        let rows = Some((&query.values[..], query.border));
                        let totals = group.measure(rows, query.limit, None, checkpoint)?;
                        let pairs = targets.iter().map(|&target| (query.row, target));
                        let distances = self.in_range(totals, pairs, query.limit, checkpoint)?;
                        query.report(targets, &distances, block.start, sink)?;
                    }
                }
                Ok::<_, Error>(())
            })?;
            for &target in alone {
                read_series(&self.targets, target, &mut values)?;
                for query in queries.iter_mut().filter(|query| query.first_wanted <= target) {
                    let pair =
                        Pair { rows: &query.values, columns: &values, elastic: &self.elastic };
                    let distance = pair.distance(query.limit, checkpoint)?;
                    query.report(&[target], &[distance], block.start, sink)?;
                }
            }
            for query in queries.iter().filter(|query| query.first_wanted < block.end) {
                if let Some(results) = &query.results {
                    let first = query.first_wanted.max(block.start);
                    let results = &results[first - block.start..block.len()];
                    sink.put(query.row, first, Segment::Real(results))?;
                }
            }
        }
        Ok(())
    }

    /// Measures each query against the target of the same row.
    pub(super) fn measure_rows(
        &self,
        rows: Range<usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let mut rows: Vec<_> = rows.collect();
        rows.sort_by_key(|&row| (self.queries.len_of(row), self.targets.len_of(row)));
        let (mut group, mut values) = (Group::new(&self.elastic), [Vec::new(), Vec::new()]);
        for rows in rows.chunk_by(|&a, &b| self.queries.len_of(a) == self.queries.len_of(b)) {
            let height = self.queries.len_of(rows[0]);
            let count = self.count_for_lanes(rows, height * self.elastic.channels);
            for rows in rows[..count].chunks(LANES) {
                self.set_columns(&mut group, rows, &mut values[0]);
                group.clear_rows(height);
                for (lane, &row) in rows.iter().enumerate() {
                    self.queries.read(row, &mut values[0]);
                    group.set_row(lane, &values[0]);
                }
                let limit = rows.iter().map(|&row| sink.limit(row)).fold(0.0, f64::max);
                let totals = group.measure(None, limit, None, checkpoint)?;
                let pairs = rows.iter().map(|&row| (row, row));
                let distances = self.in_range(totals, pairs, limit, checkpoint)?;
                for (&row, distance) in rows.iter().zip(distances) {
                    sink.put_one(row, row, distance)?;
                }
            }
            for &row in &rows[count..] {
                let pair = self.pair(row, row, &mut values)?;
                sink.put_one(row, row, pair.distance(sink.limit(row), checkpoint)?)?;
            }
        }
        Ok(())
    }

    /// How many of some targets, sorted by length, go through the lanes. The rest are too long or
    /// too few, and are measured one at a time.
    fn count_for_lanes(&self, targets: &[usize], query_values: usize) -> usize {
        if query_values > MAX_LANE_VALUES {
            return 0;
        }
        let count =
            targets.partition_point(|&row| !is_too_long(self.targets.len_of(row), &self.elastic));
        if count % LANES <= SINGLE_PAIRS { count - count % LANES } else { count }
    }

    #[inline(always)]
    fn set_columns(&self, group: &mut Group, targets: &[usize], values: &mut Vec<f64>) {
        group.clear_columns(self.targets.len_of(targets[targets.len() - 1]));
        for (lane, &target) in targets.iter().enumerate() {
            self.targets.read(target, values);
            group.set_column(lane, values);
        }
    }

    /// The distances of the lanes, after measuring again any pair whose sum of squares left `f64`.
    #[inline(always)]
    fn in_range(
        &self,
        Totals { sums, mut distances }: Totals,
        pairs: impl Iterator<Item = (usize, usize)>,
        limit: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<Vector> {
        let largest = if can_overflow_within(limit) { f64::MAX } else { f64::INFINITY };
        let is_ordinary = |sum: f64| (SMALLEST_SAFE_SUM <= sum) & (sum <= largest);
        if sums.into_iter().fold(true, |all, sum| all & is_ordinary(sum)) {
            return Ok(distances);
        }
        let mut values = Default::default();
        for (lane, (query, target)) in pairs.enumerate() {
            if !is_ordinary(sums[lane]) && self.elastic.is_squared() {
                let pair = self.pair(query, target, &mut values)?;
                if pair.rescaling(sums[lane], limit).is_some() {
                    distances[lane] = pair.distance(f64::INFINITY, checkpoint)?;
                }
            }
        }
        Ok(distances)
    }

    fn pair<'v>(
        &'v self,
        query: usize,
        target: usize,
        [rows, columns]: &'v mut [Vec<f64>; 2],
    ) -> Result<Pair<'v>> {
        read_series(&self.queries, query, rows)?;
        read_series(&self.targets, target, columns)?;
        Ok(Pair { rows, columns, elastic: &self.elastic })
    }
}
