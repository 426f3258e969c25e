//! Alignments, pair by pair.

use numpy::IntoPyArray;
use patternkit_core::metric::alignment::AlignmentMetric;
use patternkit_core::runtime::memory;
use patternkit_core::sequences::align_pairs;
use pyo3::prelude::*;

use super::output::{Array, Columns};
use crate::metric::Metric;
use crate::runtime::{Settings, detached};
use crate::strings::Strings;

/// Scores and the starts and ends in `a` and in `b`; a line for each CIGAR; and the unit of scores.
#[pyfunction]
pub fn align_sequences<'py>(
    py: Python<'py>,
    metric: &Metric,
    a: &Strings,
    b: &Strings,
    count: usize,
    settings: Settings,
) -> PyResult<(Vec<Array<'py, i64>>, Array<'py, u8>, f64)> {
    let (AlignmentMetric { scoring, scale, .. }, Settings(_, n_jobs, progress)) =
        (metric.downcast()?, settings);
    let (columns, cigars) = detached(py, n_jobs, progress.as_ref(), |run| {
        let parts = align_pairs(scoring, [&a.strings, &b.strings], count, run)?;
        let mut cigars = memory::with_capacity(parts.iter().map(|part| part.cigars.len()).sum())?;
        let rows = parts.into_iter().flat_map(|part| {
            cigars.extend(part.cigars);
            part.numbers
        });
        Ok((Columns::of(run, count, rows.map(|row| row.map(i64::from)))?, cigars))
    })?;
    Ok((columns.into_arrays(py), cigars.into_pyarray(py), *scale))
}
