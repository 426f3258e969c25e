//! The columns of a dataframe as one matrix.

use numpy::{Element, PyArray1, PyArrayMethods, PyReadwriteArray2, PyUntypedArrayMethods};
use patternkit_core::kernels::interleave::interleave;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::runtime::detached;

/// Fills `out`, a new C-ordered matrix of floats, from contiguous columns of its dtype.
#[pyfunction]
pub fn interleave_columns(
    columns: Vec<Bound<'_, PyAny>>,
    out: &Bound<'_, PyAny>,
    n_jobs: Option<isize>,
) -> PyResult<()> {
    match out.extract::<PyReadwriteArray2<f64>>() {
        Ok(out) => fill(&columns, out, n_jobs),
        Err(_) => fill::<f32>(&columns, out.extract()?, n_jobs),
    }
}

fn fill<T: Element + Copy>(
    columns: &[Bound<'_, PyAny>],
    mut out: PyReadwriteArray2<T>,
    n_jobs: Option<isize>,
) -> PyResult<()> {
    let mut slices = Vec::with_capacity(columns.len());
    for column in columns {
        // SAFETY: the columns are only read, and `out` is new, so it overlaps none. A tracked
        // borrow would take time quadratic in the number of columns that view one array.
        slices.push(unsafe { column.cast::<PyArray1<T>>()?.as_slice() }?);
    }
    if slices.iter().any(|column| out.shape() != [column.len(), slices.len()]) {
        return Err(PyValueError::new_err("the columns do not fit the matrix"));
    }
    let (py, cells) = (out.py(), out.as_slice_mut()?);
    detached(py, n_jobs, None, |run| interleave(&slices, cells, run))
}
