//! One plain query among a few ids of an index, which Python's checks would take far longer than.
//!
//! As in `shortcuts`, anything unusual gives `None`, and errors are left to the general route.

use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1, PyUntypedArray};
use patternkit_core::data::{self, OwnedPatterns};
use patternkit_core::error::Error;
use patternkit_core::kernels::fold::Folding;
use patternkit_core::kernels::screen::all_finite;
use patternkit_core::metric::Kind;
use patternkit_core::runtime::Run;
use patternkit_core::search::{nearest_among, take_rows};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PyString};

use crate::arrays::Array;
use crate::collection::Collection;
use crate::edit::IndexedStrings;
use crate::metric::Metric;
use crate::params::refusal;
use crate::runtime::{as_cutoff, detached};
use crate::strings::read_code_points;

/// Beyond this, the time of the general route's checks no longer shows.
const MAX_SIZE: usize = 1 << 16;
/// Sorting more ids would hold the GIL for too long.
const MAX_IDS: usize = 1 << 18;

#[derive(FromPyObject)]
enum Holder {
    Indexed(Py<IndexedStrings>),
    /// With the ascending id of each row, unless those are the row numbers.
    Rows(Collection, Option<Py<PyArray1<i64>>>),
}

/// One state of an index of dense vectors, text or series.
#[pyclass(frozen, module = "patternkit._native")]
pub struct FewIdSearch {
    metric: Py<Metric>,
    folding: Folding,
    holder: Holder,
    most_ids: usize,
}

#[pymethods]
impl FewIdSearch {
    #[new]
    fn new(metric: Py<Metric>, holder: Holder, most_ids: usize) -> PyResult<Self> {
        let folding = Folding::new(&metric.get().params).map_err(refusal)?;
        Ok(Self { metric, folding, holder, most_ids: most_ids.min(MAX_IDS) })
    }

    fn nearest<'py>(
        &self,
        query: &Bound<'py, PyAny>,
        k: &Bound<'py, PyAny>,
        max_distance: Option<&Bound<'py, PyAny>>,
        allowed: &Bound<'py, PyAny>,
        n_jobs: Option<isize>,
    ) -> PyResult<Option<(Array<'py, f64>, Array<'py, i64>)>> {
        let (py, metric) = (query.py(), &*self.metric.get().metric);
        let read = || {
            let k = k.extract().ok().filter(|&k: &usize| k <= MAX_SIZE)?;
            let is_number =
                max_distance.is_none_or(|radius| !radius.hasattr("__len__").unwrap_or(true));
            let cutoff = is_number.then(|| as_cutoff(max_distance, "max_distance").ok())??;
            Some((k, cutoff, plain_ids(allowed, self.most_ids)?, self.plain_query(query)?))
        };
        let Some((k, cutoff, allowed, query)) = read() else { return Ok(None) };
        let (mut distances, mut ids) = (vec![0.0; k], vec![0; k]);
        let mut search = |taken: Option<OwnedPatterns>, held: &[usize], run: &Run| {
            let (Some(taken), query) = (taken, query.view()) else { return Ok(false) };
            if taken.view().width() != query.width() || metric.check(query, "").is_err() {
                return Ok(false);
            }
            match nearest_among(
                metric,
                query,
                (taken.view(), held),
                cutoff,
                (&mut distances, &mut ids),
                run,
            ) {
                Err(Error::Overflow { .. }) => Ok(false),
                outcome => outcome.map(|()| true),
            }
        };
        let is_answered = match &self.holder {
            Holder::Indexed(indexed) => detached(py, n_jobs, None, |run| {
                let (strings, held) = indexed.get().index.content(Some(&allowed), run)?;
                search(Some(OwnedPatterns::Strings(strings)), &held, run)
            }),
            Holder::Rows(patterns, own_ids) => patterns.view(py, |patterns| {
                let own_ids =
                    own_ids.as_ref().map(|ids| ids.bind(py).try_readonly()).transpose()?;
                let own_ids = own_ids.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
                let row_of = |id: usize| match own_ids {
                    None => (id < patterns.count()).then_some(id),
                    Some(own_ids) => own_ids.binary_search(&(id as i64)).ok(),
                };
                let (rows, held): (Vec<_>, Vec<_>) =
                    allowed.iter().filter_map(|&id| Some((row_of(id)?, id))).unzip();
                if rows.is_empty() {
                    return Ok(false);
                }
                detached(py, n_jobs, None, |run| search(take_rows(patterns, &rows)?, &held, run))
            }),
        }?;
        Ok(is_answered
            .then(|| (PyArray1::from_slice(py, &distances), PyArray1::from_slice(py, &ids))))
    }
}

impl FewIdSearch {
    /// A `str`, or a flat array of finite floats.
    fn plain_query(&self, query: &Bound<'_, PyAny>) -> Option<OwnedPatterns> {
        let kind = self.metric.get().definition.kind;
        if kind == Kind::Strings {
            let text = query.cast_exact::<PyString>().ok()?;
            let (mut symbols, mut strings) = (Vec::new(), data::Strings::default());
            (text.code_point_len().ok()? <= MAX_SIZE).then_some(())?;
            read_code_points(text, &mut symbols).ok()?;
            strings.push(&symbols);
            if self.folding != Folding::default() {
                strings = self.folding.strings(&strings, &Run::inline()).ok()?.unwrap_or(strings);
            }
            return Some(OwnedPatterns::Strings(strings));
        }
        let values = plain_values::<f64>(query).or_else(|| plain_values::<f32>(query))?;
        match kind {
            Kind::Vectors => Some(OwnedPatterns::Vectors { columns: values.len(), values }),
            Kind::Series => {
                Some(OwnedPatterns::Series { offsets: vec![0, values.len()], values, channels: 1 })
            }
            _ => None,
        }
    }
}

fn plain_array<'py, T: Element>(given: &Bound<'py, PyAny>) -> Option<PyReadonlyArray1<'py, T>> {
    // A subclass may be masked.
    given.cast_exact::<PyUntypedArray>().ok()?.cast::<PyArray1<T>>().ok()?.try_readonly().ok()
}

fn plain_values<T: Element + Copy + Into<f64>>(given: &Bound<'_, PyAny>) -> Option<Vec<f64>> {
    let array = plain_array::<T>(given)?;
    let values = array.as_slice().ok().filter(|all| (1..=MAX_SIZE).contains(&all.len()))?;
    all_finite(values).then(|| values.iter().map(|&value| value.into()).collect())
}

/// The distinct ids of a short list or array, ascending.
fn plain_ids(allowed: &Bound<'_, PyAny>, most: usize) -> Option<Vec<usize>> {
    let mut ids: Vec<usize> = match allowed.cast_exact::<PyList>() {
        Ok(list) if list.len() <= most => list
            .iter()
            .map(|id| id.cast_exact::<PyInt>().ok()?.extract::<i64>().ok()?.try_into().ok())
            .collect::<Option<_>>()?,
        _ => {
            let array = plain_array::<i64>(allowed)?;
            let ids = array.as_slice().ok().filter(|ids| ids.len() <= most)?;
            ids.iter().map(|&id| id.try_into().ok()).collect::<Option<_>>()?
        }
    };
    ids.sort_unstable();
    ids.dedup();
    // Nothing but 0 and 1 may be a mask that is meant to be refused.
    (*ids.last()? > 1).then_some(ids)
}
