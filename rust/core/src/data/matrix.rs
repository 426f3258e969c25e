//! A borrowed row-major matrix. Kernels widen float32 a block at a time, never as a whole.

use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Values<'a> {
    F32(&'a [f32]),
    F64(&'a [f64]),
}

#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub values: Values<'a>,
    pub rows: usize,
    pub columns: usize,
}

impl Matrix<'_> {
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        let position = row * self.columns + column;
        match self.values {
            Values::F32(values) => values[position].into(),
            Values::F64(values) => values[position],
        }
    }

    /// The row and column of the first NaN or infinity.
    pub fn first_non_finite(&self) -> Option<(usize, usize)> {
        let position = match self.values {
            Values::F32(values) => first_failing(values, f32::is_finite),
            Values::F64(values) => first_failing(values, f64::is_finite),
        }?;
        Some((position / self.columns, position % self.columns))
    }

    /// Replaces the content of `into` with the values of some consecutive rows.
    pub fn read(&self, rows: Range<usize>, into: &mut Vec<f64>) {
        let span = rows.start * self.columns..rows.end * self.columns;
        into.clear();
        match self.values {
            Values::F32(values) => into.extend(values[span].iter().map(|&value| f64::from(value))),
            Values::F64(values) => into.extend_from_slice(&values[span]),
        }
    }
}

/// Tests whole runs without branching, which lets the compiler vectorise the usual, clean case.
fn first_failing<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> Option<usize> {
    const RUN: usize = 1024;
    let run = values
        .chunks(RUN)
        .position(|run| !run.iter().fold(true, |all, &value| all & test(value)))?;
    values[run * RUN..].iter().position(|&value| !test(value)).map(|offset| run * RUN + offset)
}
