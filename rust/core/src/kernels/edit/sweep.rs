//! Takes a wave across the edit table, within the band that a limit leaves.
//!
//! Idea: a cell is hopeless if its value, plus its distance from the goal's diagonal, exceeds the
//! limit. That sum never falls along a diagonal, and within a column it is least on the goal's. So
//! after each stage the band sheds hopeless words on both sides, and narrows as edits mount up.
//! Cells outside it are never taken too low, so every hopeful cell is exact.
//! Source: Ukkonen (1985).
//! Cost: about length × limit / 2 cells, in linear memory.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::bits::Bits;
use super::myers::Rule;
use super::planes::{PADDING, Planes, WORD};
use super::wave::{STEPS, Stage, Wave};
use crate::data::Symbol;
use crate::error::Result;
use crate::runtime::{Checkpoint, simd};

/// A transposition looks one diagonal beyond the hopeful cells, where the sum is up to 2 higher.
const MARGIN: isize = 2;
/// The pace of edits is judged over laps of at least this many columns.
const MIN_LAP: usize = 16 * STEPS;

/// Where the paths of interest end, and the most that they cost.
#[derive(Clone, Copy)]
pub struct Goal {
    /// The row minus the column.
    pub depth: isize,
    pub limit: usize,
    /// Whether the limit may be lowered on the way, if edits prove rarer than it allows for.
    pub may_tighten: bool,
}

/// Its memory is reused from pair to pair.
#[derive(Default)]
pub struct Sweep {
    rows: Planes,
    wave: Wave,
    /// The words of the band, and the cell above the first, in that word's column.
    band: Range<usize>,
    top: usize,
    /// No hopeful cell has a greater row minus column.
    deepest: isize,
    /// The cell on the goal's diagonal, as last seen.
    on_goal: usize,
    /// The limit of the latest sweep, after any tightening.
    pub limit: usize,
    /// For each recorded stage, its words and where it starts in `record`.
    stages: Vec<(Range<usize>, usize)>,
    record: Vec<u64>,
}

impl Sweep {
    /// Sets the rows for later calls, which must be given the same columns.
    pub fn load(&mut self, rows: &[Symbol], columns: &[Symbol]) {
        dispatch!(simd::level(), simd => self.rows.fill(simd, rows, columns));
        self.wave.front.resize(rows.len().div_ceil(WORD) + PADDING);
    }

    /// About the most bytes that recording takes.
    pub fn record_bytes(height: usize, width: usize, limit: usize) -> usize {
        let words = (height.min(limit + 2 * STEPS) / WORD + 1).next_multiple_of(8);
        (width + height / WORD).saturating_mul(2 * size_of::<u64>() * words)
    }

    /// Returns how many columns it crossed, which is all unless the goal proved out of reach.
    pub fn cross(
        &mut self,
        columns: &[Symbol],
        rule: Rule,
        goal: Goal,
        is_recorded: bool,
        checkpoint: &mut Checkpoint,
    ) -> Result<usize> {
        (self.band, self.top) = (0..0, 0);
        (self.limit, self.on_goal) = (goal.limit, goal.depth.unsigned_abs());
        self.deepest = (goal.limit as isize + goal.depth) / 2;
        self.stages.clear();
        dispatch!(simd::level(), simd => self.in_stages(simd, columns, rule, goal, is_recorded, checkpoint))
    }

