//! Joins and clusters of strings.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use patternkit_core::kernels::fold::is_blank;
use patternkit_core::records::{self, Column, Keep, Matcher, Method};
use patternkit_core::runtime::{Run, memory};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::metric::Metric;
use crate::runtime::{Settings, detached, to_python};
use crate::strings::Strings;

type Rows<'py> = Bound<'py, PyArray1<i64>>;
type Reals<'py> = Bound<'py, PyArray1<f64>>;

/// Which rows are neither missing nor blank.
#[pyfunction]
pub fn filled_rows<'py>(
    py: Python<'py>,
    strings: &Strings,
) -> PyResult<Bound<'py, PyArray1<bool>>> {
    let strings = &strings.strings;
    let filled =
        py.detach(|| memory::collect((0..strings.count()).map(|row| !is_blank(strings, row))));
    Ok(filled.map_err(to_python)?.into_pyarray(py))
}

/// Equal keys get equal numbers, from 0.
#[pyfunction]
pub fn number_integers<'py>(keys: PyReadonlyArray1<'py, i64>) -> PyResult<Rows<'py>> {
    let (py, keys) = (keys.py(), keys.as_slice()?);
    let number = |run: &Run| records::number_keys(keys.iter().copied().map(Some), keys.len(), run);
    Ok(detached(py, Some(1), None, number)?.into_pyarray(py))
}

/// The same for columns of strings, end to end. A missing one gets -1.
#[pyfunction]
pub fn number_strings(py: Python<'_>, columns: Vec<Py<Strings>>) -> PyResult<Rows<'_>> {
    let columns = || columns.iter().map(|column| &column.get().strings);
    let keys = columns().flat_map(|strings| (0..strings.count()).map(|row| strings.stored(row)));
    let count = columns().map(|strings| strings.count()).sum();
    Ok(detached(py, Some(1), None, |run| records::number_keys(keys, count, run))?.into_pyarray(py))
}

fn column<'a>(strings: &'a Strings, blocks: &'a PyReadonlyArray1<i64>) -> PyResult<Column<'a>> {
    let (strings, blocks) = (&strings.strings, blocks.as_slice()?);
    if blocks.len() != strings.count() {
        return Err(PyValueError::new_err("each string needs one block"));
    }
    Ok(Column { strings, blocks })
}

/// The rows, distances and similarities of the `nearest` matches of each left row, or with `None`,
/// of pairs that use no row twice.
#[pyfunction]
pub fn join_blocks<'py>(
    metric: &Bound<'py, Metric>,
    left: &Strings,
    left_blocks: PyReadonlyArray1<i64>,
    right: &Strings,
    right_blocks: PyReadonlyArray1<i64>,
    nearest: Option<usize>,
    settings: Settings,
) -> PyResult<(Rows<'py>, Rows<'py>, Reals<'py>, Reals<'py>)> {
    let (py, Settings(cutoff, n_jobs, progress)) = (metric.py(), settings);
    let matcher = Matcher { metric: &*metric.get().metric, cutoff };
    let columns = [column(left, &left_blocks)?, column(right, &right_blocks)?];
    let keep = nearest.map_or(Keep::OneToOne, Keep::Nearest);
    let (joined, similarities) = detached(py, n_jobs, progress.as_ref(), |run| {
        let joined = records::join(matcher, columns, keep, run)?;
        let mut similarities = memory::with_capacity(joined.distances.len())?;
        run.alone(|checkpoint| {
            joined.distances.iter().enumerate().try_for_each(|(at, &distance)| {
                let len = |side: usize, rows: &[i64]| {
                    columns[side].strings.len_of(rows[at] as usize).unwrap_or(0)
                };
                let lens = [len(0, &joined.left), len(1, &joined.right)];
                similarities.push(matcher.metric.similarity(distance, lens));
                checkpoint.spend(50)
            })
        })?;
        Ok((joined, similarities))
    })?;
    let (left, right) = (joined.left.into_pyarray(py), joined.right.into_pyarray(py));
    Ok((left, right, joined.distances.into_pyarray(py), similarities.into_pyarray(py)))
}

/// The representative of each row, and the distance to it.
#[pyfunction]
pub fn cluster_blocks<'py>(
    metric: &Bound<'py, Metric>,
    strings: &Strings,
    blocks: PyReadonlyArray1<i64>,
    counts: Option<PyReadonlyArray1<f64>>,
    method: &str,
    settings: Settings,
) -> PyResult<(Rows<'py>, Reals<'py>)> {
    let (py, Settings(cutoff, n_jobs, progress)) = (metric.py(), settings);
    let method = match method {
        "representative" => Method::Representative,
        "connected" => Method::Connected,
        "directional" => Method::Directional,
        _ => return Err(PyValueError::new_err(format!("unknown method: {method}"))),
    };
    let (matcher, column) =
        (Matcher { metric: &*metric.get().metric, cutoff }, column(strings, &blocks)?);
    let counts = counts.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
    let clusters = detached(py, n_jobs, progress.as_ref(), |run| {
        records::deduplicate(matcher, column, counts, method, run)
    })?;
    Ok((clusters.representatives.into_pyarray(py), clusters.distances.into_pyarray(py)))
}
