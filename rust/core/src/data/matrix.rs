//! A borrowed row-major matrix. Kernels widen float32 a block at a time, never as a whole.

use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Values<'a> {
    F32(&'a [f32]),
    F64(&'a [f64]),
}

impl Values<'_> {
    #[inline]
    pub fn get(&self, position: usize) -> f64 {
        match self {
            Self::F32(values) => values[position].into(),
            Self::F64(values) => values[position],
        }
    }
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
        self.values.get(row * self.columns + column)
    }

    /// All the values as float64: in place, or else in `spare`.
    pub fn widened<'a>(&'a self, spare: &'a mut Vec<f64>) -> &'a [f64] {
        if let Values::F64(values) = self.values {
            return values;
        }
        self.read(0..self.rows, spare);
        spare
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
