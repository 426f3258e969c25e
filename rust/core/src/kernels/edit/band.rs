//! The part of an edit table that a path of bounded cost can visit.
//!
//! Idea: to stray one diagonal beyond those of its two ends, a path pays for an insertion and a
//! deletion. Cells outside the band are never taken too low, so a result within the limit is exact.
//! Starting narrow and widening makes the time follow the distance rather than the lengths.
//! Source: Ukkonen (1985).

use std::ops::{Range, RangeInclusive};

use super::costs::SLACK;
use crate::error::Result;

/// The diagonals from `lowest` to `highest`, where a cell's diagonal is its column minus its row.
#[derive(Clone, Copy)]
pub struct Band {
    pub lowest: isize,
    pub highest: isize,
    width: usize,
}

impl Band {
    pub fn whole(height: usize, width: usize) -> Self {
        Self { lowest: -(height as isize), highest: width as isize, width }
    }

    /// The band for `height` rows against each of `widths`, or `None` if all exceed `limit`.
    #[inline]
    pub fn new(
        height: usize,
        widths: RangeInclusive<usize>,
        limit: f64,
        [insert, delete]: [f64; 2],
    ) -> Option<Self> {
        let (shortest, width) = widths.into_inner();
        if limit == f64::INFINITY || insert + delete == 0.0 {
            return Some(Self::whole(height, width));
        }
        let (least, most) = (shortest as f64 - height as f64, width as f64 - height as f64);
        let (limit, per_diagonal) = (limit * SLACK, (insert + delete).recip() * SLACK);
        let before = ((limit - insert * least) * per_diagonal).min(height as f64);
        let after = ((limit + delete * most) * per_diagonal).min(width as f64);
        (before >= 0.0 && after >= 0.0).then_some(Self {
            lowest: -(before as isize),
            highest: after as isize,
            width,
        })
    }

    /// The columns, counted from 0, of the cells in some rows, also counted from 0.
    #[inline]
    pub fn columns(self, rows: Range<usize>) -> Range<usize> {
        let column = |row: usize, diagonal| row.saturating_add_signed(diagonal).min(self.width);
        column(rows.start, self.lowest)..column(rows.end, self.highest)
    }
}

/// Finds a distance by calling `within(guess, is_last)` with growing guesses, of which the first is
/// `guess`. A guess above `widest` would save too little, so `limit` takes its place.
///
/// `within` returns the distance if that is at most the guess. Otherwise it returns the cost of
/// some path, or infinity. On the last call only a distance within the guess is of use.
pub fn widen(
    mut guess: f64,
    widest: f64,
    limit: f64,
    mut within: impl FnMut(f64, bool) -> Result<f64>,
) -> Result<f64> {
    let mut ceiling = limit;
    while 0.0 < guess && guess <= widest && 4.0 * guess <= ceiling {
        let cost = within(guess, false)?;
        if cost <= guess {
            return Ok(cost);
        }
        // A path through a narrow band is often nearly the best, and then it is the best guess.
        ceiling = ceiling.min(cost);
        guess = if ceiling <= 64.0 * guess { ceiling } else { 4.0 * guess };
    }
    within(ceiling, true)
}
