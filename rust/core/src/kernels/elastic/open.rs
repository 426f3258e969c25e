//! A table of one query against a long series, which is filled a piece of the series at a time.

use super::kernel::Elastic;
use super::wavefront::Wavefront;
use crate::error::Result;
use crate::runtime::{Checkpoint, memory};

/// The last column so far, which is all that later columns need.
#[derive(Clone)]
pub struct OpenTable<'a> {
    elastic: &'a Elastic,
    query: &'a [f64],
    column: Vec<f64>,
    /// The cell above `column`, and those above all later columns. Zero lets a path start there.
    corner: f64,
    top: f64,
}

impl<'a> OpenTable<'a> {
    /// For DTW without a band. Paths start at any step of the series, or else at its first.
    pub fn new(elastic: &'a Elastic, query: &'a [f64], starts_anywhere: bool) -> Result<Self> {
        let column = memory::filled(f64::INFINITY, query.len() / elastic.channels)?;
        let top = if starts_anywhere { 0.0 } else { f64::INFINITY };
        Ok(Self { elastic, query, column, corner: 0.0, top })
    }

    /// Adds some steps, and gives for each the least sum of a path that ends the query there.
    /// No path crosses a step that holds an infinity.
    pub fn extend(&mut self, steps: &[f64], checkpoint: &mut Checkpoint) -> Result<Vec<f64>> {
        let table = Wavefront::new(self.elastic, [self.query, steps], f64::INFINITY)?;
        let mut row = memory::filled(self.top, table.width + 1)?;
        row[0] = std::mem::replace(&mut self.corner, self.top);
        table.fill((0, 0), &mut row, &mut self.column, None, checkpoint)?;
        row.remove(0);
        Ok(row)
    }
}
