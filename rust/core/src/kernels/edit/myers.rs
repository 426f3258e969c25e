//! One column of the edit table, a word of rows at a time.
//!
//! Idea: neighbouring cells differ by -1, 0 or +1, so two bit vectors describe a column. One
//! addition carries a run of matches down the diagonal through the whole word.
//! Source: Myers (1999), in the formulation of Hyyrö (2001); transposition from Hyyrö (2003);
//! gaps alone from Allison and Dix (1986), in the formulation of Hyyrö (2004).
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

/// Which edits there are. Each counts 1.
#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    /// Insertion, deletion and substitution.
    Edits,
    /// Those, and swapping two neighbours.
    Transposes,
    /// Insertion and deletion alone.
    Gaps,
}

impl Rule {
    pub fn of_edits(transposes: bool) -> Self {
        if transposes { Self::Transposes } else { Self::Edits }
    }

    /// Compiles `work` once for each rule, so that its loops need not ask which it is.
    #[inline(always)]
    pub fn fixed<R>(self, mut work: impl FnMut(Self) -> R) -> R {
        match self {
            Self::Edits => work(Self::Edits),
            Self::Transposes => work(Self::Transposes),
            Self::Gaps => work(Self::Gaps),
        }
    }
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

    /// [`Self::step`] without substitutions, where no difference is 0. One addition moves each −1
    /// up to the first match above it, and its carries are the horizontal −1s.
    #[inline(always)]
    fn step_by_gaps(&mut self, matches: W, above: Self) -> Self {
        let starts = self.plus & matches;
        let sum = self.plus + starts + above.minus;
        let (minus, plus) = (starts | self.plus & !sum, sum | self.plus & !matches);
        *self = Self { plus, minus: !plus };
        Self { plus: !minus, minus }
    }

    /// The cells that will exceed their diagonal neighbours after [`Self::step`].
    #[inline(always)]
    pub fn rises(self, matches: W, above: Self) -> W {
        !self.same_as_diagonal(matches, above)
    }

    #[inline(always)]
    fn same_as_diagonal(self, matches: W, above: Self) -> W {
        // A −1 from above enters as a carry, late, so that stacked words wait less for each other.
        let sum = (matches & self.plus) + (self.plus + above.minus);
        (sum ^ self.plus) | (matches | self.minus)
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

/// A word of rows, or one in each lane, as it crosses the columns under any [`Rule`].
#[derive(Clone, Copy)]
pub struct Strip<W> {
    pub column: Deltas<W>,
    pub trail: Trail<W>,
}

/// What rows pass to the rows below: a horizontal +1, a −1, and the offer of a transposition.
pub type Passed<W> = [W; 3];

impl<W: Word> Strip<W> {
    /// At the left border.
    #[inline(always)]
    pub fn new(zero: W) -> Self {
        let (column, trail) =
            (Deltas { plus: !zero, minus: zero }, Trail { matches: zero, rose: zero });
        Self { column, trail }
    }

    /// `above` is in bit 0. Returns what every row passes on.
    #[inline(always)]
    pub fn step(&mut self, matches: W, rule: Rule, [plus, minus, offer]: Passed<W>) -> Passed<W> {
        let (above, offers) = (Deltas { plus, minus }, self.trail.offers(matches));
        let across = match rule {
            Rule::Edits => self.column.step(matches, above),
            Rule::Transposes => self.trail.step(&mut self.column, matches, above, offer),
            Rule::Gaps => self.column.step_by_gaps(matches, above),
        };
        [across.plus, across.minus, offers]
    }

    /// [`Self::step`] under the top border. `one` holds 1 in every lane.
    #[inline(always)]
    pub fn step_top(&mut self, matches: W, rule: Rule, one: W) {
        self.step(matches, rule, [one, one & !one, one & !one]);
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
