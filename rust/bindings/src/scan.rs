//! Queries bound to targets under one distance, and the drivers that can run on them.

use std::sync::OnceLock;

use numpy::{Element, IntoPyArray, PyArrayDyn, PyArrayMethods, PyReadwriteArrayDyn};
use patternkit_core::data::Patterns;
use patternkit_core::error::Result;
use patternkit_core::kernels::{self, precomputed::Precomputed};
use patternkit_core::metric::set_scratch_aside;
use patternkit_core::runtime::Run;
use patternkit_core::search::{self, Layout};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{FloatArray, Found};
use crate::callable::{Callable, Items};
use crate::collection::Collection;
use crate::edit::IndexedStrings;
use crate::metric::Targets;
use crate::runtime::{Settings, detached};
use crate::strings::Strings;

enum Source {
    /// With no queries, the targets are compared with themselves.
    Bound(Option<Collection>, Py<Targets>),
    Indexed(Py<Strings>, Py<IndexedStrings>),
    Callable(Py<PyAny>, Items, Items),
    Precomputed(FloatArray),
}

#[pyclass(frozen, module = "patternkit._native")]
pub struct Scan(Source);

#[pymethods]
impl Scan {
    #[staticmethod]
    fn bound(queries: Option<Collection>, targets: Py<Targets>) -> Self {
        Self(Source::Bound(queries, targets))
    }

    #[staticmethod]
    fn indexed(queries: Py<Strings>, index: Py<IndexedStrings>) -> Self {
        Self(Source::Indexed(queries, index))
    }

    #[staticmethod]
    fn callable(function: Py<PyAny>, queries: Items, targets: Items) -> Self {
        Self(Source::Callable(function, queries, targets))
    }

    #[staticmethod]
    fn precomputed(distances: FloatArray) -> Self {
        Self(Source::Precomputed(distances))
    }

    fn fill(
        &self,
        py: Python<'_>,
        layout: &str,
        out: &Bound<'_, PyAny>,
        settings: Settings,
    ) -> PyResult<()> {
        let layout = match layout {
            "rows" => Layout::Rows,
            "transposed" => Layout::Transposed,
            "condensed" => Layout::Condensed,
            "paired" => Layout::Paired,
            _ => return Err(PyValueError::new_err(format!("unknown layout: {layout}"))),
        };
        match out.cast::<PyArrayDyn<i32>>() {
            Ok(out) => self.fill_cells(py, layout, out, settings),
            Err(_) => self.fill_cells(py, layout, out.cast::<PyArrayDyn<f64>>()?, settings),
        }
    }

    fn nearest(
        &self,
        py: Python<'_>,
        k: usize,
        mut distances: PyReadwriteArrayDyn<f64>,
        mut ids: PyReadwriteArrayDyn<i64>,
        settings: Settings,
    ) -> PyResult<()> {
        let (distances, ids) = (distances.as_slice_mut()?, ids.as_slice_mut()?);
        self.drive(py, settings, |scan, cutoff, run| {
            search::nearest(scan, k, cutoff, distances, ids, run)
        })
    }

    fn within<'py>(&self, py: Python<'py>, settings: Settings) -> PyResult<Found<'py>> {
        let found = self.drive(py, settings, search::within)?;
        Ok((
            found.indptr.into_pyarray(py),
            found.ids.into_pyarray(py),
            found.distances.into_pyarray(py),
        ))
    }

    fn pairs<'py>(&self, py: Python<'py>, settings: Settings) -> PyResult<Found<'py>> {
        let found = self.drive(py, settings, search::pairs_within)?;
        Ok((
            found.first.into_pyarray(py),
            found.second.into_pyarray(py),
            found.distances.into_pyarray(py),
        ))
    }
}

impl Scan {
    fn fill_cells<T: search::Cell + Element>(
        &self,
        py: Python<'_>,
        layout: Layout,
        out: &Bound<'_, PyArrayDyn<T>>,
        settings: Settings,
    ) -> PyResult<()> {
        let mut out = out.try_readwrite()?;
        let out = out.as_slice_mut()?;
        self.drive(py, settings, |scan, cutoff, run| search::fill(scan, layout, cutoff, out, run))
    }

    /// Borrows the arrays behind the scan, and runs `driver` on it without the GIL.
    pub fn drive<R: Send, F: FnOnce(&dyn kernels::Scan, f64, &Run) -> Result<R> + Send>(
        &self,
        py: Python<'_>,
        Settings(cutoff, n_jobs, progress): Settings,
        driver: F,
    ) -> PyResult<R> {
        let progress = progress.as_ref();
        let start = |scan: &dyn kernels::Scan, cutoff, n_jobs, driver: F| {
            detached(py, n_jobs, progress, |run| driver(scan, cutoff, run))
        };
        match &self.0 {
            Source::Bound(queries, targets) => {
                let Targets { metric, patterns, binding } = targets.get();
                let metric = &*metric.get().metric;
                patterns.view(py, |targets| {
                    let start = |queries: Option<Patterns>| {
                        detached(py, n_jobs, progress, |run| {
                            binding.drive(metric, queries, targets, run, |scan| {
                                driver(scan, cutoff, run)
                            })
                        })
                    };
                    match queries {
                        Some(queries) => queries.view(py, |queries| start(Some(queries))),
                        None => start(None),
                    }
                })
            }
            Source::Indexed(queries, index) => {
                let scan = index.get().scan(queries.get());
                let queries = [Patterns::Strings(&queries.get().strings)];
                detached(py, n_jobs, progress, |run| {
                    let _scratch = set_scratch_aside(&queries, run)?;
                    driver(&scan, cutoff, run)
                })
            }
            Source::Precomputed(array) => {
                array.view(py, |matrix| start(&Precomputed(matrix), cutoff, n_jobs, driver))
            }
            Source::Callable(function, queries, targets) => {
                let scan = Callable { function, queries, targets, raised: OnceLock::new() };
                // An infinity from a function means "no match", not an overflow.
                let outcome = start(&scan, cutoff.min(f64::MAX), Some(1), driver);
                scan.raised.into_inner().map_or(outcome, Err)
            }
        }
    }
}
