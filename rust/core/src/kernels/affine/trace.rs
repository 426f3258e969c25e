//! Recovers an alignment from the cells of its table.
//!
//! Idea: the cells alone show the way back, since each is its predecessor plus a pair's score or
//! less a gap's cost. The kernels therefore record no directions.

use std::ops::Range;

use super::band::{Band, Goal};
use super::scoring::{Mode, Scoring};
use crate::error::Result;
use crate::runtime::memory;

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

/// Finds the cell in which the best alignment ends, as the rows go by. Of several, it is the first.
pub(super) struct Ending {
    mode: Mode,
    band: Band,
    /// In local mode, the column is still to be found.
    best: Goal,
}

impl Ending {
    /// `band` has the pair's own numbers of rows and columns.
    #[inline(always)]
    pub fn new(mode: Mode, band: Band) -> Self {
        Self { mode, band, best: Goal { row: 0, column: 0, score: 0 } }
    }

    /// Takes a row's highest cell, and its cell in a given column.
    #[inline(always)]
    pub fn offer(
        &mut self,
        row: usize,
        peak: impl FnOnce() -> i32,
        cell: impl FnOnce(usize) -> i32,
    ) {
        let column = self.band.columns;
        let score = match self.mode {
            Mode::Local => peak(),
            Mode::Semiglobal if self.band.columns_in(row).1 == column => cell(column),
            _ => return,
        };
        if score > self.best.score {
            self.best = Goal { row, column, score };
        }
    }

    /// Takes the cells of the last row.
    #[inline(always)]
    pub fn finish(self, scoring: &Scoring, cell: impl Fn(usize) -> i32) -> Goal {
        let Band { rows: row, columns: last, .. } = self.band;
        let mut best = match self.mode {
            Mode::Local => return self.best,
            Mode::Global => return Goal { row, column: last, score: cell(last) },
            Mode::Infix => Goal { row, column: 0, score: scoring.a_end(row) },
            Mode::Semiglobal => self.best,
        };
        for column in self.band.columns_in(row).0..=last {
            if cell(column) > best.score {
                best = Goal { row, column, score: cell(column) };
            }
        }
        best
    }
}

/// The cells that a kernel has kept.
pub(super) trait Table {
    /// A cell off the borders, or minus infinity if it is outside the band.
    fn inner_cell(&self, row: usize, column: usize) -> i32;

    /// Makes ready the goal's row and the one above it. Without `is_exact`, the column is unknown.
    fn reach(&mut self, _goal: Goal, _is_exact: bool) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn cell(&self, scoring: &Scoring, row: usize, column: usize) -> i32 {
        if row == 0 || column == 0 {
            scoring.a_end(row) + scoring.b_end(column)
        } else {
            self.inner_cell(row, column)
        }
    }
}

/// Walks back from the end, preferring a pair, then a gap across, then a gap down. Gaps thus lie as
/// far left as they can.
#[inline(always)]
pub(super) fn trace(
    table: &mut impl Table,
    scoring: &Scoring,
    [a, b]: [&[u8]; 2],
    mut end: Goal,
) -> Result<Alignment> {
    if scoring.mode == Mode::Local && end.row > 0 {
        table.reach(end, false)?;
        let has_score = |&column: &usize| table.inner_cell(end.row, column) == end.score;
        end.column = (1..=b.len()).find(has_score).expect("a cell has the score");
    }
    let Goal { mut row, mut column, mut score } = end;
    let mut steps = memory::with_capacity(row + column)?;
    // While this holds, `score` is what the cell must hold if the gap down opened from it.
    let mut is_in_gap = false;
    while row > 0 && column > 0 {
        table.reach(
            Goal { row, column, score: score - if is_in_gap { scoring.open } else { 0 } },
            true,
        )?;
        if is_in_gap && table.inner_cell(row, column) != score {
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
        if table.cell(scoring, row - 1, column - 1) == before {
            steps.push(if scoring.is_match(x, y) { b'=' } else { b'X' });
            (row, column, score) = (row - 1, column - 1, before);
        } else if let Some(len) = gap_across(table, scoring, Goal { row, column, score }) {
            steps.resize(steps.len() + len, b'D');
            column -= len;
            score = table.cell(scoring, row, column);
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
        b: column - lead.b.end..end.column,
        steps,
    })
}

/// The length of the shortest gap across that gives a cell its score, if any does.
#[inline(always)]
fn gap_across(
    table: &impl Table,
    scoring: &Scoring,
    Goal { row, column, score }: Goal,
) -> Option<usize> {
    for len in 1..=column {
        let passing = score + len as i32 * scoring.extend;
        match table.cell(scoring, row, column - len) {
            cell if cell == passing + scoring.open - scoring.extend => return Some(len),
            // A longer gap would have given this cell at least that much.
            cell if cell < passing => break,
            _ => {}
        }
    }
    None
}
