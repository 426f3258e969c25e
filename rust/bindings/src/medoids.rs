//! The swap step of k-medoids, on C-ordered matrices with one column for each pattern.

use numpy::{PyReadonlyArray2, PyReadwriteArray1, PyReadwriteArray2};
use patternkit_learn::medoids::swap;
use pyo3::prelude::*;

use crate::runtime::detached;

#[pyfunction]
pub fn swap_medoids(
    py: Python<'_>,
    mut medoids: PyReadwriteArray1<usize>,
    mut to_medoids: PyReadwriteArray2<f64>,
    start: usize,
    candidates: PyReadonlyArray2<f64>,
) -> PyResult<Option<usize>> {
    let (medoids, to_medoids) = (medoids.as_slice_mut()?, to_medoids.as_slice_mut()?);
    let candidates = candidates.as_slice()?;
    detached(py, Some(1), None, |run| {
        run.alone(|checkpoint| swap(medoids, to_medoids, start, candidates, checkpoint))
    })
}
