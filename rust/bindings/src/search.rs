//! What every index shares: searches within limits, merging, and the id rules.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadwriteArray1, PyReadwriteArrayDyn};
use patternkit_core::data;
use patternkit_core::runtime::memory;
use patternkit_core::search::{self, Allowed, Pair, Pairs, Scope};
use pyo3::prelude::*;

use crate::arrays::{Array, Found, Ids, matches_found, pairs_found};
use crate::runtime::{Settings, detached, to_python};
use crate::scan::Scan;
use crate::strings::Strings;

type Reals<'py> = PyReadonlyArray1<'py, f64>;

#[derive(FromPyObject)]
enum Filter<'py> {
    Mask(PyReadonlyArray1<'py, u8>),
    Ids(Ids<'py>),
}

/// A radius for each query, and the ids that may be returned.
#[derive(FromPyObject)]
pub struct Limits<'py>(Option<Reals<'py>>, Option<Filter<'py>>);

impl Limits<'_> {
    /// Calls `search` with these limits, and no limit yet that all queries share.
    pub fn apply<R>(&self, search: impl FnOnce(Scope) -> PyResult<R>) -> PyResult<R> {
        let allowed = match &self.1 {
            None => None,
            Some(Filter::Mask(mask)) => Some(Allowed::Mask(mask.as_slice()?)),
            Some(Filter::Ids(ids)) => {
                memory::require(24 * ids.as_slice()?.len()).map_err(to_python)?;
                Some(Allowed::Ids(ids.as_slice()?.iter().copied().collect()))
            }
        };
        let radii = self.0.as_ref().map(Reals::as_slice).transpose()?;
        search(Scope { radius: f64::INFINITY, radii, allowed: allowed.as_ref() })
    }
}

#[pyfunction]
pub fn scan_nearest(
    scan: &Scan,
    limits: Limits,
    k: usize,
    mut distances: PyReadwriteArrayDyn<f64>,
    mut ids: PyReadwriteArrayDyn<i64>,
    settings: Settings,
) -> PyResult<()> {
    let (py, distances, ids) = (ids.py(), distances.as_slice_mut()?, ids.as_slice_mut()?);
    limits.apply(|scope| {
        scan.drive(py, settings, |scan, radius, run| {
            search::nearest(scan, k, Scope { radius, ..scope }, distances, ids, run)
        })
    })
}

#[pyfunction]
pub fn scan_within<'py>(
    py: Python<'py>,
    scan: &Scan,
    limits: Limits,
    settings: Settings,
) -> PyResult<Found<'py>> {
    let found = limits.apply(|scope| {
        scan.drive(py, settings, |scan, radius, run| {
            search::within(scan, Scope { radius, ..scope }, run)
        })
    });
    Ok(matches_found(py, found?))
}

#[pyfunction]
pub fn scan_count<'py>(
    py: Python<'py>,
    scan: &Scan,
    limits: Limits,
    settings: Settings,
) -> PyResult<Array<'py, i64>> {
    let counts = limits.apply(|scope| {
        scan.drive(py, settings, |scan, radius, run| {
            search::count(scan, Scope { radius, ..scope }, run)
        })
    });
    Ok(counts?.into_pyarray(py))
}

#[pyfunction]
pub fn rank_matches<'py>(
    triples: (Ids<'py>, Ids<'py>, Reals<'py>),
    queries: usize,
    k: Option<usize>,
    n_jobs: Option<isize>,
) -> PyResult<Found<'py>> {
    let (rows, ids, distances) = triples;
    let (py, triples) = (rows.py(), (rows.as_slice()?, ids.as_slice()?, distances.as_slice()?));
    let k = k.unwrap_or(usize::MAX);
    let found = detached(py, n_jobs, None, |run| search::ranked(triples, queries, k, run))?;
    Ok(matches_found(py, found))
}

#[pyfunction]
pub fn order_pairs<'py>(
    py: Python<'py>,
    parts: Vec<(Ids<'py>, Ids<'py>, Reals<'py>)>,
    n_jobs: Option<isize>,
) -> PyResult<Found<'py>> {
    const PAIRS_PER_LIST: usize = 1 << 18;
    let mut lists = Vec::new();
    for (first, second, distances) in &parts {
        let (first, second) = (first.as_slice()?, second.as_slice()?);
        let pairs = distances.as_slice()?.iter().zip(first).zip(second);
        let mut pairs = pairs.map(|((&distance, &a), &b)| Pair::new(distance, a, b));
        while pairs.len() > 0 {
            lists.push(memory::collect(pairs.by_ref().take(PAIRS_PER_LIST)).map_err(to_python)?);
            py.check_signals()?;
        }
    }
    Ok(pairs_found(py, detached(py, n_jobs, None, |run| Pairs::ordered(lists, run))?))
}

#[pyfunction]
pub fn drop_own(
    own: Ids,
    k: usize,
    mut distances: PyReadwriteArray1<f64>,
    mut ids: PyReadwriteArray1<i64>,
) -> PyResult<()> {
    let (py, own) = (own.py(), own.as_slice()?);
    let (distances, ids) = (distances.as_slice_mut()?, ids.as_slice_mut()?);
    py.detach(|| search::drop_own(own, k, distances, ids));
    Ok(())
}

#[pyfunction]
pub fn admit_ids(
    py: Python<'_>,
    ids: Option<Ids>,
    items: usize,
    next_id: i64,
    first_held: Option<i64>,
) -> PyResult<i64> {
    let ids = ids.as_ref().map(Ids::as_slice).transpose()?;
    detached(py, Some(1), None, |run| {
        search::ids::admit(ids, items, next_id, |_| Ok(first_held), run)
    })
}

#[pyfunction]
pub fn require_held_ids(ids: Ids, items: usize, first_absent: Option<i64>) -> PyResult<()> {
    let (py, ids) = (ids.py(), ids.as_slice()?);
    detached(py, Some(1), None, |run| search::ids::require_held(ids, items, first_absent, run))
}

/// The given rows of each collection, or else all its rows, end to end.
#[pyfunction]
pub fn pick_strings(
    py: Python<'_>,
    parts: Vec<Py<Strings>>,
    rows: Option<Ids>,
) -> PyResult<Strings> {
    let rows = rows.as_ref().map(Ids::as_slice).transpose()?;
    let strings = detached(py, Some(1), None, |run| {
        let mut picked = data::Strings::default();
        for part in parts.iter().map(|part| &part.get().strings) {
            let count = rows.map_or(part.count(), <[i64]>::len);
            memory::require(count * (32 + 2 * part.mean_len() as usize))?;
            run.alone(|checkpoint| {
                (0..count).try_for_each(|at| {
                    picked.push_from(part, rows.map_or(at, |rows| rows[at] as usize));
                    checkpoint.spend(100)
                })
            })?;
        }
        Ok(picked)
    })?;
    Ok(Strings { strings, are_bytes: parts.iter().find_map(|part| part.get().are_bytes) })
}
