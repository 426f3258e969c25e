//! One column of the edit table, 64 rows at a time.
//!
//! Idea: neighbouring cells differ by -1, 0 or +1, so two bit vectors describe a column. One
//! addition carries a run of matches down the diagonal through the whole word.
//! Source: Myers (1999), in the formulation of Hyyrö (2001).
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

/// Differences between neighbouring cells. Bit `i` of `plus` means +1 at `i`, of `minus` -1.
#[derive(Clone, Copy)]
pub struct Deltas {
    pub plus: u64,
    pub minus: u64,
}

impl Deltas {
    /// Down the left border, every cell is one more than the cell above it.
    pub const LEFT_BORDER: Self = Self { plus: !0, minus: 0 };
    pub const TOP_BORDER: Self = Self { plus: 1, minus: 0 };

    /// Moves one column to the right. `above` is the horizontal difference over the first row, in
    /// bit 0; the result is that of the last row.
    #[inline(always)]
    pub fn step(&mut self, matches: u64, above: Self) -> Self {
        let starts = matches | above.minus;
        let same_as_diagonal =
            ((starts & self.plus).wrapping_add(self.plus) ^ self.plus) | (starts | self.minus);
        let across = Self {
            plus: self.minus | !(same_as_diagonal | self.plus),
            minus: self.plus & same_as_diagonal,
        };
        let (plus, minus) = (across.plus << 1 | above.plus, across.minus << 1 | above.minus);
        *self = Self { plus: minus | !(same_as_diagonal | plus), minus: plus & same_as_diagonal };
        Self { plus: across.plus >> 63, minus: across.minus >> 63 }
    }

    /// The cell that lies `rows` (1 to 64) below a cell of value `top`.
    #[inline(always)]
    pub fn descend(self, top: usize, rows: usize) -> usize {
        let mask = u64::MAX >> (64 - rows);
        top + (self.plus & mask).count_ones() as usize - (self.minus & mask).count_ones() as usize
    }
}
