//! Search within one long series, which Python converts a piece at a time.

use std::ops::Range;

use numpy::IntoPyArray;
use patternkit_core::data::Matrix;
use patternkit_core::error::{Error, Result};
use patternkit_core::metric::elastic::ElasticMetric;
use patternkit_core::runtime::memory;
use patternkit_core::series;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::FloatArray;
use crate::metric::Metric;
use crate::runtime::{detached, to_python};
use crate::series_arrays::Array;

/// The starts, ends and distances.
type Hits<'py> = (Array<'py, i64>, Array<'py, i64>, Array<'py, f64>);

fn hits<'py>(
    py: Python<'py>,
    found: impl ExactSizeIterator<Item = (Range<usize>, f64)> + Clone,
) -> Result<Hits<'py>> {
    Ok((
        memory::collect(found.clone().map(|(steps, _)| steps.start as i64))?.into_pyarray(py),
        memory::collect(found.clone().map(|(steps, _)| steps.end as i64))?.into_pyarray(py),
        memory::collect(found.map(|(_, distance)| distance))?.into_pyarray(py),
    ))
}

/// A search for windows of the query's length, in a series that is fed to it in pieces.
#[pyclass(module = "patternkit._native")]
pub struct WindowFinder {
    finder: Option<series::Finder>,
    len: usize,
}

#[pymethods]
impl WindowFinder {
    #[new]
    fn new(
        py: Python<'_>,
        metric: &Metric,
        query: FloatArray,
        normalize: bool,
        k: usize,
        radius: f64,
    ) -> PyResult<Self> {
        let metric: &ElasticMetric = metric.downcast()?;
        query.view(py, |query| {
            let finder =
                series::Finder::new(&query, metric.elastic(query.columns), normalize, (k, radius));
            Ok(Self { finder: Some(finder.map_err(to_python)?), len: query.rows })
        })
    }

    fn feed(&mut self, py: Python<'_>, piece: FloatArray, n_jobs: Option<isize>) -> PyResult<()> {
        let finder = self.finder.as_mut().ok_or_else(finished)?;
        piece.view(py, |piece| detached(py, n_jobs, None, |run| finder.feed(&piece, run)))
    }

    fn finish<'py>(&mut self, py: Python<'py>) -> PyResult<Hits<'py>> {
        let found = self.finder.take().ok_or_else(finished)?.finish().map_err(to_python)?;
        hits(py, found.iter().map(|hit| (hit.id..hit.id + self.len, hit.distance)))
            .map_err(to_python)
    }
}

fn finished() -> PyErr {
    PyValueError::new_err("the search has finished")
}

/// The best spans of any length. `series` is its length, and a function from a start and an end to
/// those steps.
#[pyfunction]
pub fn find_spans<'py>(
    py: Python<'py>,
    metric: &Metric,
    query: FloatArray,
    series: (usize, Py<PyAny>),
    k: usize,
    radius: f64,
    n_jobs: Option<isize>,
) -> PyResult<Hits<'py>> {
    let ((len, piece), metric): (_, &ElasticMetric) = (series, metric.downcast()?);
    let (mut values, mut raised) = (Vec::new(), None);
    let channels = query.view(py, |query| copy(query, &mut values).map(|()| query.columns))?;
    let mut read = |steps: Range<usize>, into: &mut Vec<f64>| {
        let outcome = Python::try_attach(|py| {
            let piece: FloatArray = piece.call1(py, (steps.start, steps.end))?.extract(py)?;
            piece.view(py, |piece| copy(piece, into))
        });
        outcome
            .and_then(|outcome| outcome.map_err(|error| raised = Some(error)).ok())
            .ok_or(Error::Stopped)
    };
    let found = detached(py, n_jobs, None, |run| {
        series::best_spans(&values, &metric.elastic(channels), (len, &mut read), (k, radius), run)
    });
    let found = raised.map_or(found, Err)?;
    hits(py, found.iter().map(|span| (span.steps.clone(), span.distance))).map_err(to_python)
}

fn copy(steps: Matrix, into: &mut Vec<f64>) -> PyResult<()> {
    into.clear();
    memory::reserve(into, steps.rows * steps.columns).map_err(to_python)?;
    steps.read(0..steps.rows, into);
    Ok(())
}
