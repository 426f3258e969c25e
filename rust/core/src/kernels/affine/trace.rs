//! Recovers an alignment from the rows of its table.
//!
//! Idea: the cells alone show the way back, since each is its predecessor plus a pair's score or
//! less a gap's cost. A large table keeps one row of each stretch, and refills a stretch when the
//! path reaches it, as far right as the path has come.
//! Source: Grice, Hughey and Speck (1997).
//! Cost: half as much again as the score, and memory for about 3·√rows rows.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::rows::Rows;
use super::scoring::{Mode, Scoring};
use super::width::Width;
use crate::error::Result;
use crate::runtime::{Checkpoint, memory};

/// A stretch of rows may take this much, which the second-level cache holds.
const STRETCH_BYTES: usize = 1 << 19;

#[derive(Clone, Default, PartialEq, Debug)]
pub struct Alignment {
    pub score: i32,
    /// The letters of each sequence that are aligned.
    pub a: Range<usize>,
    pub b: Range<usize>,
    /// A letter of SAM for each column: `=`, `X`, `I` for a letter of `a` alone, or `D`.
    pub steps: Vec<u8>,
}

impl Alignment {
    pub(super) fn without_pairs(scoring: &Scoring, a_len: usize, b_len: usize) -> Result<Self> {
        let score = scoring.a_end(a_len) + scoring.b_end(b_len);
        let (a, b) = match scoring.mode {
            Mode::Global => (a_len, b_len),
            Mode::Infix => (a_len, 0),
            Mode::Semiglobal | Mode::Local => (0, 0),
        };
        let steps = memory::filled(if a > 0 { b'I' } else { b'D' }, a + b)?;
        Ok(Self { score, a: 0..a, b: 0..b, steps })
    }

    /// Appends a line with the CIGAR of SAM. The rest of the `a_len` letters of `a` is soft-clipped.
    pub fn write_cigar(&self, a_len: usize, lines: &mut Vec<u8>) -> Result<()> {
        let runs = self.steps.chunk_by(u8::eq).map(|run| (run.len(), run[0]));
        let runs =
            [(self.a.start, b'S')].into_iter().chain(runs).chain([(a_len - self.a.end, b'S')]);
        for (len, step) in runs.filter(|&(len, _)| len > 0) {
            memory::reserve(lines, 32)?;
            lines.extend_from_slice(itoa::Buffer::new().format(len).as_bytes());
            lines.push(step);
        }
        memory::push(lines, b'\n')
    }
}

/// The cell in which an alignment ends. Without a column, it is the row's first with that score.
#[derive(Clone, Copy)]
pub(super) struct End {
    pub score: i32,
    pub row: usize,
    pub column: Option<usize>,
}

/// The rows that are kept, each in `stride` vectors from the start of its span.
pub(super) struct History<S: Simd, W: Width> {
    stride: usize,
    stretch_len: usize,
    /// The state at the top of each stretch, if there are several.
    tops: Vec<[W::Vector<S>; 2]>,
    /// The cells of one stretch, from row `top` on.
    cells: Vec<W::Vector<S>>,
    top: usize,
}

impl<S: Simd, W: Width> History<S, W> {
    #[inline(always)]
    pub fn new(rows: &Rows<S, W>) -> Result<Self> {
        let (band, stride) = (rows.band, rows.band.width().div_ceil(Rows::<S, W>::LANES) + 1);
        let cached = STRETCH_BYTES / (stride * size_of::<W::Vector<S>>());
        let stretch_len = cached.max((2 * band.rows).isqrt()).min(band.rows);
        let stretches = if stretch_len < band.rows { band.rows.div_ceil(stretch_len) } else { 0 };
        let tops = memory::with_capacity(stretches * stride)?;
        let cells = memory::with_capacity((stretch_len + 1) * stride)?;
        Ok(Self { stride, stretch_len, tops, cells, top: 0 })
    }

    /// Keeps what is needed of the row before `row`, while the table is filled.
    #[inline(always)]
    pub fn before(&mut self, row: usize, rows: &Rows<S, W>) {
        if self.stretch_len == rows.band.rows {
            self.keep(rows, rows.span(row - 1));
        } else if (row - 1).is_multiple_of(self.stretch_len) {
            let len = self.tops.len() + self.stride;
            self.tops.extend_from_slice(&rows.state[rows.span(row - 1)]);
            self.tops.resize(len, rows.state[0]);
        }
    }

    #[inline(always)]
    fn keep(&mut self, rows: &Rows<S, W>, span: Range<usize>) {
        let len = self.cells.len() + self.stride;
        for state in &rows.state[span] {
            self.cells.push(state[0]);
        }
        while self.cells.len() < len {
            self.cells.push(rows.state[0][0]);
        }
    }

