//! Every match within a radius: an output whose size is unknown until the search ends.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::collect::{Goal, Meter, collect};
use super::tiling::Tiling;
use super::{Match, Pair, Pairs, Scope};
use crate::error::{Error, Result};
use crate::kernels::Scan;
use crate::runtime::{Run, memory};

const PAIRS_PER_LIST: usize = 1 << 18;

/// Matches in compressed sparse row form, each row ordered by (distance, id).
pub struct Matches {
    pub indptr: Vec<i64>,
    pub ids: Vec<i64>,
    pub distances: Vec<f64>,
}

impl Matches {
    /// No rows yet, but room for some.
    pub(super) fn with_capacity(queries: usize, matches: usize) -> Result<Self> {
        let mut indptr = memory::with_capacity(queries + 1)?;
        indptr.push(0);
        let (ids, distances) = (memory::with_capacity(matches)?, memory::with_capacity(matches)?);
        Ok(Self { indptr, ids, distances })
    }

    pub(super) fn push_row(&mut self, matches: &[Match]) -> Result<()> {
        memory::reserve(&mut self.ids, matches.len())?;
        memory::reserve(&mut self.distances, matches.len())?;
        self.ids.extend(matches.iter().map(|found| found.id as i64));
        self.distances.extend(matches.iter().map(|found| found.distance));
        self.indptr.push(self.ids.len() as i64);
        Ok(())
    }
}

pub fn within<'a>(scan: &dyn Scan, scope: impl Into<Scope<'a>>, run: &Run) -> Result<Matches> {
    let empty = || Matches::with_capacity(scan.plan().queries, 0);
    gather(scan, false, scope.into(), run, empty, |all, _, matches| all.push_row(matches))
}

/// The close pairs of a scan whose queries are its targets, each with `first < second`.
pub fn pairs_within(scan: &dyn Scan, radius: f64, run: &Run) -> Result<Pairs> {
    let empty = || Ok((Vec::new(), Vec::new()));
    let (mut lists, last) =
        gather(scan, true, radius.into(), run, empty, |(lists, last), first, matches| {
            memory::reserve(last, matches.len())?;
            let pair = |second: &Match| Pair::new(second.distance, first as i64, second.id as i64);
            last.extend(matches.iter().map(pair));
            if last.len() >= PAIRS_PER_LIST {
                lists.push(std::mem::take(last));
            }
            Ok(())
        })?;
    lists.push(last);
    Pairs::ordered(lists, run)
}

/// Collects all the matches of a scan into an output.
fn gather<Output: Send>(
    scan: &dyn Scan,
    is_triangular: bool,
    scope: Scope,
    run: &Run,
    empty: impl Fn() -> Result<Output>,
    append: impl Fn(&mut Output, usize, &[Match]) -> Result<()> + Sync,
) -> Result<Output> {
    let tiling = Tiling::new(scan.plan(), is_triangular, run);
    within_memory(tiling.plan.queries, |keeps, meter| {
        let mut output = empty()?;
        let goal = Goal { k: if keeps { usize::MAX } else { 0 }, scope, meter };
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
    const MATCHES_BETWEEN_CHECKS: usize = 1 << 19;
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
fn matches_fit(count: usize) -> bool {
    const PEAK_BYTES_PER_MATCH: usize = 48;
    memory::require(count.saturating_mul(PEAK_BYTES_PER_MATCH)).is_ok()
}
