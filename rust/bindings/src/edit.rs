//! Indexed strings, as the targets of a scan.

use numpy::IntoPyArray;
use patternkit_core::strings::{self, MAX_STRINGS, Search};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Array, Found, Ids, pairs_found};
use crate::costs::EditCosts;
use crate::runtime::{Settings, detached, run_alone};
use crate::strings::Strings;

/// One state of a `StringIndex`. A change makes another.
#[pyclass(frozen, module = "patternkit._native")]
pub struct IndexedStrings {
    pub index: strings::StringIndex,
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

    fn holds<'py>(&self, ids: Ids<'py>) -> PyResult<Array<'py, bool>> {
        let (py, ids) = (ids.py(), as_positions(&ids)?);
        let held =
            run_alone(py, ids.len() < 1 << 12, |checkpoint| self.index.holds(ids, checkpoint));
        Ok(held?.into_pyarray(py))
    }

    /// The index without `removed`, and then with one of `strings` for each of `ids`.
    fn changed(
        &self,
        py: Python<'_>,
        removed: Ids,
        strings: &Strings,
        ids: Ids,
        n_jobs: Option<isize>,
    ) -> PyResult<Self> {
        let (removed, ids) = (as_positions(&removed)?, as_positions(&ids)?);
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

    /// Every string and its id, in order of id; or only those of some ascending ids.
    fn content<'py>(
        &self,
        py: Python<'py>,
        only: Option<Ids>,
        are_bytes: Option<bool>,
    ) -> PyResult<(Strings, Array<'py, i64>)> {
        let only = only.as_ref().map(as_positions).transpose()?;
        let (strings, ids) = detached(py, Some(1), None, |run| self.index.content(only, run))?;
        let ids: Vec<_> = ids.into_iter().map(|id| id as i64).collect();
        Ok((Strings { strings, are_bytes }, ids.into_pyarray(py)))
    }

    fn pairs<'py>(&self, py: Python<'py>, settings: Settings) -> PyResult<Found<'py>> {
        let Settings(radius, n_jobs, progress) = settings;
        let found = detached(py, n_jobs, progress.as_ref(), |run| {
            self.index.pairs_within(&self.costs.get().costs, radius, run)
        })?;
        Ok(pairs_found(py, found))
    }
}

impl IndexedStrings {
    pub fn scan<'a>(&'a self, queries: &'a Strings) -> Search<'a> {
        self.index.search(&queries.strings, &self.costs.get().costs)
    }
}

/// A negative id becomes one that no index holds.
fn as_positions<'a>(ids: &'a Ids) -> PyResult<&'a [usize]> {
    Ok(bytemuck::cast_slice(ids.as_slice()?))
}
