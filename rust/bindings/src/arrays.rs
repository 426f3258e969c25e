//! NumPy matrices as the core sees them. Python has already made them C-ordered and aligned.

use numpy::{Element, PyArray2, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods};
use patternkit_core::data::{Matrix, Values};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[derive(FromPyObject)]
pub enum FloatArray {
    F64(Py<PyArray2<f64>>),
    F32(Py<PyArray2<f32>>),
}

impl FloatArray {
    pub fn view<R>(
        &self,
        py: Python<'_>,
        action: impl FnOnce(Matrix) -> PyResult<R>,
    ) -> PyResult<R> {
        match self {
            Self::F64(array) => action(as_matrix(&array.bind(py).try_readonly()?, Values::F64)?),
            Self::F32(array) => action(as_matrix(&array.bind(py).try_readonly()?, Values::F32)?),
        }
    }
}

fn as_matrix<'a, T: Element>(
    array: &'a PyReadonlyArray2<T>,
    wrap: fn(&'a [T]) -> Values<'a>,
) -> PyResult<Matrix<'a>> {
    // `as_slice` alone would accept Fortran order.
    if !array.is_c_contiguous() {
        return Err(PyValueError::new_err("the array must be in C order"));
    }
    Ok(Matrix {
        values: wrap(array.as_slice()?),
        rows: array.shape()[0],
        columns: array.shape()[1],
    })
}

/// The row and column of the first NaN or infinity.
#[pyfunction]
pub fn first_non_finite(py: Python<'_>, array: FloatArray) -> PyResult<Option<(usize, usize)>> {
    array.view(py, |matrix| Ok(matrix.first_non_finite()))
}
