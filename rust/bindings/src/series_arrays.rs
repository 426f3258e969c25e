//! Collections of series as Python holds them, and as a metric compares them.

use numpy::{PyArray1, PyReadonlyArray1};
use patternkit_core::data::{OwnedPatterns, Patterns, Series};
use patternkit_core::error::Result;
use patternkit_core::metric::Metric;
use patternkit_core::runtime::Run;
use pyo3::prelude::*;

use crate::arrays::FloatArray;

/// The steps of all series end to end, and where each series starts.
pub type SeriesArrays = (FloatArray, Py<PyArray1<usize>>);
pub type Array<'py, T> = Bound<'py, PyArray1<T>>;

pub fn view_series<R>(
    py: Python<'_>,
    (steps, offsets): &SeriesArrays,
    action: impl FnOnce(Series) -> PyResult<R>,
) -> PyResult<R> {
    let offsets: PyReadonlyArray1<usize> = offsets.extract(py)?;
    let offsets = offsets.as_slice()?;
    steps.view(py, |steps| action(Series { steps, offsets }))
}

/// The series themselves, or else their transform, which `owner` then holds.
pub fn transformed<'a>(
    metric: &dyn Metric,
    series: Series<'a>,
    owner: &'a mut Option<OwnedPatterns>,
    run: &Run,
) -> Result<Series<'a>> {
    *owner = metric.transform(Patterns::Series(series), run)?;
    Ok(owner.as_ref().map_or(series, |owned| owned.view().series()))
}
