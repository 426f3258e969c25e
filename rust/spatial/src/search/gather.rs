//! Collects the matches of many radius or box queries: as rows, as counts or as pairs.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use patternkit_core::data::Matrix;
use patternkit_core::error;
use patternkit_core::runtime::{Checkpoint, Run, memory};
use patternkit_core::search::{METER_BATCH, Matches, Meter, Pairs, Scope, within_memory};

use super::Predicate;
use super::batch::{Batch, shared};
use super::select::{Found, GROUP, Selection, Selector};
use crate::error::Result;
use crate::geometry::Packet;
use crate::index::{Index, Items};

/// A guess, which decides only how many threads to use.
const TYPICAL_MATCHES: usize = 50;

/// A descent fetches its pages ahead, so its queries need only be roughly in order.
const QUERIES_PER_CELL: usize = 128;

/// What one task found, and how much of it belongs to each of its queries.
#[derive(Default)]
struct Share<T> {
    counts: Vec<usize>,
    found: T,
}

impl Index {
    /// How many matches `select` has for each query.
    pub fn count(
        &self,
        queries: &Matrix,
        scope: Scope,
        predicate: Option<Predicate>,
        run: &Run,
    ) -> Result<Vec<i64>> {
        let (batch, selection) = self.batch(queries, scope, predicate, run)?;
        let count =
            |selector: &mut Selector, member, _, (): &mut (), checkpoint: &mut Checkpoint| {
                selector.select(member, None, checkpoint)
            };
        let shares = self.search(&batch, selection, &|_, _| Ok(()), run, count)?;
        Ok(counts_by_query(&batch, &shares)?)
    }

    /// The items in the scope of each query, or else in a relation to its box.
    pub fn select(
        &self,
        queries: &Matrix,
        scope: Scope,
        predicate: Option<Predicate>,
        run: &Run,
    ) -> Result<Matches> {
        let (batch, selection) = self.batch(queries, scope, predicate, run)?;
        let mut shares = within_memory(queries.rows, |keeps, meter| {
            self.search(
                &batch,
                selection,
                meter,
                run,
                |selector, member, _, found: &mut Found, checkpoint| {
                    selector.select(member, keeps.then_some(found), checkpoint)
                },
            )
        })?;
        let mut indptr = counts_by_query(&batch, &shares)?;
        indptr.push(0);
        let total =
            indptr.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start))
                as usize;
        if queries.rows == 1 {
            let Found { ids, distances } = shares.swap_remove(0).found;
            let distances =
                if predicate.is_some() { memory::filled(0.0, total)? } else { distances };
            return Ok(Matches { indptr, ids: ids.into_vec()?, distances });
        }
        memory::require(16 * total)?;
        let (mut ids, mut distances) = (memory::huge_zeroed(total)?, memory::huge_zeroed(total)?);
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

    /// Each pair of the index's own allowed items within a radius, once.
    pub fn pairs(&self, scope: Scope, run: &Run) -> Result<Pairs> {
        match scope.allowed {
            Some(allowed) => self.narrowed(allowed, run)?.pairs(scope.radius.into(), run),
            None if self.tree.leaves.holds_points() && Packet::suits(&self.geometry) => {
                Ok(self.pairs_by_leaf(scope.radius, run)?)
            }
            None => self.pair_up(&self.items(run)?, scope.radius, true, run),
        }
    }

    /// Each pair of one of `others`, which comes first, and an item within a radius of it.
    pub fn join(&self, others: &Items, radius: f64, run: &Run) -> Result<Pairs> {
        self.pair_up(others, radius, false, run)
    }

    fn pair_up(&self, firsts: &Items, radius: f64, are_own: bool, run: &Run) -> Result<Pairs> {
        let mut leaves = memory::with_capacity(if are_own { self.len() } else { 0 })?;
        for (leaf, &len) in (0..).zip(self.tree.leaves.columns.lens.iter()).filter(|_| are_own) {
            leaves.extend(std::iter::repeat_n(leaf, len.into()));
        }
        let (queries, own_leaves) = (firsts.matrix(), are_own.then_some(&leaves[..]));
        let selection = Selection { scope: radius.into(), predicate: None, own_leaves };
        self.geometry.require_suited(&queries)?;
        // Items come leaf by leaf, so they need no sorting.
        let batch = Batch::new(self, &queries, TYPICAL_MATCHES, usize::MAX, run)?;
        let shares = within_memory(queries.rows, |keeps, meter| {
            self.search(
                &batch,
                selection,
                meter,
                run,
                |selector, member, query, pairs, checkpoint| {
                    selector.pair_up(member, firsts.ids[query], keeps.then_some(pairs), checkpoint)
                },
            )
        })?;
        Ok(Pairs::ordered(shares.into_iter().map(|share| share.found).collect(), run)?)
    }

    fn batch<'a>(
        &self,
        queries: &'a Matrix<'a>,
        scope: Scope<'a>,
        predicate: Option<Predicate>,
        run: &Run,
    ) -> Result<(Batch<'a>, Selection<'a>)> {
        self.geometry.require_rows(queries, predicate.is_some() || self.geometry.takes_boxes())?;
        let batch = Batch::new(self, queries, TYPICAL_MATCHES, QUERIES_PER_CELL, run)?;
        Ok((batch, Selection { scope, predicate, own_leaves: None }))
    }

    /// Takes the queries down the tree in groups. `answer` is given a query's place in its group
    /// and its row, and returns its number of matches.
    fn search<T: Default + Send>(
        &self,
        batch: &Batch,
        selection: Selection,
        meter: Meter,
        run: &Run,
        answer: impl Fn(&mut Selector, usize, usize, &mut T, &mut Checkpoint) -> error::Result<usize>
        + Sync,
    ) -> error::Result<Vec<Share<T>>> {
        let begun = AtomicUsize::new(0);
        batch.run(run, |task, share: &mut Share<T>, checkpoint| {
            let mut selector = Selector::new(self, batch.queries, selection);
            let (mut matches, mut queries) = (0, 0);
            share.counts.reserve(task.len());
            for group in task.chunks(GROUP) {
                selector.begin(group, checkpoint)?;
                batch.prefetch(task, share.counts.len() + GROUP, GROUP);
                for (member, &query) in group.iter().enumerate() {
                    let count = answer(
                        &mut selector,
                        member,
                        query as usize,
                        &mut share.found,
                        checkpoint,
                    )?;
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

fn counts_by_query<T>(batch: &Batch, shares: &[Share<T>]) -> error::Result<Vec<i64>> {
    // One more place, so that the counts can become the starts of rows where they are.
    let mut counts = memory::filled(0, batch.order.len() + 1)?;
    counts.pop();
    for (&query, &count) in batch.order.iter().zip(shares.iter().flat_map(|share| &share.counts)) {
        counts[query as usize] = count as i64;
    }
    Ok(counts)
}
