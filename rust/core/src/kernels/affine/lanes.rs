//! One query against a block of targets, with one target in each lane.
//!
//! Idea: lanes never exchange values, so the plain recurrence runs at the full width of a vector.
//! Source: Rognes (2011).
//! Cost: eight or nine vector operations for a cell of every target.
//!
//! ```text
//! for each four columns:
//!     look up the scores of every letter of the query against those columns
//!     walk down the query, with the four columns' cells in registers
//!     read off the lanes whose targets end here
//! ```

use fearless_simd::{Level, dispatch, prelude::*};

use super::band::Worth;
use super::lane_count;
use super::scoring::{Mode, PADDING, Scoring};
use super::width::Width;
use crate::error::Result;
use crate::runtime::{Checkpoint, memory};

const QUAD: usize = 4;

pub struct Block<'a, W> {
    scoring: &'a Scoring,
    level: Level,
    /// The longest first.
    targets: &'a [&'a [u8]],
    /// For each column, the code of each target. They are laid out when first needed.
    columns: Vec<W>,
}

impl<'a, W: Width> Block<'a, W> {
    pub fn new(scoring: &'a Scoring, level: Level, targets: &'a [&'a [u8]]) -> Self {
        Self { scoring, level, targets, columns: Vec::new() }
    }

    /// The score of each target, or `None` where it may have overflowed.
    pub fn score(&mut self, query: &[u8], checkpoint: &mut Checkpoint) -> Result<Vec<Option<i32>>> {
        let query = self.scoring.encode(query)?;
        let (worth, mode) = (Worth::of(self.scoring, &query), self.scoring.mode);
        // Local cells count up from the floor: saturation then keeps them from going below zero.
        let zero = if mode == Mode::Local && W::SATURATES { W::FLOOR } else { 0 };
        let exact = match mode {
            _ if !W::SATURATES => i32::MIN..i32::MAX,
            Mode::Local => 0..W::CEILING - zero,
            _ if worth.total < W::CEILING => W::FLOOR + worth.total + 1..W::CEILING,
            _ => return Ok(vec![None; self.targets.len()]),
        };
        self.lay_out()?;
        let scores = match mode {
            Mode::Global | Mode::Infix if size_of::<W>() > 1 => {
                dispatch!(self.level, simd => self.fill::<_, false>(simd, &query, &worth, zero, checkpoint))
            }
            _ => {
                dispatch!(self.level, simd => self.fill::<_, true>(simd, &query, &worth, zero, checkpoint))
            }
        }?;
        Ok(scores.into_iter().map(|score| exact.contains(&score).then_some(score)).collect())
    }

    fn lay_out(&mut self) -> Result<()> {
        if self.columns.is_empty() {
            let lanes = dispatch!(self.level, simd => lane_count::<_, W>(simd));
            let width = self.targets[0].len().next_multiple_of(QUAD);
            self.columns = memory::filled(W::of(PADDING.into()), width * lanes)?;
            for (lane, target) in self.targets.iter().enumerate() {
                for (column, &letter) in self.columns.chunks_exact_mut(lanes).zip(*target) {
                    column[lane] = W::of(self.scoring.code(letter).into());
                }
            }
        }
        Ok(())
    }

    /// `PEAKS` says that an alignment may end in any row, and so the highest cell of each column matters.
    #[inline(always)]
    fn fill<S: Simd, const PEAKS: bool>(
        &self,
        simd: S,
        query: &[u8],
        worth: &Worth,
        zero: i32,
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<i32>> {
        let (scoring, lanes) = (self.scoring, W::Vector::<S>::LEN);
        let (open, extend) = (W::splat(simd, scoring.open), W::splat(simd, scoring.extend));
        let floor = W::splat(simd, if scoring.mode == Mode::Local { zero } else { W::FLOOR });
        // For each row: its cell in the last column, and the gap across into the next.
        let mut edge = memory::with_capacity(query.len())?;
        for row in 1..=query.len() {
            let cell = W::splat(simd, zero + scoring.a_end(row));
            edge.push([cell, W::minus(cell, open)]);
        }
        let mut scores = vec![scoring.a_end(query.len()); self.targets.len()];
        let mut unfinished = self.targets.partition_point(|target| !target.is_empty());
        let mut best = W::splat(simd, zero + scoring.a_end(query.len()));
        let mut profile = [[floor; QUAD]; 32];
        for (quad, codes) in self.columns.chunks_exact(QUAD * lanes).enumerate() {
            let (mut above, mut down) = ([floor; QUAD], [floor; QUAD]);
            for (column, codes) in codes.chunks_exact(lanes).enumerate() {
                let codes = W::Vector::<S>::from_slice(simd, codes);
                for &(code, _) in worth.letters() {
                    profile[code][column] = W::look_up(simd, scoring, code, codes);
                }
                above[column] = W::splat(simd, zero + scoring.b_end(QUAD * quad + column + 1));
                down[column] = W::minus(above[column], open);
            }
            let (mut peaks, mut corner) =
                (above, W::splat(simd, zero + scoring.b_end(QUAD * quad)));
            for (edge, &code) in edge.iter_mut().zip(query) {
                let (profile, [left, mut across]) = (&profile[usize::from(code & 31)], *edge);
                let mut diagonal = std::mem::replace(&mut corner, left);
                for column in 0..QUAD {
                    let mut cell = W::plus(diagonal, profile[column]).max(down[column]).max(across);
                    if PEAKS {
                        cell = if W::SATURATES { cell } else { cell.max(floor) };
                        peaks[column] = peaks[column].max(cell);
                    }
                    let opened = W::minus(cell, open);
                    across = W::minus(across, extend).max(opened);
                    down[column] = W::minus(down[column], extend).max(opened);
                    diagonal = std::mem::replace(&mut above[column], cell);
                }
                *edge = [above[QUAD - 1], across];
            }
            for column in 0..QUAD {
                let (last, peak) = (above[column], peaks[column]);
                best = best.max(if scoring.mode == Mode::Local { peak } else { last });
                let result = match scoring.mode {
                    Mode::Global => last,
                    Mode::Semiglobal => best.max(peak),
                    Mode::Infix | Mode::Local => best,
                };
                while unfinished > 0
                    && self.targets[unfinished - 1].len() == QUAD * quad + column + 1
                {
                    unfinished -= 1;
                    scores[unfinished] = result[unfinished].into() - zero;
                }
            }
            checkpoint.spend(12 * query.len() + 200)?;
        }
        Ok(scores)
    }
}
