//! A SciPy CSR array as the core sees it. Python has already checked it.

use numpy::{Element, PyArray1, PyArrayMethods, PyReadwriteArray1};
use patternkit_core::data::{Sparse, Values};
use patternkit_core::kernels::sparse::sort_rows;
use patternkit_core::kernels::sparse_check::is_sound;
use pyo3::prelude::*;

use crate::runtime::detached;

pub struct SparseArray {
    starts: Py<PyArray1<usize>>,
    indices: Py<PyArray1<u32>>,
    /// float32 or float64.
    values: Py<PyAny>,
    shape: (usize, usize),
}

impl FromPyObject<'_, '_> for SparseArray {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let indices = array.getattr("indices")?;
        let cast = if indices.cast::<PyArray1<i32>>().is_ok() { "view" } else { "astype" };
        let (rows, columns): (usize, u32) = array.getattr("shape")?.extract()?;
        Ok(Self {
            starts: array.getattr("indptr")?.call_method1("astype", ("uintp",))?.extract()?,
            indices: indices.call_method1(cast, ("uint32",))?.extract()?,
            values: array.getattr("data")?.unbind(),
            shape: (rows, columns as usize),
        })
    }
}

impl SparseArray {
    pub fn view<R>(
        &self,
        py: Python<'_>,
        action: impl FnOnce(Sparse) -> PyResult<R>,
    ) -> PyResult<R> {
        let starts = self.starts.bind(py).try_readonly()?;
        let indices = self.indices.bind(py).try_readonly()?;
        let (starts, indices, (rows, columns)) =
            (starts.as_slice()?, indices.as_slice()?, self.shape);
        let with = |values: Values| action(Sparse { starts, indices, values, rows, columns });
        let values = self.values.bind(py);
        match values.cast::<PyArray1<f32>>() {
            Ok(values) => with(Values::F32(values.try_readonly()?.as_slice()?)),
            Err(_) => {
                with(Values::F64(values.cast::<PyArray1<f64>>()?.try_readonly()?.as_slice()?))
            }
        }
    }
}

/// Whether a CSR array that nobody has checked can be used as it is.
#[pyfunction]
pub fn is_sound_csr(py: Python<'_>, matrix: SparseArray, needs_order: bool) -> PyResult<bool> {
    matrix.view(py, |matrix| detached(py, None, None, |run| is_sound(&matrix, needs_order, run)))
}

/// Fills `indices` and `values`, new arrays like those of a sound CSR array, with its rows sorted.
#[pyfunction]
pub fn sort_csr(
    matrix: SparseArray,
    mut indices: PyReadwriteArray1<u32>,
    values: &Bound<'_, PyAny>,
) -> PyResult<()> {
    let indices = indices.as_slice_mut()?;
    matrix.view(values.py(), |matrix| match matrix.values {
        Values::F32(own) => sort_into(&matrix, own, indices, values.extract()?),
        Values::F64(own) => sort_into(&matrix, own, indices, values.extract()?),
    })
}

fn sort_into<T: Element + Copy>(
    matrix: &Sparse,
    own: &[T],
    indices: &mut [u32],
    mut values: PyReadwriteArray1<T>,
) -> PyResult<()> {
    let (py, values) = (values.py(), values.as_slice_mut()?);
    detached(py, None, None, |run| sort_rows(matrix, own, (indices, values), run))
}
