//! Measures every pair of a tile, without bounds: series of similar length share the SIMD lanes.

use std::ops::Range;

use fearless_simd::dispatch;

use super::group::{Group, MAX_LANE_VALUES, SINGLE_PAIRS, is_too_long};
use super::kernel::{Job, Totals};
use super::operands::ElasticScan;
use super::pair::{Pair, can_overflow_within};
use super::read::read_series;
use super::table::{LANES, Rows};
use crate::error::{Error, Result};
use crate::kernels::{SMALLEST_SAFE_SUM, Segment, Sink, Tile, blocks};
use crate::runtime::{Checkpoint, simd};

/// How many targets are sorted by length together.
const SORTED_TARGETS: usize = 1 << 10;

/// Where the distances of a query go.
struct Query {
    row: usize,
    first_wanted: usize,
    /// In a matrix, the results for the current block of targets. A search reports at once.
    results: Option<Vec<f64>>,
}

impl Query {
    /// A search lowers `limit` as it finds nearer targets.
    #[inline(always)]
    fn report(
        &mut self,
        found: impl Iterator<Item = (usize, f64)>,
        first_target: usize,
        limit: &mut f64,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        if let Some(results) = &mut self.results {
            let results = &mut results[..];
            found.for_each(|(target, distance)| results[target - first_target] = distance);
            return Ok(());
        }
        for (target, distance) in found {
            if distance <= *limit && target >= self.first_wanted {
                sink.put_one(self.row, target, distance)?;
                *limit = sink.limit(self.row);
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
        let mut group = Group::new(&self.elastic);
        let mut series = vec![Vec::new(); tile.queries.len()];
        let (mut queries, mut jobs) = (Vec::new(), Vec::new());
        for (row, values) in tile.queries.clone().zip(&mut series) {
            read_series(&self.queries, row, values)?;
        }
        for (row, values) in tile.queries.zip(&series) {
            let results =
                sink.keeps().is_none().then(|| vec![0.0; tile.targets.len().min(SORTED_TARGETS)]);
            queries.push(Query { row, first_wanted: sink.first_wanted(row), results });
            jobs.push(Job {
                rows: Rows::Shared(values, group.border_of(values)),
                limit: sink.limit(row),
            });
        }
        let longest = series.iter().map(Vec::len).max().unwrap_or(0);
        let (mut columns, mut totals) = (Vec::new(), vec![Totals::default(); jobs.len()]);
        // In a triangle, the later queries want none of the early targets.
        let wanting = |queries: &[Query], target: usize| {
            queries
                .iter()
                .rposition(|query| query.first_wanted <= target)
                .map_or(0, |last| last + 1)
        };
        for block in blocks(tile.targets, SORTED_TARGETS) {
            let mut targets: Vec<_> = block.clone().collect();
            targets.sort_by_key(|&target| self.targets.len_of(target));
            let (together, alone) = targets.split_at(self.count_for_lanes(&targets, longest));
            dispatch!(simd::level(), _ => {
                for targets in together.chunks(LANES) {
                    let count = wanting(&queries, targets.iter().copied().max().unwrap_or(0));
                    self.set_columns(&mut group, targets, &mut columns);
                    group.measure_each(&jobs[..count], &mut totals, checkpoint)?;
                    let outcomes = jobs.iter_mut().zip(&mut totals);
                    for (query, (job, totals)) in queries[..count].iter_mut().zip(outcomes) {
                        let pairs = targets.iter().map(|&target| (query.row, target));
                        self.bring_into_range(totals, pairs, job.limit, checkpoint)?;
                        let found = targets.iter().copied().zip(totals.distances.iter().copied());
                        query.report(found, block.start, &mut job.limit, sink)?;
                    }
                }
                Ok::<_, Error>(())
            })?;
            for &target in alone {
                read_series(&self.targets, target, &mut columns)?;
                for number in 0..wanting(&queries, target) {
                    let pair =
                        Pair { rows: &series[number], columns: &columns, elastic: &self.elastic };
                    let limit = &mut jobs[number].limit;
                    let found = [(target, pair.distance(*limit, checkpoint)?)];
                    queries[number].report(found.into_iter(), block.start, limit, sink)?;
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
                let mut totals = group.measure(None, limit, None, checkpoint)?;
                let pairs = rows.iter().map(|&row| (row, row));
                self.bring_into_range(&mut totals, pairs, limit, checkpoint)?;
                for (&row, distance) in rows.iter().zip(totals.distances) {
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

    /// Measures again any pair whose sum of squares left `f64`.
    #[inline(always)]
    fn bring_into_range(
        &self,
        Totals { sums, distances }: &mut Totals,
        pairs: impl Iterator<Item = (usize, usize)>,
        limit: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let largest = if can_overflow_within(limit) { f64::MAX } else { f64::INFINITY };
        let is_ordinary = |sum: f64| (SMALLEST_SAFE_SUM <= sum) & (sum <= largest);
        if sums.iter().fold(true, |all, &sum| all & is_ordinary(sum)) {
            return Ok(());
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
        Ok(())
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
