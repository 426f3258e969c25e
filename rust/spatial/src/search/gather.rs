//! Collects the matches of many radius or box queries: as rows, as counts or as pairs.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use patternkit_core::data::Matrix;
use patternkit_core::error;
use patternkit_core::runtime::Run;
use patternkit_core::search::{METER_BATCH, Match, Matches, Meter, Pairs, within_memory};

use super::batch::{Batch, shared};
use super::select::{Found, GROUP, Selection, Selector};
use crate::error::{Error, Result};
use crate::geometry::Frame;
use crate::index::{Index, Items, MAX_ROWS};
use crate::tree::zeroed;

/// A guess, which decides only how many threads to use.
const TYPICAL_MATCHES: usize = 50;

/// A sweep fetches its pages ahead, so its queries need only be roughly in order.
const QUERIES_PER_CELL: usize = 128;

/// What one task found, and how much of it belongs to each of its queries.
#[derive(Default)]
struct Share {
    counts: Vec<usize>,
    found: Found,
}

impl Index {
    pub fn count(&self, queries: &Matrix, selection: Selection, run: &Run) -> Result<Vec<i64>> {
        let batch = self.batch(queries, selection, run)?;
        let shares = self.search(&batch, selection, false, &|_, _| Ok(()), run)?;
        Ok(counts_by_query(&batch, &shares))
    }

    pub fn select(&self, queries: &Matrix, selection: Selection, run: &Run) -> Result<Matches> {
        let batch = self.batch(queries, selection, run)?;
        let mut shares = within_memory(queries.rows, |keeps, meter| {
            self.search(&batch, selection, keeps, meter, run)
        })?;
        let mut indptr = counts_by_query(&batch, &shares);
        indptr.push(0);
        let total =
            indptr.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start))
                as usize;
        if queries.rows == 1 {
            let Found { ids, mut distances } = shares.swap_remove(0).found;
            distances.resize(total, 0.0);
            return Ok(Matches { indptr, ids: ids.into_vec(), distances });
        }
        let (mut ids, mut distances) = (zeroed(total), zeroed(total));
        let (id_cells, distance_cells) = (shared(&mut ids), shared(&mut distances));
        let tasks = batch.order.chunks(batch.task_len).zip(shares);
        let threads = run.threads_for((4 * total + 20 * queries.rows) as f64);
        run.each(threads, tasks.len(), tasks, |(task, Share { counts, found }), _| {
            let (mut taken, mut distances) = (0, found.distances.iter());
            for (&query, count) in task.iter().zip(counts) {
                let start = indptr[query as usize] as usize;
                let cells = &id_cells[start..][..count];
                found.ids.each(taken..taken + count, |at, id| cells[at].store(id as u64, Relaxed));
                taken += count;
                for (cell, distance) in distance_cells[start..][..count].iter().zip(&mut distances)
                {
                    cell.store(distance.to_bits(), Relaxed);
                }
            }
            Ok(())
        })?;
        Ok(Matches { indptr, ids, distances })
    }

    /// Each pair of the index's own items within a radius, once.
    pub fn pairs(&self, radius: f64, run: &Run) -> Result<Pairs> {
        self.pair_up(&self.items(run)?, radius, |first, second| first < second, run)
    }

    /// Each pair of one of `others`, which comes first, and an item within a radius of it.
    pub fn join(&self, others: &Items, radius: f64, run: &Run) -> Result<Pairs> {
        self.pair_up(others, radius, |_, _| true, run)
    }

    fn pair_up(
        &self,
        firsts: &Items,
        radius: f64,
        is_wanted: fn(i64, i64) -> bool,
        run: &Run,
    ) -> Result<Pairs> {
        let (queries, selection) = (firsts.matrix(), Selection::Radius(radius));
        let batch = self.batch(&queries, selection, run)?;
        let shares = within_memory(queries.rows, |keeps, meter| {
            self.search(&batch, selection, keeps, meter, run)
        });
        let shares = shares.map_err(|error| match error {
            error::Error::Overflow { query, target } => {
                error::Error::Overflow { query: firsts.ids[query] as usize, target }
            }
            other => other,
        })?;
        let mut pairs = Vec::new();
        run.alone(|checkpoint| {
            for (task, Share { counts, found }) in batch.order.chunks(batch.task_len).zip(shares) {
                let mut matches = found.ids.into_vec().into_iter().zip(found.distances);
                for (&query, count) in task.iter().zip(counts) {
                    let first = firsts.ids[query as usize];
                    for (second, distance) in matches.by_ref().take(count) {
                        if is_wanted(first, second) {
                            pairs.push((Match { distance, id: first as usize }, second as usize));
                        }
                    }
                    checkpoint.spend(10 * count)?;
                }
            }
            Ok(())
        })?;
        Ok(Pairs::sorted(pairs, run)?)
    }

    fn batch<'a>(
        &self,
        queries: &'a Matrix<'a>,
        selection: Selection,
        run: &Run,
    ) -> Result<Batch<'a>> {
        match (selection, &self.geometry.frame) {
            (Selection::Box(_), Frame::Whitened(_)) => return Err(Error::Frozen),
            (Selection::Box(_), Frame::Sphere)
                if queries.columns == 4 && queries.rows <= MAX_ROWS => {}
            _ => self.geometry.require_suited(queries)?,
        }
        Ok(Batch::new(self, queries, TYPICAL_MATCHES, QUERIES_PER_CELL, run)?)
    }

    /// Counts the matches of every query, and stores them too if it `keeps`.
    fn search(
        &self,
        batch: &Batch,
        selection: Selection,
        keeps: bool,
        meter: Meter,
        run: &Run,
    ) -> error::Result<Vec<Share>> {
        let begun = AtomicUsize::new(0);
        batch.run(run, |task, share: &mut Share, checkpoint| {
            let mut selector = Selector::new(self, batch.queries, selection);
            let (mut matches, mut queries) = (0, 0);
            share.counts.reserve(task.len());
            for group in task.chunks(GROUP) {
                selector.begin(group, checkpoint)?;
                batch.prefetch(task, share.counts.len() + GROUP, GROUP);
                for member in 0..group.len() {
                    let count =
                        selector.select(member, keeps.then_some(&mut share.found), checkpoint)?;
                    share.counts.push(count);
                    (matches, queries) = (matches + count, queries + 1);
                    if matches >= METER_BATCH || share.counts.len() == task.len() {
                        meter(matches, begun.fetch_add(queries, Relaxed) + queries)?;
                        (matches, queries) = (0, 0);
                    }
                }
            }
            Ok(())
        })
    }
}

fn counts_by_query(batch: &Batch, shares: &[Share]) -> Vec<i64> {
    let mut counts = vec![0; batch.order.len()];
    for (&query, &count) in batch.order.iter().zip(shares.iter().flat_map(|share| &share.counts)) {
        counts[query as usize] = count as i64;
    }
    counts
}
