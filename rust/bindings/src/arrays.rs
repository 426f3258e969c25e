//! NumPy matrices as the core sees them. Python has already made them C-ordered and aligned.

use numpy::{
    Element, IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
    PyReadwriteArray2, PyUntypedArrayMethods,
};
use patternkit_core::data::{Matrix, Values};
use patternkit_core::kernels::screen;
use patternkit_core::search::{Matches, Pairs};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::runtime::detached;

/// Two arrays of ids and their distances.
pub type Found<'py> =
    (Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<f64>>);

pub type Ids<'py> = PyReadonlyArray1<'py, i64>;
pub type Array<'py, T> = Bound<'py, PyArray1<T>>;

pub fn matches_found(py: Python<'_>, Matches { indptr, ids, distances }: Matches) -> Found<'_> {
    (indptr.into_pyarray(py), ids.into_pyarray(py), distances.into_pyarray(py))
}

pub fn pairs_found(py: Python<'_>, Pairs { first, second, distances }: Pairs) -> Found<'_> {
    (first.into_pyarray(py), second.into_pyarray(py), distances.into_pyarray(py))
}

pub enum FloatArray {
    F64(Py<PyArray2<f64>>),
    F32(Py<PyArray2<f32>>),
}

// By hand, because the derived version builds an exception for each variant that does not match.
impl FromPyObject<'_, '_> for FloatArray {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match array.cast() {
            Ok(array) => Ok(Self::F64(array.to_owned().unbind())),
            Err(_) => Ok(Self::F32(array.cast()?.to_owned().unbind())),
        }
    }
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

/// The row and column of the first NaN or infinity. It also fills `copy`, an array like `array`.
#[pyfunction]
pub fn first_non_finite(
    py: Python<'_>,
    array: FloatArray,
    copy: Option<&Bound<'_, PyAny>>,
    n_jobs: Option<isize>,
) -> PyResult<Option<(usize, usize)>> {
    array.view(py, |matrix| {
        let position = match matrix.values {
            Values::F32(values) => screen(py, values, copy, n_jobs),
            Values::F64(values) => screen(py, values, copy, n_jobs),
        }?;
        Ok(position.map(|position| (position / matrix.columns, position % matrix.columns)))
    })
}

fn screen<T>(
    py: Python<'_>,
    values: &[T],
    copy: Option<&Bound<'_, PyAny>>,
    n_jobs: Option<isize>,
) -> PyResult<Option<usize>>
where
    T: Element + Copy + Into<f64>,
{
    let mut copy = copy.map(|copy| copy.extract::<PyReadwriteArray2<T>>()).transpose()?;
    let copy = copy.as_mut().map(PyReadwriteArray2::as_slice_mut).transpose()?;
    detached(py, n_jobs, None, |run| screen::first_non_finite(values, copy, run))
}
