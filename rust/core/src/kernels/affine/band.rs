//! The diagonals of the table that a best alignment can reach.
//!
//! Idea: a path that strays far from the main diagonals pairs few letters, and so cannot score
//! much. The score of any one alignment therefore rules out all diagonals beyond some distance.
//! Source: Ukkonen (1985), restated for scores and free ends.

use super::scoring::{MAX_LETTERS, Mode, Scoring};

/// The letters of `a`, and the most that they can earn.
pub struct Worth {
    /// Each code that occurs and its count, the most valuable first.
    letters: [(usize, usize); MAX_LETTERS],
    distinct: usize,
    pub total: i32,
}

impl Worth {
    pub fn of(scoring: &Scoring, codes: &[u8]) -> Self {
        let mut counts = [0_usize; 32];
        codes.iter().for_each(|&code| counts[usize::from(code & 31)] += 1);
        let mut worth = Self { letters: [(0, 0); MAX_LETTERS], distinct: 0, total: 0 };
        for (code, count) in counts.into_iter().enumerate().filter(|&(_, count)| count > 0) {
            worth.letters[worth.distinct] = (code, count);
            worth.distinct += 1;
            worth.total += scoring.gains[code] * count as i32;
        }
        worth.letters[..worth.distinct].sort_unstable_by_key(|&(code, _)| -scoring.gains[code]);
        worth
    }

    #[inline]
    pub fn letters(&self) -> &[(usize, usize)] {
        &self.letters[..self.distinct]
    }

    /// The most that `pairs` of the letters can earn.
    fn of_best(&self, scoring: &Scoring, mut pairs: usize) -> i32 {
        let earn = |&(code, count): &(usize, usize)| {
            let taken = count.min(pairs);
            pairs -= taken;
            scoring.gains[code] * taken as i32
        };
        self.letters().iter().map(earn).sum()
    }
}

/// The cells whose diagonal, which is their column less their row, is from `low` to `high`.
#[derive(Clone, Copy)]
pub struct Band {
    pub rows: usize,
    pub columns: usize,
    pub low: isize,
    pub high: isize,
}

/// A cell that paths must reach, with at least `score`.
#[derive(Clone, Copy)]
pub struct Goal {
    pub row: usize,
    pub column: usize,
    pub score: i32,
}

impl Band {
    /// Holds every path that leaves at most `slack` letters of the shorter sequence unpaired.
    pub fn new(rows: usize, columns: usize, slack: usize) -> Self {
        let pairs = rows.min(columns).saturating_sub(slack);
        Self { rows, columns, low: -((rows - pairs) as isize), high: (columns - pairs) as isize }
    }

    /// The band to try first. One of half the table saves too little to be worth a second try.
    pub fn trial(rows: usize, columns: usize, slack: usize) -> Self {
        let band = Self::new(rows, columns, slack);
        if 2 * band.width() > columns { Self::new(rows, columns, usize::MAX) } else { band }
    }

    /// The least slack that holds every alignment that scores `score` or more.
    pub fn slack_for(self, score: i32, scoring: &Scoring, worth: &Worth) -> usize {
        let shorter = self.rows.min(self.columns);
        let (mut enough, mut least) = (shorter, 0);
        while least < enough {
            let slack = least.midpoint(enough);
            let pairs = shorter - slack - 1;
            let gaps = scoring.a_end(self.rows - pairs) + scoring.b_end(self.columns - pairs);
            if worth.of_best(scoring, pairs) + gaps < score {
                enough = slack;
            } else {
                least = slack + 1;
            }
        }
        enough
    }

    /// The first and last column in a row. Both count from 1.
    #[inline(always)]
    pub fn columns_in(self, row: usize) -> (usize, usize) {
        let column = |diagonal| row.saturating_add_signed(diagonal).max(1).min(self.columns);
        (column(self.low), column(self.high))
    }

    /// The most columns in any row.
    pub fn width(self) -> usize {
        (self.high.abs_diff(self.low) + 1).min(self.columns)
    }

    pub fn covers(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    /// The smallest band that covers both.
    pub fn joined(self, other: Self) -> Self {
        let (rows, columns) = (self.rows.max(other.rows), self.columns.max(other.columns));
        Self { rows, columns, low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Only the diagonals that a path can visit between one of `cells` and the goal.
    ///
    /// The cells are the diagonals and scores of a row, and the letters of `a` between that row and
    /// the goal can earn at most `gain`. A step to a higher diagonal costs at least `extend`, and
    /// one to a lower also forgoes a letter's gain. A path can stray only as far as it can afford
    /// to go and come back.
    pub fn narrowed(
        self,
        cells: impl Iterator<Item = (isize, i32)>,
        goal: Goal,
        gain: i32,
        scoring: &Scoring,
        worth: &Worth,
    ) -> Self {
        let least_gain = worth.letters().last().map_or(0, |&(code, _)| scoring.gains[code]);
        let (up, down) = (i64::from(scoring.extend), i64::from(scoring.extend + least_gain));
        if up + down == 0 {
            return self;
        }
        let (end, surplus) = (goal.column as i64 - goal.row as i64, i64::from(gain - goal.score));
        // A path that starts further on, from 0, need only come back.
        let may_start = matches!(scoring.mode, Mode::Local | Mode::Semiglobal) && surplus >= 0;
        if may_start && up == 0 {
            return self;
        }
        let detour = if may_start { surplus / up } else { 0 };
        let (mut lowest, mut highest) =
            ((end - detour) * (up + down), (end + detour) * (up + down));
        for (diagonal, score) in cells {
            let (diagonal, spare) = (diagonal as i64, i64::from(score) + surplus);
            if spare >= (up * (end - diagonal)).max(down * (diagonal - end)) {
                lowest = lowest.min(down * diagonal + up * end - spare);
                highest = highest.max(up * diagonal + down * end + spare);
            }
        }
        let [low, high] = [lowest, highest].map(|bound| bound.div_euclid(up + down) as isize);
        Self { low: self.low.max(low), high: self.high.min(high), ..self }
    }
}
