//! The table of one pair, a row at a time, with neighbouring columns in the lanes.
//!
//! Idea: only the gap across ties a cell to its own row. The best such gap into a cell is a running
//! maximum of the cells to its left, once each is raised by `extend` times its column, and a running
//! maximum takes log₂(lanes) shifts.
//! Source: Khajeh-Saeed, Poole and Perot (2010).
//! Cost: about 22 vector operations for a vector of cells.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::band::{Band, Goal, Worth};
use super::scoring::{Mode, PADDING, Scoring};
use super::width::Width;
use crate::error::Result;
use crate::runtime::memory;

/// Vector `v` holds the columns from `v × lanes + 1` on. Row 0 and column 0 are the borders.
pub struct Rows<'a, S: Simd, W: Width> {
    simd: S,
    pub scoring: &'a Scoring,
    pub a: &'a [u8],
    worth: &'a Worth,
    pub band: Band,
    /// For each letter of `a`, its scores along `b`, from the place that `profile_starts` gives.
    profile: Vec<W::Vector<S>>,
    profile_starts: [usize; 32],
    /// `extend` times the number of each lane.
    pub ramp: W::Vector<S>,
    /// The cells of the last row, and the gaps down from them into the next.
    pub state: Vec<[W::Vector<S>; 2]>,
}

impl<'a, S: Simd, W: Width> Rows<'a, S, W> {
    pub const LANES: usize = W::Vector::<S>::LEN;

    /// `a` and `b` are codes, and neither is empty.
    #[inline(always)]
    pub fn new(
        simd: S,
        scoring: &'a Scoring,
        a: &'a [u8],
        b: &[u8],
        worth: &'a Worth,
    ) -> Result<Self> {
        let (vectors, floor) = (b.len().div_ceil(Self::LANES), W::splat(simd, W::FLOOR));
        let mut profile = memory::filled(floor, worth.letters().len() * vectors)?;
        let mut profile_starts = [0; 32];
        for (place, &(code, _)) in worth.letters().iter().enumerate() {
            profile_starts[code] = place * vectors;
        }
        for (vector, codes) in b.chunks(Self::LANES).enumerate() {
            let mut lanes = W::splat(simd, PADDING.into());
            lanes
                .as_mut_slice()
                .iter_mut()
                .zip(codes)
                .for_each(|(lane, &code)| *lane = W::of(code.into()));
            for &(code, _) in worth.letters() {
                profile[profile_starts[code] + vector] = W::look_up(simd, scoring, code, lanes);
            }
        }
        let ramp = W::Vector::<S>::from_fn(simd, |lane| W::of(lane as i32 * scoring.extend));
        let band = Band::new(a.len(), b.len(), 0);
        let state = memory::filled([floor; 2], vectors)?;
        Ok(Self { simd, scoring, a, worth, band, profile, profile_starts, ramp, state })
    }

    /// The vectors that cover the band in a row.
    #[inline(always)]
    pub fn span(&self, row: usize) -> Range<usize> {
        let (first, last) = self.band.columns_in(row.max(1));
        (first - 1) / Self::LANES..last.div_ceil(Self::LANES)
    }

    /// Sets some vectors of the state to minus infinity.
    #[inline(always)]
    pub fn clear(&mut self, vectors: Range<usize>) {
        self.state[vectors].fill([W::splat(self.simd, W::FLOOR); 2]);
    }

    /// Makes row 0 the last row.
    #[inline(always)]
    pub fn start(&mut self) {
        self.clear(0..self.state.len());
        let (simd, scoring) = (self.simd, self.scoring);
        for vector in self.span(0) {
            let mut cells = W::splat(simd, scoring.b_end(vector * Self::LANES + 1));
            if scoring.mode == Mode::Global {
                cells = W::minus(cells, self.ramp);
            }
            self.state[vector] = [cells, W::minus(cells, W::splat(simd, scoring.open))];
        }
    }

