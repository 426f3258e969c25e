//! The `k` nearest targets of each query.

use super::Scope;
use super::collect::{Goal, collect};
use super::collector::HALVED;
use super::tiling::{Tiling, threads_and_tasks};
use crate::error::Result;
use crate::kernels::Scan;
use crate::runtime::Run;

/// The id of a place that no target fills. Indexing with it fails, unlike with -1.
pub const NO_MATCH: i64 = i64::MAX;

/// With more targets than this for each one kept, thin chunks cost more in set-up than they save.
const TARGETS_PER_KEPT: usize = 1000;
/// A chunk of this many queries spreads its set-up well enough to serve a `k` this small.
const SOME: usize = 8;

/// Fills `distances` and `ids`, which have `k` places for each query. `k` is at least 1.
pub fn nearest<'a>(
    scan: &dyn Scan,
    k: usize,
    scope: impl Into<Scope<'a>>,
    distances: &mut [f64],
    ids: &mut [i64],
    run: &Run,
) -> Result<()> {
    let mut plan = scan.plan();
    let cycles = plan.queries as f64 * plan.targets as f64 * plan.pair_cycles;
    let thin = plan.queries.div_ceil(threads_and_tasks(cycles, run).1).max(1);
    let keeps_many = k >= HALVED.start && k >= plan.targets / TARGETS_PER_KEPT;
    let keeps_some = k >= SOME && thin >= SOME && k >= plan.targets / (4 * TARGETS_PER_KEPT);
    if keeps_many || keeps_some {
        // Each share of the targets would collect `k` of its own, so the queries are shared out first.
        plan.chunk = plan.chunk.min(thin);
    }
    let tiling = Tiling::new(plan, false, run);
    let goal = Goal { k, scope: scope.into(), meter: &|_, _| Ok(()) };
    collect(scan, &tiling, goal, run, &mut |query, matches| {
        for place in 0..k {
            let found = matches.get(place).map(|found| (found.distance, found.id as i64));
            (distances[query * k + place], ids[query * k + place]) =
                found.unwrap_or((f64::INFINITY, NO_MATCH));
        }
        Ok(())
    })
}
