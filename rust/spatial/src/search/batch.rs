//! Runs many queries, on all threads and in an order that keeps the tree in cache.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use patternkit_core::data::Matrix;
use patternkit_core::error;
use patternkit_core::runtime::{Checkpoint, Run, memory, simd};
use patternkit_core::search::{Match, NO_MATCH, Scope};

use super::nearest::Finder;
use super::packet_nearest::PacketFinder;
use super::select::require_finite;
use crate::error::Result;
use crate::geometry::{Packet, Probe};
use crate::index::Index;
use crate::tree::{Cloud, FANOUT, each_lane, kd_order, prefetch_row};

/// With fewer queries or items than these, neighbouring queries share too little to repay sorting.
const MIN_SORTED_QUERIES: usize = 512;
const MIN_ITEMS_FOR_SORTING: usize = 4096;
const TASKS_PER_THREAD: usize = 16;
const MAX_TASK_QUERIES: usize = 4096;
/// Packets pay up to this `k`, and if there is a query for every so many items. Each axis
/// halves that number.
const MAX_PACKET_K: usize = 64;
const ITEMS_PER_PACKED_QUERY: usize = 32;
/// After packets have failed several times running, this many groups go without.
const MAX_PAUSE: usize = 64;

/// The order in which to answer some queries, and how to share them out.
pub struct Batch<'a> {
    pub queries: &'a Matrix<'a>,
    pub order: Vec<u32>,
    pub is_sorted: bool,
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
        let is_sorted =
            queries.rows >= MIN_SORTED_QUERIES.max(cell) && index.len() >= MIN_ITEMS_FOR_SORTING;
        let order = if is_sorted {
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
        } else if task_len > FANOUT {
            // Tasks then hold whole cells.
            task_len.next_multiple_of(FANOUT)
        } else {
            task_len
        };
        Ok(Self { queries, order, is_sorted, threads, task_len })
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
            let scope = Scope { allowed: None, ..scope };
            return narrowed.nearest(queries, k, scope, distances, ids, run);
        }
        let batch = Batch::new(self, queries, k, FANOUT, run)?;
        let output = Output { distances: shared(distances), ids: shared(ids), k };
        let uses_packets = batch.is_sorted
            && Packet::suits(&self.geometry)
            && queries.columns == self.geometry.dim
            && k <= MAX_PACKET_K
            && self.len() << self.tree.axes <= queries.rows * ITEMS_PER_PACKED_QUERY;
        batch.run(run, |task, (), checkpoint| {
            let (mut finder, mut probe) = (Finder::default(), Probe::new(&self.geometry));
            let mut packets = uses_packets.then(|| PacketFinder::new(self, k));
            let (mut resumes_at, mut pause) = (0, 0);
            for (turn, group) in task.chunks(FANOUT).enumerate() {
                batch.prefetch(task, (turn + 1) * FANOUT, FANOUT);
                let mut open = (1 << group.len()) - 1;
                if let Some(packets) = packets.as_mut().filter(|_| turn >= resumes_at) {
                    group.iter().for_each(|&query| output.prefetch(query as usize));
                    packets.packet.take_queries(&self.geometry, queries, group);
                    let settled = open & packets.search(self, group, scope, checkpoint)?;
                    for member in each_lane(settled) {
                        let query = group[member] as usize;
                        output
                            .fill(query, packets.matches(self, member, scope.radius_of(query)))?;
                    }
                    open ^= settled;
                    let has_paid = open.count_ones() < settled.count_ones();
                    pause = if has_paid { 0 } else { (2 * pause + 1).min(2 * MAX_PAUSE) };
                    resumes_at = turn + 1 + pause / 2;
                }
                for query in each_lane(open).map(|member| group[member] as usize) {
                    output.prefetch(query);
                    probe.aim(&self.geometry, queries, query);
                    let matches = match scope.allowed.filter(|_| measures_each) {
                        Some(allowed) => {
                            let (ids, radius) =
                                (Vec::from_iter(allowed.ids()), scope.radius_of(query));
                            &self.measure_each(&mut probe, &ids, k, radius, checkpoint)?
                        }
                        None => finder.find(self, &mut probe, k, scope, checkpoint)?,
                    };
                    output.fill(query, matches)?;
                }
            }
            Ok(())
        })?;
        Ok(())
    }
}

/// `k` places for each query, which any thread may fill.
pub struct Output<'a> {
    pub distances: &'a [AtomicU64],
    pub ids: &'a [AtomicU64],
    pub k: usize,
}

impl Output<'_> {
    #[inline]
    fn prefetch(&self, query: usize) {
        for cells in [self.distances, self.ids] {
            let row = &cells[query * self.k..][..self.k];
            [0, self.k / 2, self.k - 1].iter().for_each(|&place| simd::prefetch(&row[place]));
        }
    }

    #[inline]
    pub fn fill(&self, query: usize, matches: &[Match]) -> error::Result<()> {
        require_finite(query, matches.last())?;
        let [distances, ids] =
            [self.distances, self.ids].map(|all| &all[query * self.k..][..self.k]);
        for (place, (distance, id)) in distances.iter().zip(ids).enumerate() {
            let found = matches.get(place);
            distance.store(found.map_or(f64::INFINITY, |found| found.distance).to_bits(), Relaxed);
            id.store(found.map_or(NO_MATCH as u64, |found| found.id as u64), Relaxed);
        }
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
