//! A collection of patterns that Python has read, in whichever form it is stored.

use numpy::{PyArray2, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use patternkit_core::data::{Bits, Patterns};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arrays::FloatArray;
use crate::series_arrays::{SeriesArrays, view_series};
use crate::sparse::SparseArray;
use crate::strings::Strings;

pub enum Collection {
    Vectors(FloatArray),
    Sparse(SparseArray),
    /// Packed rows, and the number of features.
    Bits(Py<PyArray2<u8>>, usize),
    Strings(Py<Strings>),
    Series(SeriesArrays),
}

// By hand, because the derived version builds an exception for each variant that does not match.
impl FromPyObject<'_, '_> for Collection {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(if given.is_instance_of::<PyUntypedArray>() {
            Self::Vectors(given.extract()?)
        } else if let Ok(strings) = given.cast::<Strings>() {
            Self::Strings(strings.to_owned().unbind())
        } else if !given.is_instance_of::<PyTuple>() {
            Self::Sparse(given.extract()?)
        } else if let Ok(bytes) = given.get_item(0)?.cast_into::<PyArray2<u8>>() {
            Self::Bits(bytes.unbind(), given.get_item(1)?.extract()?)
        } else {
            Self::Series(given.extract()?)
        })
    }
}

impl Collection {
    pub fn view<R>(
        &self,
        py: Python<'_>,
        action: impl FnOnce(Patterns) -> PyResult<R>,
    ) -> PyResult<R> {
        match self {
            Self::Vectors(array) => array.view(py, |matrix| action(Patterns::Vectors(matrix))),
            Self::Sparse(array) => array.view(py, |sparse| action(Patterns::Sparse(sparse))),
            Self::Strings(strings) => action(Patterns::Strings(&strings.get().strings)),
            Self::Series(arrays) => view_series(py, arrays, |all| action(Patterns::Series(all))),
            &Self::Bits(ref array, columns) => {
                let array = array.bind(py).try_readonly()?;
                if !array.is_c_contiguous() || array.shape()[1] != columns.div_ceil(8) {
                    return Err(PyValueError::new_err("the bits must be whole rows in C order"));
                }
                let (bytes, rows) = (array.as_slice()?, array.shape()[0]);
                action(Patterns::Bits(Bits { bytes, rows, columns }))
            }
        }
    }
}

/// The length of the longest string, series or vector.
#[pyfunction]
pub fn longest_pattern(py: Python<'_>, patterns: Collection) -> PyResult<usize> {
    patterns.view(py, |patterns| Ok(patterns.longest()))
}
