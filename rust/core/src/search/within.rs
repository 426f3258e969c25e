//! Every match within a radius: an output whose size is unknown until the search ends.

use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::collect::{Goal, Meter, collect};
use super::collector::Match;
use super::tiling::Tiling;
use crate::distance::Scan;
use crate::error::{Error, Result};
use crate::runtime::Run;

/// Matches in compressed sparse row form, each row ordered by (distance, id).
pub struct Matches {
    pub indptr: Vec<i64>,
    pub ids: Vec<i64>,
    pub distances: Vec<f64>,
}

/// Pairs with `first < second`, ordered by (distance, first, second).
#[derive(Default)]
pub struct Pairs {
    pub first: Vec<i64>,
    pub second: Vec<i64>,
    pub distances: Vec<f64>,
}

pub fn within(scan: &dyn Scan, radius: f64, run: &Run) -> Result<Matches> {
    let empty = || Matches { indptr: vec![0], ids: Vec::new(), distances: Vec::new() };
    gather(scan, false, radius, run, empty, |all, _, matches| {
        all.ids.extend(matches.iter().map(|found| found.id as i64));
        all.distances.extend(matches.iter().map(|found| found.distance));
        all.indptr.push(all.ids.len() as i64);
    })
}

/// The close pairs of a scan whose queries are its targets.
pub fn pairs_within(scan: &dyn Scan, radius: f64, run: &Run) -> Result<Pairs> {
    let found = gather(scan, true, radius, run, Vec::new, |all, id, matches| {
        all.extend(matches.iter().map(|found| (Match { distance: found.distance, id }, found.id)));
    })?;
    Pairs::sorted(found, run)
}

impl Pairs {
    /// Orders pairs that are given as the distance and first id, and the second id.
    pub fn sorted(mut found: Vec<(Match, usize)>, run: &Run) -> Result<Self> {
        const PIECE: usize = 1 << 18;
        sort_descending(&mut found, PIECE, run)?;
        let mut pairs = Self::default();
        // Moving a piece at a time from the end frees memory as fast as the result takes it.
        while !found.is_empty() {
            for (first, second) in found.drain(found.len().saturating_sub(PIECE)..).rev() {
                pairs.first.push(first.id as i64);
                pairs.second.push(second as i64);
                pairs.distances.push(first.distance);
            }
            found.shrink_to_fit();
        }
        Ok(pairs)
    }
}

/// Sorts in place, in steps short enough to be interrupted and spread over threads.
fn sort_descending<T: Ord + Send>(items: &mut [T], piece: usize, run: &Run) -> Result<()> {
    let threads = run.threads_for(items.len() as f64 * 100.0);
    let mut size = items.len().next_power_of_two();
    while size > piece {
        let tasks = items.chunks_mut(size);
        size /= 2;
        run.each(threads, tasks.len(), tasks, |part, _| {
            if size < part.len() {
                part.select_nth_unstable_by(size, |a, b| b.cmp(a));
            }
            Ok(())
        })?;
    }
    let tasks = items.chunks_mut(size);
    run.each(threads, tasks.len(), tasks, |part, _| {
        part.sort_unstable_by(|a, b| b.cmp(a));
        Ok(())
    })
}

/// Collects all the matches of a scan into an output.
fn gather<Output: Send>(
    scan: &dyn Scan,
    is_triangular: bool,
    radius: f64,
    run: &Run,
    empty: impl Fn() -> Output,
    append: impl Fn(&mut Output, usize, &[Match]) + Sync,
) -> Result<Output> {
    let tiling = Tiling::new(scan.plan(), is_triangular, run);
    within_memory(tiling.plan.queries, |keeps, meter| {
        let mut output = empty();
        let goal = Goal { k: if keeps { usize::MAX } else { 0 }, radius, meter };
        collect(scan, &tiling, goal, run, &mut |query, matches| {
            append(&mut output, query, matches)
        })?;
        Ok(output)
    })
}

/// Runs a search, or fails before its matches exhaust memory. `search` is told whether to keep its
/// matches, and reports them to the meter either way.
///
/// If the first matches project to more than fits, the search is repeated to count without
/// storing. Only a true count refuses it, so dense early rows cannot cause a false alarm.
pub fn within_memory<Output>(
    queries: usize,
    search: impl Fn(bool, Meter) -> Result<Output>,
) -> Result<Output> {
    const MATCHES_BETWEEN_CHECKS: usize = 1 << 22;
    let attempt = |keeps: bool, projects: bool| {
        let total = AtomicUsize::new(0);
        search(keeps, &|batch: usize, queries_begun: usize| {
            let at_least = total.fetch_add(batch, Relaxed) + batch;
            let growth = if projects { queries / queries_begun } else { 1 };
            if at_least % MATCHES_BETWEEN_CHECKS >= batch
                || matches_fit(at_least.saturating_mul(growth))
            {
                Ok(())
            } else {
                Err(Error::TooManyMatches { at_least })
            }
        })
    };
    match attempt(true, true) {
        Err(Error::TooManyMatches { .. }) => {
            attempt(false, false).and_then(|_| attempt(true, false))
        }
        outcome => outcome,
    }
}

/// Asks the allocator, without touching the memory, for the most that growing arrays can claim.
fn matches_fit(count: usize) -> bool {
    const PEAK_BYTES_PER_MATCH: usize = 48;
    let mut probe = Vec::<u8>::new();
    let fits = probe.try_reserve_exact(count.saturating_mul(PEAK_BYTES_PER_MATCH)).is_ok();
    black_box(probe);
    fits
}
