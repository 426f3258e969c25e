//! Every match within a radius: an output whose size is unknown until the search ends.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::collect::{Goal, Meter, collect};
use super::collector::Match;
use super::tiling::Tiling;
use crate::error::{Error, Result};
use crate::kernels::Scan;
use crate::runtime::{Run, memory};

/// More pairs than this are sorted in place, because a packed copy would take too much memory.
const MAX_PACKED_PAIRS: usize = 1 << 21;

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
    pub fn sorted(found: Vec<(Match, usize)>, run: &Run) -> Result<Self> {
        let is_small = |(first, second): &(Match, usize)| {
            (first.id | second) >> 32 == 0 && first.distance.is_sign_positive()
        };
        if found.len() > MAX_PACKED_PAIRS || !found.iter().all(is_small) {
            return Self::from_keys(
                found,
                |(first, second)| (first.distance, first.id, second),
                run,
            );
        }
        // One integer sorts in half the time.
        let pack = |(first, second): (Match, usize)| {
            u128::from(first.distance.to_bits()) << 64 | (first.id as u128) << 32 | second as u128
        };
        let unpack = |key: u128| {
            (f64::from_bits((key >> 64) as u64), (key >> 32) as u32 as usize, key as u32 as usize)
        };
        Self::from_keys(found.into_iter().map(pack).collect(), unpack, run)
    }

    fn from_keys<T: Ord + Send>(
        mut keys: Vec<T>,
        fields: impl Fn(T) -> (f64, usize, usize),
        run: &Run,
    ) -> Result<Self> {
        const PIECE: usize = 1 << 18;
        sort_descending(&mut keys, PIECE, run)?;
        let (first, second, distances) = (
            Vec::with_capacity(keys.len()),
            Vec::with_capacity(keys.len()),
            Vec::with_capacity(keys.len()),
        );
        let mut pairs = Self { first, second, distances };
        // Moving a piece at a time from the end frees memory as fast as the result takes it.
        run.alone(|checkpoint| {
            while !keys.is_empty() {
                for (distance, first, second) in
                    keys.drain(keys.len().saturating_sub(PIECE)..).rev().map(&fields)
                {
                    pairs.first.push(first as i64);
                    pairs.second.push(second as i64);
                    pairs.distances.push(distance);
                }
                keys.shrink_to_fit();
                checkpoint.spend(20 * PIECE)?;
            }
            Ok(pairs)
        })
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

/// Whether there is room for the most that growing arrays of this many matches can claim.
pub(crate) fn matches_fit(count: usize) -> bool {
    const PEAK_BYTES_PER_MATCH: usize = 48;
    memory::require(count.saturating_mul(PEAK_BYTES_PER_MATCH)).is_ok()
}
