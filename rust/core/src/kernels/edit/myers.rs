//! One column of the edit table, a word of rows at a time.
//!
//! Idea: neighbouring cells differ by -1, 0 or +1, so two bit vectors describe a column. One
//! addition carries a run of matches down the diagonal through the whole word.
//! Source: Myers (1999), in the formulation of Hyyrö (2001); transposition from Hyyrö (2003).
//! Cost: about 15 word operations for 64 cells.
//!
//! ```text
//!               above
//!            ┌────────┐
//!   self     │matches │    self
//!  (before)  │        │   (after)
//!            └────────┘
//!              returned
//! ```

use std::num::Wrapping;
use std::ops::{Add, BitAnd, BitOr, BitXor, Not};

/// A word whose addition wraps, or a vector of such words.
pub trait Word:
    Copy
    + Add<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
{
}
impl<T> Word for T where
    T: Copy
        + Add<Output = T>
        + BitAnd<Output = T>
        + BitOr<Output = T>
        + BitXor<Output = T>
        + Not<Output = T>
{
}

/// Differences between neighbouring cells. Bit `i` of `plus` means +1 at `i`, of `minus` -1.
#[derive(Clone, Copy)]
pub struct Deltas<W = Wrapping<u64>> {
    pub plus: W,
    pub minus: W,
}

impl<W: Word> Deltas<W> {
    /// Moves one column to the right. `above` is the horizontal difference over the first row, in
    /// bit 0. Returns the horizontal difference of every row.
    #[inline(always)]
    pub fn step(&mut self, matches: W, above: Self) -> Self {
        self.advance(self.same_as_diagonal(matches, above), above)
    }

    /// [`Self::step`] for the top word of a table, with transpositions if there is a `trail`.
    #[inline(always)]
    pub fn step_top(&mut self, matches: W, rising: Self, trail: Option<&mut Trail<W>>) {
        match trail {
            // No row above offers a transposition, and `rising.minus` is zero.
            Some(trail) => trail.step(self, matches, rising, rising.minus),
            None => self.step(matches, rising),
        };
    }

    #[inline(always)]
    fn same_as_diagonal(self, matches: W, above: Self) -> W {
        let starts = matches | above.minus;
        (((starts & self.plus) + self.plus) ^ self.plus) | (starts | self.minus)
    }

    #[inline(always)]
    fn advance(&mut self, same_as_diagonal: W, above: Self) -> Self {
        let across = Self {
            plus: self.minus | !(same_as_diagonal | self.plus),
            minus: self.plus & same_as_diagonal,
        };
        let (plus, minus) =
            ((across.plus + across.plus) | above.plus, (across.minus + across.minus) | above.minus);
        *self = Self { plus: minus | !(same_as_diagonal | plus), minus: plus & same_as_diagonal };
        across
    }
}

/// What transpositions need to know of the column before. It starts as zeros.
#[derive(Clone, Copy, Default)]
pub struct Trail<W = Wrapping<u64>> {
    pub matches: W,
    /// The cells that exceed their diagonal neighbours.
    pub rose: W,
}

impl<W: Word> Trail<W> {
    /// The rows that offer the row below a transposition, in the column that has these matches.
    #[inline(always)]
    pub fn offers(self, matches: W) -> W {
        self.rose & matches
    }

    /// [`Deltas::step`] with transpositions. `offer` is that of the row above the first, in bit 0.
    #[inline(always)]
    pub fn step(
        &mut self,
        column: &mut Deltas<W>,
        matches: W,
        above: Deltas<W>,
        offer: W,
    ) -> Deltas<W> {
        let offers = self.offers(matches);
        // A transposition saves what a match would.
        let swaps = ((offers + offers) | offer) & self.matches;
        let same_as_diagonal = column.same_as_diagonal(matches | swaps, above);
        *self = Self { matches, rose: !same_as_diagonal };
        column.advance(same_as_diagonal, above)
    }
}

impl Deltas {
    /// Down the left border, every cell is one more than the cell above it.
    pub const LEFT_BORDER: Self = Self::of(!0, 0);
    pub const RISING: Self = Self::of(1, 0);
    pub const LEVEL: Self = Self::of(0, 0);

    pub const fn of(plus: u64, minus: u64) -> Self {
        Self { plus: Wrapping(plus), minus: Wrapping(minus) }
    }

    /// The difference at one bit, moved to bit 0.
    #[inline(always)]
    pub fn at(self, bit: usize) -> Self {
        Self::of(self.plus.0 >> bit & 1, self.minus.0 >> bit & 1)
    }

    /// The cell that lies `rows` (1 to 64) below a cell of value `top`.
    #[inline(always)]
    pub fn descend(self, top: usize, rows: usize) -> usize {
        let mask = u64::MAX >> (64 - rows);
        top + (self.plus.0 & mask).count_ones() as usize
            - (self.minus.0 & mask).count_ones() as usize
    }
}
