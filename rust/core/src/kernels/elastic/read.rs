//! Copies a series out of its collection, which the kernels need as `f64` in one piece.

use crate::data::Series;
use crate::error::Result;
use crate::runtime::memory;

/// Like `Series::read`, for a series whose copy may not fit in memory.
pub fn read_series(series: &Series, row: usize, into: &mut Vec<f64>) -> Result<()> {
    into.clear();
    memory::reserve(into, series.len_of(row) * series.steps.columns)?;
    series.read(row, into);
    Ok(())
}
