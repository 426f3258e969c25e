//! Keeps enough of the rows of one pair to trace its alignment.
//!
//! Idea: a large table keeps only the top row of each stretch. When the path reaches a stretch it is
//! filled again, in the narrow band that can lead to where the path has come.
//! Source: Grice, Hughey and Speck (1997).
//! Cost: little beside the score, and memory for about 3·√rows rows.

use fearless_simd::prelude::*;

use super::band::{Band, Goal};
use super::rows::Rows;
use super::trace::Table;
use super::width::Width;
use crate::error::Result;
use crate::runtime::{Checkpoint, memory};

/// A stretch of rows may take this much, which the second-level cache holds.
const STRETCH_BYTES: usize = 1 << 19;

pub struct History<S: Simd, W: Width> {
    stretch_len: usize,
    /// If there are several stretches: the band at the top of each, and where its state is kept.
    tops: Vec<(Band, usize)>,
    states: Vec<[W::Vector<S>; 2]>,
    /// The rows of one stretch, from row `top` on, each in `stride` vectors.
    cells: Vec<W::Vector<S>>,
    top: usize,
    stride: usize,
    pub is_whole: bool,
}

impl<S: Simd, W: Width> History<S, W> {
    #[inline(always)]
    pub fn new(rows: &Rows<S, W>) -> Result<Self> {
        let (len, stride) = (rows.band.rows, Self::stride_for(rows.band));
        let cached = STRETCH_BYTES / (stride * size_of::<W::Vector<S>>());
        let stretch_len = cached.max((2 * len).isqrt());
        let is_whole = stretch_len >= len;
        let cells = memory::with_capacity(if is_whole { (len + 1) * stride } else { 0 })?;
        let states =
            memory::with_capacity(if is_whole { 0 } else { len.div_ceil(stretch_len) * stride })?;
        let top = if is_whole { 0 } else { len };
        Ok(Self { stretch_len, tops: Vec::new(), states, cells, top, stride, is_whole })
    }

    fn stride_for(band: Band) -> usize {
        band.width().div_ceil(Rows::<S, W>::LANES) + 1
    }

    /// Keeps what is needed of `row`, which is the last that has been filled.
    #[inline(always)]
    pub fn record(&mut self, row: usize, rows: &Rows<S, W>) {
        if self.is_whole {
            self.keep(row, rows);
        } else if row == self.tops.len() * self.stretch_len && row < rows.band.rows {
            self.tops.push((rows.band, self.states.len()));
            self.states.extend_from_slice(&rows.state[rows.span(row)]);
        }
    }

    #[inline(always)]
    fn keep(&mut self, row: usize, rows: &Rows<S, W>) {
        let (state, start) = (&rows.state[rows.span(row)], self.cells.len());
        self.cells.extend(state.iter().map(|state| state[0]));
        self.cells.resize(start + self.stride, rows.ramp);
    }
}

/// A history, and what it needs to fill a stretch again.
pub struct Replay<'a, 'c, S: Simd, W: Width> {
    pub history: History<S, W>,
    pub rows: Rows<'a, S, W>,
    pub checkpoint: &'a mut Checkpoint<'c>,
}

impl<S: Simd, W: Width> Table for Replay<'_, '_, S, W> {
    #[inline(always)]
    fn inner_cell(&self, row: usize, column: usize) -> i32 {
        let (History { cells, top, stride, .. }, span) = (&self.history, self.rows.span(row));
        let (vector, lane) =
            ((column - 1) / Rows::<S, W>::LANES, (column - 1) % Rows::<S, W>::LANES);
        if span.contains(&vector) {
            cells[(row - top) * stride + vector - span.start][lane].into()
        } else {
            i32::FLOOR
        }
    }

    #[inline(always)]
    fn reach(&mut self, goal: Goal, is_exact: bool) -> Result<()> {
        let (history, rows) = (&mut self.history, &mut self.rows);
        if goal.row > history.top {
            return Ok(());
        }
        let stretch = (goal.row - 1) / history.stretch_len;
        let (top, (band, kept)) = (stretch * history.stretch_len, history.tops[stretch]);
        rows.band = band;
        let span = rows.span(top);
        rows.clear(span.start.saturating_sub(1)..rows.span(goal.row).end);
        rows.state[span.clone()].copy_from_slice(&history.states[kept..][..span.len()]);
        if is_exact {
            rows.narrow(top, goal, rows.scoring.gain_of(&rows.a[top..goal.row]));
        }
        (history.top, history.stride) = (top, History::<S, W>::stride_for(rows.band));
        history.cells.clear();
        memory::reserve(&mut history.cells, (goal.row - top + 1) * history.stride)?;
        history.keep(top, rows);
        for row in top + 1..=goal.row {
            self.checkpoint.spend(50 + 8 * history.stride)?;
            rows.advance(row);
            history.keep(row, rows);
        }
        Ok(())
    }
}