    #[inline(always)]
    fn in_stages<S: Simd>(
        &mut self,
        simd: S,
        columns: &[Symbol],
        rule: Rule,
        goal: Goal,
        is_recorded: bool,
        checkpoint: &mut Checkpoint,
    ) -> Result<usize> {
        let (width, mut time, mut recorded) = (columns.len(), 0, 0);
        let (lap, mut at_lap) = ((width / 16 + 1).next_multiple_of(MIN_LAP), self.on_goal);
        loop {
            let reach = |column: usize| column.saturating_add_signed(self.deepest + MARGIN);
            let in_all = self.rows.len.min(reach(width)).div_ceil(WORD);
            // Word `w` starts at row `64 w`, and is `w` columns behind.
            let needed = (reach(time + STEPS) / (WORD + 1) + 1).min(time + STEPS).min(in_all);
            let (needed, end) = (needed.max(self.band.start + 1), self.band.end);
            // Of the words that have finished, only the last has anything to pass on.
            let first = self.band.start.max(time.saturating_sub(width));
            if time + 1 >= width + needed {
                self.band.end = end.min(needed);
                return Ok(width);
            }
            let words = first..first + (needed - first).next_multiple_of(Bits::<S>::LEN);
            let times = time..(time + STEPS).min(width + needed - 1);
            self.wave.front.reset(simd, end..words.end);
            self.band.end = words.end.min(self.rows.len.div_ceil(WORD));
            let mut record = &mut [][..];
            if is_recorded {
                let start = recorded;
                recorded += 2 * times.len() * words.len();
                self.record.resize(self.record.len().max(recorded), 0);
                self.stages.push((words.clone(), start));
                record = &mut self.record[start..recorded];
            }
            checkpoint.spend(STEPS * (16 + words.len()))?;
            let column = |time: usize| time.saturating_sub(self.band.start).min(width);
            self.top += column(times.end) - column(time);
            time = times.end;
            self.wave
                .advance(simd, Stage { rule, rows: &self.rows, columns, words, times, record });
            if time < width && !self.narrow(time, goal.depth) {
                return Ok(time);
            }
            if goal.may_tighten && time < width && time % lap == 0 {
                let rise =
                    self.on_goal - std::mem::replace(&mut at_lap, self.on_goal).min(self.on_goal);
                self.tighten(rise, (width - time).div_ceil(lap));
            }
        }
    }

    /// Allows for twice the latest lap's edits in each of the laps left, if that halves the band.
    fn tighten(&mut self, rise: usize, laps: usize) {
        let slack = 2 * (rise + 8) * laps + 2 * STEPS;
        if self.on_goal + 2 * slack < self.limit {
            self.limit = self.on_goal + slack;
        }
    }

    /// Sheds hopeless words, and returns whether the goal is still in reach. No word has finished.
    #[inline(always)]
    fn narrow(&mut self, time: usize, depth: isize) -> bool {
        let (front, limit) = (&self.wave.front, self.limit as isize);
        let mut top = self.top;
        // A word beyond `time` has not begun.
        for word in self.band.start..self.band.end.min(time) {
            let own_depth = (WORD * word) as isize - (time - word) as isize;
            let (to_goal, column) = (depth - own_depth, front.column(word));
            let bottom = column.descend(top, WORD);
            let next_top = bottom.wrapping_add_signed(-front.passed(word));
            if to_goal > WORD as isize {
                let is_hopeless = bottom as isize + to_goal - WORD as isize > limit + MARGIN;
                if is_hopeless && word + 1 < self.band.end {
                    (self.band.start, self.top) = (word + 1, next_top);
                }
            } else if to_goal > 0 {
                self.on_goal = column.descend(top, to_goal as usize);
                if self.on_goal > self.limit {
                    return false;
                }
            } else if let excess @ 1.. = top as isize - to_goal - limit {
                // The sum falls by at most 2 from a row to the one above.
                self.deepest = self.deepest.min(own_depth - excess / 2).max(depth);
                break;
            }
            top = next_top;
        }
        true
    }

    /// After all columns, the last cell. It may be too high if it is above the limit.
    pub fn corner(&self) -> usize {
        let (height, front) = (self.rows.len, &self.wave.front);
        let below = height.saturating_sub(WORD * self.band.end);
        self.band.clone().fold(self.top + below, |top, word| {
            front.column(word).descend(top, WORD.min(height - WORD * word))
        })
    }

    /// After all columns, every cell of the last. Hopeless ones may be too high.
    pub fn last_column(&self) -> Vec<f64> {
        let mut cells = vec![f64::INFINITY; self.rows.len + 1];
        let mut cell = self.top;
        cells[WORD * self.band.start] = cell as f64;
        for row in WORD * self.band.start..self.rows.len.min(WORD * self.band.end) {
            cell = self.wave.front.column(row / WORD).at(row % WORD).descend(cell, 1);
            cells[row + 1] = cell as f64;
        }
        cells
    }

    /// After a recorded sweep, whether a hopeful cell exceeds its diagonal neighbour, and whether
    /// it exceeds the cell above. Rows and columns count from 0, without the border.
    #[inline(always)]
    pub fn exceeds(&self, row: usize, column: usize) -> [bool; 2] {
        let (word, time) = (row / WORD, column + row / WORD);
        let (words, start) = &self.stages[time / STEPS];
        let at = start + 2 * (time % STEPS) * words.len() + word - words.start;
        [at, at + words.len()].map(|at| self.record[at] >> (row % WORD) & 1 == 1)
    }
}
