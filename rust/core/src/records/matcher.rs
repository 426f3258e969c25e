//! Searches one block, by whichever means suits the metric and the size of the block.

use crate::data::{Patterns, Strings};
use crate::error::Result;
use crate::kernels::Scan;
use crate::kernels::edit::Costs;
use crate::metric::{Binding, Metric, Purpose};
use crate::runtime::{Run, memory};
use crate::search::{self, Allowed, Layout, Matches, NO_MATCH, Pairs, Scope};
use crate::strings::{MAX_STRINGS, StringIndex};

/// A left row, a right row and their distance.
pub type Link = (usize, usize, f64);

/// With fewer queries than this, scanning costs less than building the hash tables.
const QUERIES_TO_HASH: usize = 1000;

/// A metric on strings, and an inclusive cutoff.
#[derive(Clone, Copy)]
pub struct Matcher<'a> {
    pub metric: &'a dyn Metric,
    pub cutoff: f64,
}

enum Method<'a> {
    Scanned(Strings, Binding),
    Hashed(StringIndex, &'a Costs),
}

/// Strings that are ready to be searched.
pub struct Targets<'a> {
    matcher: Matcher<'a>,
    method: Method<'a>,
    count: usize,
}

impl<'a> Matcher<'a> {
    /// Prepares `strings` for about this many `queries`.
    pub(super) fn prepare(
        self,
        strings: Strings,
        queries: usize,
        run: &Run,
    ) -> Result<Targets<'a>> {
        let count = strings.count();
        let method = run.part(0.0..0.0, |run| match self.metric.edit_costs() {
            Some(costs) if queries >= QUERIES_TO_HASH && count <= MAX_STRINGS => {
                let ids = memory::collect(0..count)?;
                Ok(Method::Hashed(StringIndex::default().changed(&[], &strings, &ids, run)?, costs))
            }
            _ => {
                let binding =
                    Binding::new(self.metric, Patterns::Strings(&strings), Purpose::Search, run)?;
                Ok(Method::Scanned(strings, binding))
            }
        })?;
        Ok(Targets { matcher: self, method, count })
    }

    /// Every close pair among some strings.
    pub(super) fn pairs(self, strings: Strings, run: &Run) -> Result<Pairs> {
        let count = strings.count();
        match self.prepare(strings, count, run)?.method {
            Method::Hashed(index, costs) => index.pairs_within(costs, self.cutoff, run),
            Method::Scanned(strings, binding) => {
                binding.drive(self.metric, None, Patterns::Strings(&strings), run, |scan| {
                    search::pairs_within(scan, self.cutoff, run)
                })
            }
        }
    }

    /// The distance of each row of `first` to the same row of `second`, whatever the cutoff.
    pub(super) fn paired(self, first: &Strings, second: &Strings, run: &Run) -> Result<Vec<f64>> {
        let mut distances = memory::filled(0.0, first.count())?;
        let (first, second) = (Patterns::Strings(first), Patterns::Strings(second));
        let binding = Binding::new(self.metric, second, Purpose::Paired, run)?;
        binding.drive(self.metric, Some(first), second, run, |scan| {
            search::fill(scan, Layout::Paired, f64::INFINITY, &mut distances, run)
        })?;
        Ok(distances)
    }
}

impl Targets<'_> {
    /// The `k` nearest of each query within the cutoff, among the targets that `allowed` marks.
    pub fn nearest(
        &self,
        queries: &Strings,
        k: usize,
        allowed: Option<&[u8]>,
        run: &Run,
    ) -> Result<Matches> {
        let allowed = allowed.map(Allowed::Mask);
        let scope = Scope { allowed: allowed.as_ref(), ..self.matcher.cutoff.into() };
        let search = |scan: &dyn Scan| match k < self.count {
            true => nearest_rows(scan, k, scope, run),
            false => search::within(scan, scope, run),
        };
        match &self.method {
            Method::Hashed(index, costs) => search(&index.search(queries, costs)),
            Method::Scanned(strings, binding) => {
                let (queries, targets) = (Patterns::Strings(queries), Patterns::Strings(strings));
                binding.drive(self.matcher.metric, Some(queries), targets, run, search)
            }
        }
    }
}

/// `search::nearest`, without its padding.
fn nearest_rows(scan: &dyn Scan, k: usize, scope: Scope, run: &Run) -> Result<Matches> {
    let queries = scan.plan().queries;
    let places = queries.saturating_mul(k);
    let (mut distances, mut ids) = (memory::filled(0.0, places)?, memory::filled(0, places)?);
    search::nearest(scan, k, scope, &mut distances, &mut ids, run)?;
    let mut indptr = memory::filled(0, queries + 1)?;
    for (query, row) in ids.chunks(k).enumerate() {
        indptr[query + 1] = indptr[query] + row.partition_point(|&id| id != NO_MATCH) as i64;
    }
    ids.retain(|&id| id != NO_MATCH);
    distances.retain(|distance| distance.is_finite());
    Ok(Matches { indptr, ids, distances })
}

/// The targets and distances of one query.
pub fn row_of(
    matches: &Matches,
    query: usize,
) -> impl DoubleEndedIterator<Item = (usize, f64)> + ExactSizeIterator {
    let span = matches.indptr[query] as usize..matches.indptr[query + 1] as usize;
    span.map(|at| (matches.ids[at] as usize, matches.distances[at]))
}
