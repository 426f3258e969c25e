//! Runs many queries, on all threads and in an order that keeps the tree in cache.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use patternkit_core::data::Matrix;
use patternkit_core::error;
use patternkit_core::runtime::{Checkpoint, Run, memory, simd};
use patternkit_core::search::{NO_MATCH, Scope};

use super::nearest::Finder;
use crate::error::Result;
use crate::geometry::Probe;
use crate::index::Index;
use crate::tree::{Cloud, FANOUT, kd_order, prefetch_row};

/// With fewer queries or items than these, neighbouring queries share too little to repay sorting.
const MIN_SORTED_QUERIES: usize = 512;
const MIN_ITEMS_FOR_SORTING: usize = 4096;
const TASKS_PER_THREAD: usize = 16;
const MAX_TASK_QUERIES: usize = 4096;
const LOOKAHEAD: usize = 4;

/// The order in which to answer some queries, and how to share them out.
pub struct Batch<'a> {
    pub queries: &'a Matrix<'a>,
    pub order: Vec<u32>,
    pub threads: usize,
    pub task_len: usize,
}

impl<'a> Batch<'a> {
    /// Each query is expected to find about `matches` items. They are sorted into cells of `cell`.
    pub fn new(
        index: &Index,
        queries: &'a Matrix<'a>,
        matches: usize,
        cell: usize,
        run: &Run,
    ) -> error::Result<Self> {
        let dim = index.geometry.dim;
        let order = if queries.rows >= MIN_SORTED_QUERIES.max(cell)
            && index.len() >= MIN_ITEMS_FOR_SORTING
        {
            let scales = &index.geometry.scales[..dim];
            kd_order(
                Cloud { matrix: *queries, high_column: queries.columns - dim, scales },
                cell,
                run,
            )?
        } else {
            memory::collect(0..queries.rows as u32)?
        };
        let items_seen = (index.len() + 1).min((40 + matches.min(index.len())) << dim.min(24));
        let threads = run.threads_for(queries.rows as f64 * (200 + items_seen * dim) as f64);
        let task_len = (queries.rows / (threads * TASKS_PER_THREAD)).clamp(1, MAX_TASK_QUERIES);
        let task_len = if queries.rows < MIN_SORTED_QUERIES && threads == 1 {
            MIN_SORTED_QUERIES
        } else {
            task_len
        };
        Ok(Self { queries, order, threads, task_len })
    }

    /// Calls `work` for each task, with its queries and a place for its result.
    pub fn run<T: Default + Send>(
        &self,
        run: &Run,
        work: impl Fn(&[u32], &mut T, &mut Checkpoint) -> error::Result<()> + Sync,
    ) -> error::Result<Vec<T>> {
        let tasks = self.order.chunks(self.task_len);
        let mut results: Vec<T> = tasks.clone().map(|_| T::default()).collect();
        run.each(
            self.threads,
            tasks.len(),
            tasks.zip(&mut results),
            |(task, result), checkpoint| work(task, result, checkpoint),
        )?;
        Ok(results)
    }

    /// Starts to fetch some queries from memory, ahead of their turn.
    pub fn prefetch(&self, task: &[u32], first: usize, count: usize) {
        task.iter().skip(first).take(count).for_each(|&query| prefetch_row(self.queries, query));
    }
}

impl Index {
    /// Fills `distances` and `ids`, which have `k` places for each query.
    pub fn nearest(
        &self,
        queries: &Matrix,
        k: usize,
        scope: Scope,
        distances: &mut [f64],
        ids: &mut [i64],
        run: &Run,
    ) -> Result<()> {
        self.geometry.require_suited(queries)?;
        let measures_each = self.measures_each(queries.rows, scope);
        if !measures_each && let Some(narrowed) = self.narrowed_for(queries, k, scope, run)? {
            return narrowed.nearest(
                queries,
                k,
                Scope { allowed: None, ..scope },
                distances,
                ids,
                run,
            );
        }
        let batch = Batch::new(self, queries, k, FANOUT, run)?;
        let (distances, ids) = (shared(distances), shared(ids));
        batch.run(run, |task, (), checkpoint| {
            let (mut finder, mut probe) = (Finder::default(), Probe::new(&self.geometry));
            for (turn, query) in task.iter().map(|&query| query as usize).enumerate() {
                batch.prefetch(task, turn + LOOKAHEAD, 1);
                let (distances, ids) = (&distances[query * k..][..k], &ids[query * k..][..k]);
                [distances, ids]
                    .iter()
                    .flat_map(|row| [&row[0], &row[k - 1]])
                    .for_each(|cell| simd::prefetch(cell));
                probe.aim(&self.geometry, queries, query);
                let measured;
                let matches = if measures_each {
                    measured = self.measure_each(&mut probe, scope, checkpoint)?;
                    &measured[..k.min(measured.len())]
                } else {
                    finder.find(self, &mut probe, k, scope, checkpoint)?
                };
                probe.require_finite(matches.last())?;
                for (place, (distance, id)) in distances.iter().zip(ids).enumerate() {
                    let found = matches.get(place);
                    distance.store(
                        found.map_or(f64::INFINITY, |found| found.distance).to_bits(),
                        Relaxed,
                    );
                    id.store(found.map_or(NO_MATCH as u64, |found| found.id as u64), Relaxed);
                }
            }
            Ok(())
        })?;
        Ok(())
    }
}

/// A number for which any 64 bits are a value.
pub trait Word {}
impl Word for f64 {}
impl Word for i64 {}

/// Lets every thread write anywhere in an output, which spares a pass to undo the sorting.
pub fn shared<T: Word>(cells: &mut [T]) -> &[AtomicU64] {
    let first = cells.as_mut_ptr().cast::<AtomicU64>();
    assert!(first.is_aligned());
    // SAFETY: the sizes agree, the alignment was checked, all bits are valid for both types, and
    // the exclusive borrow lasts as long as the result.
    unsafe { std::slice::from_raw_parts(first, cells.len()) }
}