    /// Computes the next row, and returns each lane's highest cell.
    #[inline(always)]
    pub fn advance(&mut self, row: usize) -> W::Vector<S> {
        let span = self.span(row);
        let (simd, scoring, ramp) = (self.simd, self.scoring, self.ramp);
        let (open, extend) = (W::splat(simd, scoring.open), W::splat(simd, scoring.extend));
        let floor = W::splat(simd, W::FLOOR);
        let least = W::splat(simd, if scoring.mode == Mode::Local { 0 } else { W::FLOOR });
        let toll = W::plus(ramp, W::minus(open, extend));
        let stride = W::splat(simd, Self::LANES as i32 * scoring.extend);
        // `carry` is the running maximum over the vectors to the left, in this vector's terms.
        let (mut above_left, mut carry) = match span.start {
            0 => (
                W::splat(simd, scoring.a_end(row - 1)),
                W::splat(simd, scoring.a_end(row) - scoring.extend),
            ),
            // The band has left that vector, so later rows must find it empty.
            start => (std::mem::replace(&mut self.state[start - 1][0], floor), floor),
        };
        let profile = &self.profile[self.profile_starts[usize::from(self.a[row - 1] & 31)]..];
        let mut peak = floor;
        for (state, &scores) in self.state[span.clone()].iter_mut().zip(&profile[span]) {
            let [above, down] = *state;
            let diagonal = shift_in::<S, W>(std::mem::replace(&mut above_left, above), above);
            let cells = W::plus(diagonal, scores).max(down.max(least));
            let highest = running_max::<S, W>(W::plus(cells, ramp));
            let cells = cells.max(W::minus(highest.max(carry), toll));
            let last = W::Vector::<S>::splat(simd, highest[Self::LANES - 1]);
            carry = W::minus(carry.max(last), stride);
            *state = [cells, W::minus(down, extend).max(W::minus(cells, open))];
            peak = peak.max(cells);
        }
        peak
    }

    /// Drops the diagonals by which no path from `row`, the last row, reaches the goal. The letters
    /// of `a` in between can earn at most `gain`.
    #[inline(always)]
    pub fn narrow(&mut self, row: usize, goal: Goal, gain: i32) {
        let (before, (first, last)) = (self.span(row), self.band.columns_in(row));
        let cells =
            (first..last + 1).map(|column| (column as isize - row as isize, self.cell(column)));
        let border = (-(row as isize), self.scoring.a_end(row));
        self.band = self.band.narrowed(cells.chain([border]), goal, gain, self.scoring, self.worth);
        // When the band comes to these vectors again, it must find them empty.
        self.clear(self.span(row).end.min(before.end)..before.end);
    }

    /// A cell of the last row, within its span.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> i32 {
        self.state[(column - 1) / Self::LANES][0][(column - 1) % Self::LANES].into()
    }
}

/// Moves the lanes up by one, and takes the first from the top of `before`.
#[inline(always)]
fn shift_in<S: Simd, W: Width>(before: W::Vector<S>, lanes: W::Vector<S>) -> W::Vector<S> {
    match W::Vector::<S>::LEN {
        4 => before.slide::<3>(lanes),
        8 => before.slide::<7>(lanes),
        16 => before.slide::<15>(lanes),
        32 => before.slide::<31>(lanes),
        _ => unreachable!("rows are never held in bytes"),
    }
}

#[inline(always)]
fn running_max<S: Simd, W: Width>(mut lanes: W::Vector<S>) -> W::Vector<S> {
    let (floor, len) = (W::of(W::FLOOR), W::Vector::<S>::LEN);
    lanes = lanes.max(lanes.shift_elements_right::<1>(floor));
    lanes = lanes.max(lanes.shift_elements_right::<2>(floor));
    if len > 4 {
        lanes = lanes.max(lanes.shift_elements_right::<4>(floor));
    }
    if len > 8 {
        lanes = lanes.max(lanes.shift_elements_right::<8>(floor));
    }
    if len > 16 {
        lanes = lanes.max(lanes.shift_elements_right::<16>(floor));
    }
    lanes
}