    /// Refills the stretch that leads down to a cell, without the columns to its right.
    #[inline(always)]
    fn refill(
        &mut self,
        rows: &mut Rows<S, W>,
        row: usize,
        column: usize,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (stretch, limit) = ((row - 1) / self.stretch_len, column.div_ceil(Rows::<S, W>::LANES));
        self.top = stretch * self.stretch_len;
        self.cells.clear();
        let span = rows.span(self.top);
        rows.clear(span.start.saturating_sub(1)..rows.span(row).end);
        rows.state[span.clone()].copy_from_slice(&self.tops[stretch * self.stride..][..span.len()]);
        self.keep(rows, span);
        for row in self.top + 1..=row {
            let span = rows.span(row);
            let span = span.start..span.end.min(limit);
            checkpoint.spend(50 + 8 * span.len())?;
            rows.advance(row, span.clone());
            self.keep(rows, span);
        }
        Ok(())
    }

    #[inline(always)]
    fn cell(&self, rows: &Rows<S, W>, scoring: &Scoring, row: usize, column: usize) -> i32 {
        if row == 0 || column == 0 {
            return scoring.a_end(row) + scoring.b_end(column);
        }
        let (span, lanes) = (rows.span(row), Rows::<S, W>::LANES);
        let vector = (column - 1) / lanes;
        if !span.contains(&vector) {
            return i32::FLOOR;
        }
        self.cells[(row - self.top) * self.stride + vector - span.start][(column - 1) % lanes]
            .into()
    }

    /// Walks back from the end, preferring a pair, then a gap across, then a gap down. Gaps thus
    /// lie as far left as they can.
    #[inline(always)]
    pub fn trace(
        mut self,
        rows: &mut Rows<S, W>,
        scoring: &Scoring,
        [a, b]: [&[u8]; 2],
        end: End,
        checkpoint: &mut Checkpoint,
    ) -> Result<Alignment> {
        if self.tops.is_empty() {
            self.keep(rows, rows.span(a.len()));
        } else if end.row > 0 && end.column != Some(0) {
            self.refill(rows, end.row, end.column.unwrap_or(b.len()), checkpoint)?;
        }
        let has_score = |&column: &usize| self.cell(rows, scoring, end.row, column) == end.score;
        let b_end =
            end.column.or_else(|| (1..=b.len()).find(has_score)).expect("a cell has the score");
        let (mut row, mut column, mut score) = (end.row, b_end, end.score);
        let mut steps = memory::with_capacity(row + column)?;
        // While this holds, `score` is what the cell must hold if the gap down opened from it.
        let mut is_in_gap = false;
        while row > 0 && column > 0 {
            if row == self.top {
                self.refill(rows, row, column, checkpoint)?;
            }
            if is_in_gap && self.cell(rows, scoring, row, column) != score {
                steps.push(b'I');
                (row, score) = (row - 1, score + scoring.extend);
                continue;
            }
            is_in_gap = false;
            if score == 0 && scoring.mode == Mode::Local {
                break;
            }
            let (x, y) = (a[row - 1], b[column - 1]);
            let before = score - scoring.table[usize::from(x)][usize::from(y)];
            if self.cell(rows, scoring, row - 1, column - 1) == before {
                steps.push(if scoring.is_match(x, y) { b'=' } else { b'X' });
                (row, column, score) = (row - 1, column - 1, before);
            } else if let Some(len) = self.gap_across(rows, scoring, row, column, score) {
                steps.resize(steps.len() + len, b'D');
                column -= len;
                score = self.cell(rows, scoring, row, column);
            } else {
                steps.push(b'I');
                (row, score, is_in_gap) = (row - 1, score + scoring.open, true);
            }
        }
        let lead = Alignment::without_pairs(scoring, row, column)?;
        steps.extend(lead.steps);
        steps.reverse();
        Ok(Alignment {
            score: end.score,
            a: row - lead.a.end..end.row,
            b: column - lead.b.end..b_end,
            steps,
        })
    }

    /// The length of the shortest gap across that gives a cell its score, if any does.
    #[inline(always)]
    fn gap_across(
        &self,
        rows: &Rows<S, W>,
        scoring: &Scoring,
        row: usize,
        column: usize,
        score: i32,
    ) -> Option<usize> {
        for len in 1..=column {
            let passing = score + len as i32 * scoring.extend;
            match self.cell(rows, scoring, row, column - len) {
                cell if cell == passing + scoring.open - scoring.extend => return Some(len),
                // A longer gap would have given this cell at least that much.
                cell if cell < passing => break,
                _ => {}
            }
        }
        None
    }
}
