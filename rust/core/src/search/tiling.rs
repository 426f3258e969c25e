//! Cuts a scan into tiles: by queries first, and by targets too when queries are few.

use std::ops::Range;

use crate::kernels::{Plan, Tile, blocks};
use crate::runtime::Run;

/// Several tasks for each thread even out tiles of unequal cost.
const TASKS_PER_THREAD: usize = 4;
/// A long job gets a task for each this many cycles, so that its progress can be shown.
const CYCLES_PER_PROGRESS_STEP: f64 = 1e9;
const MAX_PROGRESS_STEPS: usize = 100;
/// This many targets repay the cost of starting a search of them.
const AMPLE_SHARE: usize = 1 << 14;
/// Kernels take queries in groups that divide this.
const QUERY_GROUP: usize = 16;

pub struct Tiling {
    pub threads: usize,
    pub plan: Plan,
    chunk: usize,
    share: usize,
    /// Whether queries and targets are one collection, of which only later targets are wanted.
    pub is_triangular: bool,
}

/// The threads to use for `cycles` of work, and the least number of tasks to cut it into.
pub fn threads_and_tasks(cycles: f64, run: &Run) -> (usize, usize) {
    let threads = run.threads_for(cycles);
    let steps = ((cycles / CYCLES_PER_PROGRESS_STEP) as usize).clamp(1, MAX_PROGRESS_STEPS);
    (threads, if threads == 1 { steps } else { steps.max(threads * TASKS_PER_THREAD) })
}

impl Tiling {
    pub fn new(plan: Plan, is_triangular: bool, run: &Run) -> Self {
        let cycles = plan.queries as f64 * plan.targets as f64 * plan.pair_cycles;
        let (threads, tasks) = threads_and_tasks(cycles, run);
        // A tile on the diagonal wastes half its pairs, so a triangle gets thinner ones.
        let chunks = if is_triangular { tasks.max(16) } else { tasks };
        // Sharing out the targets repeats less set-up than thinning the chunks, if they are many.
        let smallest = match plan.targets / tasks {
            _ if is_triangular => 0,
            share if share < plan.block => 0,
            share if share < AMPLE_SHARE => plan.chunk / 4,
            _ => plan.queries.div_ceil(plan.queries.div_ceil(plan.chunk).max(1)),
        };
        let mut chunk = plan.queries.div_ceil(chunks).max(smallest).max(1);
        if chunk > QUERY_GROUP / 2 {
            chunk = chunk.next_multiple_of(QUERY_GROUP);
        }
        let chunk = chunk.min(plan.chunk);
        let shares = tasks.div_ceil(plan.queries.div_ceil(chunk).max(1));
        let share = plan.targets.div_ceil(shares).max(1).next_multiple_of(plan.block);
        Self { threads, plan, chunk, share, is_triangular }
    }

    pub fn chunks(&self) -> impl ExactSizeIterator<Item = Range<usize>> + use<> {
        blocks(0..self.plan.queries, self.chunk)
    }

    pub fn shares(&self) -> impl ExactSizeIterator<Item = Range<usize>> + use<> {
        blocks(0..self.plan.targets, self.share)
    }

    /// Each chunk of queries with each share of the targets.
    pub fn tasks(&self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        self.chunks().flat_map(|chunk| self.shares().map(move |share| (chunk.clone(), share)))
    }

    pub fn task_count(&self) -> usize {
        self.chunks().len() * self.shares().len()
    }

    /// The first target that a query wants.
    pub fn first_target(&self, query: usize) -> usize {
        if self.is_triangular { query + 1 } else { 0 }
    }

    /// The part of a chunk and a share that holds wanted pairs, if there is any.
    pub fn tile(&self, queries: Range<usize>, share: Range<usize>) -> Option<Tile> {
        let first = self.first_target(queries.start);
        let start = share.start.max(first - first % self.plan.block);
        (first < share.end).then_some(Tile { queries, targets: start..share.end })
    }
}
