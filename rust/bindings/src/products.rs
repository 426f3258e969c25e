//! The estimators' matrix products, on C-ordered arrays whose shapes Python has matched.

use numpy::{
    PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray1, PyReadwriteArray2, PyReadwriteArray3,
    PyUntypedArray,
};
use patternkit_learn::scatter::Scatter;
use patternkit_learn::vectors::Vectors;
use patternkit_learn::{products, shares};
use pyo3::prelude::*;

use crate::arrays::FloatArray;
use crate::runtime::detached;
use crate::sparse::SparseArray;

pub enum VectorArray {
    Dense(FloatArray),
    Sparse(SparseArray),
}

impl FromPyObject<'_, '_> for VectorArray {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if array.is_instance_of::<PyUntypedArray>() {
            return array.extract().map(Self::Dense);
        }
        array.extract().map(Self::Sparse)
    }
}

impl VectorArray {
    pub fn view<R>(
        &self,
        py: Python<'_>,
        action: impl FnOnce(Vectors) -> PyResult<R>,
    ) -> PyResult<R> {
        match self {
            Self::Dense(array) => array.view(py, |matrix| action(Vectors::Dense(matrix))),
            Self::Sparse(array) => array.view(py, |matrix| action(Vectors::Sparse(matrix))),
        }
    }
}

pub fn slices<'a>(arrays: &'a [PyReadonlyArray1<usize>]) -> PyResult<Vec<&'a [usize]>> {
    arrays.iter().map(|array| Ok(array.as_slice()?)).collect()
}

#[pyfunction]
pub fn sparse_product(
    py: Python<'_>,
    matrix: SparseArray,
    weights: PyReadonlyArray2<f64>,
    mut out: PyReadwriteArray2<f64>,
    n_jobs: Option<isize>,
) -> PyResult<()> {
    let width = out.as_array().ncols().max(1);
    let (weights, out) = (weights.as_slice()?, out.as_slice_mut()?);
    matrix.view(py, |matrix| {
        detached(py, n_jobs, None, |run| products::multiply(&matrix, weights, width, out, run))
    })
}

#[pyfunction]
pub fn sparse_class_means(
    py: Python<'_>,
    matrix: SparseArray,
    classes: Vec<PyReadonlyArray1<usize>>,
    weights: PyReadonlyArray1<f64>,
    mut means: PyReadwriteArray2<f64>,
) -> PyResult<()> {
    let (classes, weights, means) = (slices(&classes)?, weights.as_slice()?, means.as_slice_mut()?);
    matrix.view(py, |matrix| {
        detached(py, None, None, |run| {
            products::class_means(&matrix, &classes, weights, means, run)
        })
    })
}

#[pyfunction]
pub fn sparse_class_moments(
    py: Python<'_>,
    matrix: SparseArray,
    classes: Vec<PyReadonlyArray1<usize>>,
    weights: PyReadonlyArray1<f64>,
    origins: PyReadonlyArray2<f64>,
    mut moments: PyReadwriteArray3<f64>,
) -> PyResult<()> {
    let (classes, weights, origins) = (slices(&classes)?, weights.as_slice()?, origins.as_slice()?);
    let moments = moments.as_slice_mut()?.as_chunks_mut().0;
    matrix.view(py, |matrix| {
        detached(py, None, None, |run| {
            products::class_moments(&matrix, &classes, weights, origins, moments, run)
        })
    })
}

#[pyfunction]
pub fn sparse_sweep(
    py: Python<'_>,
    matrix: SparseArray,
    slopes: PyReadonlyArray1<f64>,
    bias: f64,
    factors: PyReadonlyArray1<f64>,
    mut values: PyReadwriteArray1<f64>,
    mut sums: PyReadwriteArray1<f64>,
) -> PyResult<()> {
    let (weights, factors) = ((slopes.as_slice()?, bias), factors.as_slice()?);
    let (values, sums) = (values.as_slice_mut()?, sums.as_slice_mut()?);
    matrix.view(py, |matrix| {
        detached(py, None, None, |run| {
            products::sweep(&matrix, weights, factors, values, sums, run)
        })
    })
}

/// Returns false if the tallies overflow.
#[pyfunction]
pub fn log_shares(
    py: Python<'_>,
    means: PyReadonlyArray2<f64>,
    counts: PyReadonlyArray1<f64>,
    alpha: f64,
    mut out: PyReadwriteArray2<f64>,
) -> PyResult<bool> {
    let (means, counts, out) = (means.as_slice()?, counts.as_slice()?, out.as_slice_mut()?);
    detached(py, None, None, |run| shares::log_shares(means, counts, alpha, out, run))
}

/// `directions` and `out` have a row for each feature, and eight columns.
#[pyfunction]
pub fn scatter_product(
    py: Python<'_>,
    patterns: VectorArray,
    mean: PyReadonlyArray1<f64>,
    weights: PyReadonlyArray1<f64>,
    directions: PyReadonlyArray2<f64>,
    mut out: PyReadwriteArray2<f64>,
) -> PyResult<()> {
    let (mean, weights) = (mean.as_slice()?, weights.as_slice()?);
    let (directions, out) =
        (directions.as_slice()?.as_chunks().0, out.as_slice_mut()?.as_chunks_mut().0);
    patterns.view(py, |vectors| {
        detached(py, None, None, |run| {
            Scatter { vectors, mean, weights }.multiply(directions, out, run)
        })
    })
}
