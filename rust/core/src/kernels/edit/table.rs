//! The whole table of edit counts of a small pair, for tracing a path back through it.
//!
//! Idea: keep every result of Myers' step, with the cell above it. Any cell is then two bit counts
//! away.
//! Cost: 24 bytes and one step for each 64 cells.

use std::num::Wrapping;

use fearless_simd::Simd;

use super::myers::Deltas;
use super::short::{MAX_SHORT_LEN, Short};
use crate::data::Symbol;

pub struct Table {
    width: usize,
    /// For each word of rows and each column, the cell above and the differences down from it.
    words: Vec<(usize, Deltas)>,
}

impl Table {
    pub fn words_for(height: usize, width: usize) -> usize {
        height.div_ceil(MAX_SHORT_LEN) * width
    }

    #[inline(always)]
    pub fn new<S: Simd>(simd: S, rows: &[Symbol], columns: &[Symbol]) -> Self {
        let mut words = Vec::with_capacity(Self::words_for(rows.len(), columns.len()));
        let mut across = vec![Deltas::RISING; columns.len()];
        for (number, symbols) in rows.chunks(MAX_SHORT_LEN).enumerate() {
            let short = Short::new(symbols);
            let (mut top, mut column) = (number * MAX_SHORT_LEN, Deltas::LEFT_BORDER);
            for (&symbol, above) in columns.iter().zip(&mut across) {
                top = above.descend(top, 1);
                let matches = short.matches::<S, { MAX_SHORT_LEN / 16 }>(simd, symbol);
                *above = column.step(Wrapping(matches), *above).at(MAX_SHORT_LEN - 1);
                words.push((top, column));
            }
        }
        Self { width: columns.len(), words }
    }

    /// The edits between the first `row` symbols of one string and the first `column` of the other.
    #[inline(always)]
    pub fn cell(&self, row: usize, column: usize) -> usize {
        if row == 0 || column == 0 {
            return row + column;
        }
        let (top, deltas) = self.words[(row - 1) / MAX_SHORT_LEN * self.width + column - 1];
        deltas.descend(top, (row - 1) % MAX_SHORT_LEN + 1)
    }
}
