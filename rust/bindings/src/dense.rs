//! The products of dense patterns, on C-ordered arrays whose shapes Python has matched.

use numpy::{
    Element, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
    PyReadwriteArray2, PyReadwriteArray3, PyUntypedArrayMethods,
};
use patternkit_core::data::Values;
use patternkit_core::kernels::interleave;
use patternkit_learn::dense::{Affine, Float, Moments, Table};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::arrays::FloatArray;
use crate::products::slices;
use crate::runtime::detached;

/// Fills `out` with (`patterns` − `origin`) times the transpose of `weights`, plus `offsets`. It
/// may be of float32 only if the patterns are.
#[pyfunction]
pub fn affine_map(
    py: Python<'_>,
    patterns: FloatArray,
    origin: PyReadonlyArray1<f64>,
    weights: PyReadonlyArray2<f64>,
    offsets: PyReadonlyArray1<f64>,
    out: &Bound<'_, PyAny>,
) -> PyResult<()> {
    let map = Affine {
        origin: origin.as_slice()?,
        weights: weights.as_slice()?,
        offsets: offsets.as_slice()?,
    };
    patterns.view(py, |patterns| match patterns.values {
        Values::F32(values) if out.cast::<PyArray2<f32>>().is_ok() => {
            apply::<_, f32>(&map, values, out)
        }
        Values::F32(values) => apply::<_, f64>(&map, values, out),
        Values::F64(values) => apply::<_, f64>(&map, values, out),
    })
}

fn apply<X, T>(map: &Affine, patterns: &[X], out: &Bound<'_, PyAny>) -> PyResult<()>
where
    X: Copy + Into<T> + Sync,
    T: Float + Element,
{
    let (py, mut out) = (out.py(), out.extract::<PyReadwriteArray2<T>>()?);
    let out = out.as_slice_mut()?;
    detached(py, None, None, |run| map.apply(patterns, out, run))
}

/// See [`Moments::measure`]. `table` is a matrix or a list of columns, and `out` holds the fields
/// and the scatters. With `is_rough`, float32 is multiplied in float32.
#[pyfunction]
pub fn class_moments(
    table: &Bound<'_, PyAny>,
    classes: Vec<PyReadonlyArray1<usize>>,
    weights: Option<PyReadonlyArray1<f64>>,
    origins: PyReadonlyArray2<f64>,
    is_rough: bool,
    n_jobs: Option<isize>,
    mut out: (PyReadwriteArray3<f64>, PyReadwriteArray3<f64>),
) -> PyResult<()> {
    let is_listed = table.is_instance_of::<PyList>();
    let array = if is_listed { table.get_item(0)? } else { table.clone() };
    let moments = Moments {
        rows: array.len()?,
        features: origins.shape()[1],
        classes: &slices(&classes)?,
        weights: weights.as_ref().map(PyReadonlyArray1::as_slice).transpose()?,
        origins: origins.as_slice()?,
        matrices: out.1.shape()[0],
    };
    let out = (out.0.as_slice_mut()?, out.1.as_slice_mut()?);
    match array.getattr("itemsize")?.extract()? {
        4_usize if is_rough => measure::<f32, f32>(&moments, table, out, n_jobs),
        4 => measure::<f32, f64>(&moments, table, out, n_jobs),
        _ => measure::<f64, f64>(&moments, table, out, n_jobs),
    }
}

fn measure<X, T>(
    moments: &Moments,
    table: &Bound<'_, PyAny>,
    out: (&mut [f64], &mut [f64]),
    n_jobs: Option<isize>,
) -> PyResult<()>
where
    X: Element + interleave::Float + Default + Into<T> + 'static,
    T: Float,
{
    let py = table.py();
    let mut measure = |table: Table<X>| {
        detached(py, n_jobs, None, |run| moments.measure::<X, T>(table, out.0, out.1, run))
    };
    if let Ok(matrix) = table.cast::<PyArray2<X>>() {
        if !matrix.is_c_contiguous() {
            return Err(PyValueError::new_err("the array must be in C order"));
        }
        return measure(Table::Rows(matrix.try_readonly()?.as_slice()?));
    }
    let arrays: Vec<Bound<PyArray1<X>>> = table.extract()?;
    // SAFETY: the columns are only read, and the outputs are new, so they overlap none. A tracked
    // borrow would take time quadratic in the number of columns that view one array.
    let columns = arrays.iter().map(|array| unsafe { array.as_slice() });
    measure(Table::Columns(&columns.collect::<Result<Vec<_>, _>>()?))
}
