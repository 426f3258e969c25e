//! A block of the alignment table of one pair, filled a `strip` of rows at a time.
//!
//! Cost: one step for each cell of the band, and memory for the edges of the block.

use std::ops::Range;

use fearless_simd::dispatch;

use super::kernel::Elastic;
use super::strip::Strip;
use super::stripes::{Striped, most_steps, slot, strip_rows};
use crate::error::Result;
use crate::kernels::blocks;
use crate::runtime::{Checkpoint, simd};

/// One table of one pair.
pub struct Wavefront<'a> {
    pub elastic: &'a Elastic,
    pub rows: &'a [f64],
    pub columns: &'a [f64],
    striped: Striped,
    /// A cell above this may be given any larger value.
    limit: f64,
    pub height: usize,
    pub width: usize,
    pub reach: (usize, usize),
}

/// The cells of a block, as the steps of each strip left them.
#[derive(Default)]
pub struct Record {
    lanes: usize,
    /// The columns of each strip, and where its cells start.
    strips: Vec<(Range<usize>, usize)>,
    /// It never shrinks, so that it is zeroed only once.
    cells: Vec<f64>,
    used: usize,
}

impl Record {
    pub fn clear(&mut self) {
        self.strips.clear();
        self.used = 0;
    }

    /// Makes room for all the steps of the next strip.
    fn add_strip(&mut self, lanes: usize, columns: Range<usize>) -> &mut [f64] {
        let first = self.used;
        (self.lanes, self.used) = (lanes, first + most_steps(lanes, columns.len()) * lanes);
        self.strips.push((columns, first));
        self.cells.resize(self.cells.len().max(self.used), 0.0);
        &mut self.cells[first..self.used]
    }

    /// `row` counts from the top of the block, and `column` from the edge of the whole table.
    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        let (columns, first) = &self.strips[row >> self.lanes.trailing_zeros()];
        if !columns.contains(&column) {
            return f64::INFINITY;
        }
        let row = row & (self.lanes - 1);
        self.cells[first + (column - columns.start + row) * self.lanes + slot(row, self.lanes)]
    }
}

impl<'a> Wavefront<'a> {
    pub fn new(elastic: &'a Elastic, [rows, columns]: [&'a [f64]; 2], limit: f64) -> Result<Self> {
        let channels = elastic.table_channels();
        let (height, width) = (rows.len() / channels, columns.len() / channels);
        let (striped, reach) =
            (Striped::new(columns, channels)?, elastic.band.reach(height, width));
        Ok(Self { elastic, rows, columns, striped, limit, height, width, reach })
    }

    pub fn diagonals(&self) -> usize {
        self.reach.0 + 1 + self.reach.1
    }

    /// Turns the cells above a block (`top`, from its corner on) and to its left into its last row
    /// and last column.
    pub fn fill(
        &self,
        (first_row, first_column): (usize, usize),
        top: &mut [f64],
        left: &mut [f64],
        mut record: Option<&mut Record>,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let level = simd::level();
        let lanes = dispatch!(level, simd => strip_rows(simd));
        let end = first_column + top.len() - 1;
        let last_way_in = left.iter().rposition(|&cell| cell <= self.limit);
        let last_left = left[left.len() - 1];
        for rows in blocks(0..left.len(), lanes) {
            let start =
                (first_row + rows.start).saturating_sub(self.reach.0).clamp(first_column, end);
            let stop = (first_row + rows.end + self.reach.1).clamp(start, end);
            let cells = &mut top[start - first_column..=stop - first_column];
            if self.limit < f64::INFINITY
                && last_way_in < Some(rows.start)
                && cells.iter().all(|&cell| cell > self.limit)
            {
                top.fill(f64::INFINITY);
                top[0] = last_left;
                left[rows.start..].fill(f64::INFINITY);
                break;
            }
            let record = record.as_deref_mut().map(|record| record.add_strip(lanes, start..stop));
            let corner = std::mem::replace(&mut cells[0], left[rows.end - 1]);
            let (first_row, left) = (first_row + rows.start, &mut left[rows]);
            let strip = Strip {
                rows: self.rows,
                columns: &self.striped,
                reach: self.reach,
                first_row,
                first_column: start,
                top: &mut cells[1..],
                left,
                corner,
                record,
            };
            // Otherwise the band passes this block by.
            if start < stop {
                self.elastic.kernel.fill_strip(level, strip);
            }
            if start == stop || stop < end {
                left.fill(f64::INFINITY);
            }
            checkpoint.spend((stop - start + 2 * lanes) * 8 * self.elastic.table_channels())?;
        }
        Ok(())
    }
}
