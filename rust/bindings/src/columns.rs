//! The columns of a dataframe: numbers as one matrix, and strings measured where they lie.

use numpy::{
    Element, IntoPyArray, PyArray1, PyArrayMethods, PyReadwriteArray2, PyUntypedArray,
    PyUntypedArrayMethods,
};
use patternkit_core::kernels::fold::Folding;
use patternkit_core::kernels::interleave::{Float, interleave};
use patternkit_core::runtime::memory;
use patternkit_core::search::{Cell, Table, fill_paired_tables};
use patternkit_core::strings::PairedColumns;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Array, FloatArray};
use crate::arrow::{ArrowColumn, Cells};
use crate::metric::{Metric, fits_int32};
use crate::params::refusal;
use crate::runtime::{Settings, detached, to_python};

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

fn fill<T: Element + Float>(
    columns: &[Bound<'_, PyAny>],
    mut out: PyReadwriteArray2<T>,
    n_jobs: Option<isize>,
) -> PyResult<()> {
    let slices = as_slices(columns)?;
    if slices.iter().any(|column| out.shape() != [column.len(), slices.len()]) {
        return Err(PyValueError::new_err("the columns do not fit the matrix"));
    }
    let (py, cells) = (out.py(), out.as_slice_mut()?);
    detached(py, n_jobs, None, |run| interleave(&slices, cells, run))
}

/// For a caller that writes only to new arrays.
fn as_slices<'a, T: Element>(columns: &'a [Bound<'_, PyAny>]) -> PyResult<Vec<&'a [T]>> {
    // SAFETY: the columns are only read, and a new array overlaps none. A tracked borrow would
    // take time quadratic in the number of columns that view one array.
    columns.iter().map(|column| Ok(unsafe { column.cast::<PyArray1<T>>()?.as_slice() }?)).collect()
}

/// Views a C-ordered matrix, or a list of contiguous columns of one length and dtype.
fn view_table<R>(
    given: &Bound<'_, PyAny>,
    action: impl FnOnce(&Table) -> PyResult<R>,
) -> PyResult<R> {
    if given.is_instance_of::<PyUntypedArray>() {
        return given.extract::<FloatArray>()?.view(given.py(), |rows| action(&Table::Rows(rows)));
    }
    let columns: Vec<Bound<'_, PyAny>> = given.extract()?;
    action(&match as_slices(&columns) {
        Ok(wide) => Table::Columns(wide),
        Err(_) => Table::NarrowColumns(as_slices(&columns)?),
    })
}

/// `paired` of two tables of numbers, or `None` if they must be read whole. That route also words
/// the errors.
#[pyfunction]
pub fn paired_tables<'py>(
    metric: &Metric,
    a: &Bound<'py, PyAny>,
    b: &Bound<'py, PyAny>,
    settings: Settings,
) -> PyResult<Option<Array<'py, f64>>> {
    let (py, Settings(cutoff, n_jobs, progress)) = (a.py(), settings);
    view_table(a, |a| {
        view_table(b, |b| {
            if a.shape() != b.shape() {
                return Ok(None);
            }
            let mut out = memory::huge_zeroed(a.shape()[0]).map_err(to_python)?;
            let is_filled = detached(py, n_jobs, progress.as_ref(), |run| {
                fill_paired_tables(&*metric.metric, [a, b], cutoff, &mut out, run)
            })?;
            Ok(is_filled.then(|| out.into_pyarray(py)))
        })
    })
}

/// `paired` of two Arrow columns of strings, or `None` if they must be read whole. That route also
/// words the errors.
#[pyfunction]
pub fn paired_columns<'py>(
    metric: &Metric,
    a: &Bound<'py, PyAny>,
    b: &Bound<'py, PyAny>,
    settings: Settings,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let (py, a, b) = (a.py(), ArrowColumn::import(a, "A")?, ArrowColumn::import(b, "B")?);
    let pairs = PairedColumns {
        columns: [a.view(), b.view()],
        metric: &*metric.metric,
        folding: Folding::new(&metric.params).map_err(refusal)?,
        cutoff: settings.0,
    };
    let is_plain = pairs.columns[0].count() == pairs.columns[1].count()
        && a.is_text == b.is_text
        && (a.is_text || pairs.folding == Folding::default())
        && pairs.metric.learner().is_none();
    if !is_plain {
        return Ok(None);
    }
    let is_whole = |longest| fits_int32(pairs.metric, longest, pairs.cutoff);
    let found = if is_whole([0; 2]) && !a.has_nulls() && !b.has_nulls() {
        measured::<i32>(py, &pairs, None, &settings)?.filter(|&(_, longest)| is_whole(longest))
    } else {
        measured(py, &pairs, Some(f64::NAN), &settings)?
    };
    a.require_sound().and(b.require_sound())?;
    Ok(found.map(|(distances, _)| distances))
}

/// The distances, and the greatest length in each column.
fn measured<'py, T: Cell + Element + Default>(
    py: Python<'py>,
    pairs: &PairedColumns<Cells>,
    gap: Option<T>,
    Settings(_, n_jobs, progress): &Settings,
) -> PyResult<Option<(Bound<'py, PyAny>, [usize; 2])>> {
    let mut out = memory::huge_zeroed(pairs.columns[0].count()).map_err(to_python)?;
    let longest = detached(py, *n_jobs, progress.as_ref(), |run| pairs.fill(&mut out, gap, run))?;
    Ok(longest.map(|longest| (out.into_pyarray(py).into_any(), longest)))
}
