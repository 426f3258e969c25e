//! Distances to class means, on C-ordered arrays whose shapes Python has matched.

use numpy::{PyReadonlyArray2, PyReadwriteArray2};
use patternkit_learn::mahalanobis::squared_distances;
use pyo3::prelude::*;

use crate::arrays::FloatArray;
use crate::runtime::detached;

#[pyfunction]
pub fn squares_to_means(
    py: Python<'_>,
    patterns: FloatArray,
    means: PyReadonlyArray2<f64>,
    factors: FloatArray,
    mut out: PyReadwriteArray2<f64>,
) -> PyResult<()> {
    let (means, out) = (means.as_slice()?, out.as_slice_mut()?);
    patterns.view(py, |patterns| {
        factors.view(py, |factors| {
            detached(py, None, None, |run| squared_distances(&patterns, means, &factors, out, run))
        })
    })
}
