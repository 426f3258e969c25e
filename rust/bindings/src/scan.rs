//! Queries bound to targets under one distance, and the drivers that can run on them.

use std::sync::OnceLock;

use numpy::{Element, IntoPyArray, PyArray1, PyArrayDyn, PyArrayMethods, PyReadwriteArrayDyn};
use patternkit_core::error::Result;
use patternkit_core::kernels::{self, elastic::Dtw, precomputed::Precomputed, vector::Vectors};
use patternkit_core::runtime::Run;
use patternkit_core::search::{self, Layout};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::FloatArray;
use crate::callable::{Callable, Items};
use crate::edit::{IndexedStrings, StringTargets};
use crate::runtime::detached;
use crate::series::{SeriesArrays, Warping, as_summaries, view_series};
use crate::strings::Strings;
use crate::vector::VectorTargets;

/// Two arrays of ids and their distances.
pub type Found<'py> =
    (Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<f64>>);

enum Source {
    Vectors(FloatArray, Py<VectorTargets>),
    Strings(Py<Strings>, Py<StringTargets>),
    Indexed(Py<Strings>, Py<IndexedStrings>),
    Series(SeriesArrays, SeriesArrays, Option<Py<PyArray1<f64>>>, Warping),
    Callable(Py<PyAny>, Items, Items),
    Precomputed(FloatArray),
}

/// What every driver takes: the cutoff, `n_jobs` and a function that hears of progress.
#[derive(FromPyObject)]
pub struct Settings(pub f64, pub Option<isize>, pub Option<Py<PyAny>>);

#[pyclass(frozen, module = "patternkit._native")]
pub struct Scan(Source);

#[pymethods]
impl Scan {
    #[staticmethod]
    fn vectors(queries: FloatArray, targets: Py<VectorTargets>) -> Self {
        Self(Source::Vectors(queries, targets))
    }

    #[staticmethod]
    fn strings(queries: Py<Strings>, targets: Py<StringTargets>) -> Self {
        Self(Source::Strings(queries, targets))
    }

    #[staticmethod]
    fn indexed(queries: Py<Strings>, index: Py<IndexedStrings>) -> Self {
        Self(Source::Indexed(queries, index))
    }

    #[staticmethod]
    fn series(
        queries: SeriesArrays,
        targets: SeriesArrays,
        summaries: Option<Py<PyArray1<f64>>>,
        warping: Warping,
    ) -> Self {
        Self(Source::Series(queries, targets, summaries, warping))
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
    fn drive<R: Send>(
        &self,
        py: Python<'_>,
        Settings(cutoff, n_jobs, progress): Settings,
        driver: impl FnOnce(&dyn kernels::Scan, f64, &Run) -> Result<R> + Send,
    ) -> PyResult<R> {
        let start = |scan: &dyn kernels::Scan, cutoff, n_jobs| {
            detached(py, n_jobs, progress.as_ref(), |run| driver(scan, cutoff, run))
        };
        match &self.0 {
            Source::Vectors(queries, targets) => {
                let VectorTargets { array, space } = targets.get();
                queries.view(py, |queries| {
                    array.view(py, |targets| {
                        start(&Vectors { space, queries, targets }, cutoff, n_jobs)
                    })
                })
            }
            Source::Strings(queries, targets) => {
                start(&targets.get().scan(queries.get()), cutoff, n_jobs)
            }
            Source::Indexed(queries, index) => {
                start(&index.get().scan(queries.get()), cutoff, n_jobs)
            }
            Source::Series(queries, targets, summaries, warping) => {
                view_series(py, queries, |queries| {
                    let summaries =
                        summaries.as_ref().map(|all| all.bind(py).try_readonly()).transpose()?;
                    let summaries = summaries.as_ref().map(as_summaries).transpose()?;
                    view_series(py, targets, |targets| {
                        start(
                            &Dtw { queries, targets, summaries, warping: (*warping).into() },
                            cutoff,
                            n_jobs,
                        )
                    })
                })
            }
            Source::Precomputed(array) => {
                array.view(py, |matrix| start(&Precomputed(matrix), cutoff, n_jobs))
            }
            Source::Callable(function, queries, targets) => {
                let scan = Callable { function, queries, targets, raised: OnceLock::new() };
                // An infinity from a function means "no match", not an overflow.
                let outcome = start(&scan, cutoff.min(f64::MAX), Some(1));
                scan.raised.into_inner().map_or(outcome, Err)
            }
        }
    }
}
