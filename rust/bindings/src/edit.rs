//! Indexed strings, as the targets of a scan.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use patternkit_core::strings::{self, MAX_STRINGS, Search};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::costs::EditCosts;
use crate::runtime::detached;
use crate::scan::{Found, Settings};
use crate::strings::Strings;

/// One state of a `StringIndex`. A change makes another.
#[pyclass(frozen, module = "patternkit._native")]
pub struct IndexedStrings {
    index: strings::StringIndex,
    costs: Py<EditCosts>,
}

#[pymethods]
impl IndexedStrings {
    #[new]
    fn new(costs: Py<EditCosts>) -> Self {
        Self { index: strings::StringIndex::default(), costs }
    }

    fn __len__(&self) -> usize {
        self.index.count()
    }

    /// The first of `ids` that is present, or else that is absent.
    fn first(&self, ids: PyReadonlyArray1<usize>, is_present: bool) -> PyResult<Option<usize>> {
        Ok(ids.as_slice()?.iter().copied().find(|&id| self.index.contains(id) == is_present))
    }

    /// The index without `removed`, and then with one of `strings` for each of `ids`.
    fn changed(
        &self,
        py: Python<'_>,
        removed: PyReadonlyArray1<usize>,
        strings: &Strings,
        ids: PyReadonlyArray1<usize>,
        n_jobs: Option<isize>,
    ) -> PyResult<Self> {
        let (removed, ids) = (removed.as_slice()?, ids.as_slice()?);
        if ids.len() != strings.strings.count() {
            return Err(PyValueError::new_err(format!(
                "there are {} strings but {} ids",
                strings.strings.count(),
                ids.len()
            )));
        }
        if self.index.count() + ids.len() > MAX_STRINGS + removed.len() {
            return Err(PyValueError::new_err(format!(
                "an index holds at most {MAX_STRINGS} strings"
            )));
        }
        let index = detached(py, n_jobs, None, |run| {
            self.index.changed(removed, &strings.strings, ids, run)
        })?;
        Ok(Self { index, costs: self.costs.clone_ref(py) })
    }

    /// Every string and its id, in order of id.
    fn content<'py>(
        &self,
        py: Python<'py>,
        are_bytes: Option<bool>,
    ) -> (Strings, Bound<'py, PyArray1<usize>>) {
        let (strings, ids) = py.detach(|| self.index.content());
        (Strings { strings, are_bytes }, ids.into_pyarray(py))
    }

    fn pairs<'py>(&self, py: Python<'py>, settings: Settings) -> PyResult<Found<'py>> {
        let Settings(radius, n_jobs, progress) = settings;
        let found = detached(py, n_jobs, progress.as_ref(), |run| {
            self.index.pairs_within(&self.costs.get().costs, radius, run)
        })?;
        Ok((
            found.first.into_pyarray(py),
            found.second.into_pyarray(py),
            found.distances.into_pyarray(py),
        ))
    }
}

impl IndexedStrings {
    pub fn scan<'a>(&'a self, queries: &'a Strings) -> Search<'a> {
        self.index.search(&queries.strings, &self.costs.get().costs)
    }
}
