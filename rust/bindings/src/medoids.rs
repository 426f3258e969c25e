//! The swap step of k-medoids, on C-ordered matrices with one column for each pattern.

use numpy::{PyReadonlyArray2, PyReadwriteArray1, PyReadwriteArray2, PyUntypedArrayMethods};
use patternkit_learn::{medoids::swap, square::unfold};
use pyo3::prelude::*;

use crate::runtime::detached;

#[pyfunction]
pub fn swap_medoids(
    py: Python<'_>,
    mut medoids: PyReadwriteArray1<usize>,
    mut to_medoids: PyReadwriteArray2<f64>,
    start: usize,
    candidates: PyReadonlyArray2<f64>,
    goes_round: bool,
) -> PyResult<bool> {
    let (medoids, to_medoids) = (medoids.as_slice_mut()?, to_medoids.as_slice_mut()?);
    let candidates = candidates.as_slice()?;
    detached(py, Some(1), None, |run| {
        run.alone(|checkpoint| {
            swap(medoids, to_medoids, (start, candidates), goes_round, checkpoint)
        })
    })
}

/// Makes a symmetric matrix of one whose memory starts with its condensed form.
#[pyfunction]
pub fn unfold_triangle(
    py: Python<'_>,
    mut matrix: PyReadwriteArray2<f64>,
    n_jobs: Option<isize>,
) -> PyResult<()> {
    let (side, matrix) = (matrix.shape()[0], matrix.as_slice_mut()?);
    detached(py, n_jobs, None, |run| unfold(matrix, side, run))
}
