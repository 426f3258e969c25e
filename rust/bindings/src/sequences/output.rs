//! Results as columns of int64.

use numpy::{IntoPyArray, PyArray1};
use patternkit_core::error::Result;
use patternkit_core::runtime::{Run, memory};
use pyo3::prelude::*;

pub type Array<'py, T> = Bound<'py, PyArray1<T>>;

pub struct Columns(Vec<Vec<i64>>);

impl Columns {
    /// A column for each of the fields of `count` rows.
    pub fn of<const N: usize>(
        run: &Run,
        count: usize,
        rows: impl Iterator<Item = [i64; N]>,
    ) -> Result<Self> {
        memory::require(count * size_of::<[i64; N]>())?;
        let mut columns =
            (0..N).map(|_| memory::with_capacity(count)).collect::<Result<Vec<_>>>()?;
        run.alone(|checkpoint| {
            for row in rows {
                columns.iter_mut().zip(row).for_each(|(column, field)| column.push(field));
                checkpoint.spend(100)?;
            }
            Ok(Self(columns))
        })
    }

    pub fn into_arrays(self, py: Python<'_>) -> Vec<Array<'_, i64>> {
        self.0.into_iter().map(|column| column.into_pyarray(py)).collect()
    }
}

pub fn strand(is_reverse: bool) -> i64 {
    if is_reverse { -1 } else { 1 }
}

/// The bits of a float64, which Python views as one without a copy.
pub fn float_bits(value: f64) -> i64 {
    value.to_bits() as i64
}
