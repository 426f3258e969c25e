//! The diagonals of the table that a best alignment can reach.
//!
//! Idea: a path that strays far from the main diagonals pairs few letters, and so cannot score
//! much. The score of any one alignment therefore rules out all diagonals beyond some distance.
//! Source: Ukkonen (1985), restated for scores and free ends.

use super::scoring::{MAX_LETTERS, Scoring};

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

/// The cells on all paths that leave at most `slack` letters of the shorter sequence unpaired.
#[derive(Clone, Copy)]
pub struct Band {
    pub rows: usize,
    pub columns: usize,
    pub slack: usize,
}

impl Band {
    pub fn shorter(self) -> usize {
        self.rows.min(self.columns)
    }

    /// The first and last column in a row. Both count from 1.
    #[inline(always)]
    pub fn columns_in(self, row: usize) -> (usize, usize) {
        let pairs = self.shorter() - self.slack;
        (
            (row + pairs).saturating_sub(self.rows).max(1),
            (row + self.columns - pairs).min(self.columns),
        )
    }

    /// The most columns in any row.
    pub fn width(self) -> usize {
        (self.rows.abs_diff(self.columns) + 2 * self.slack + 1).min(self.columns)
    }

    /// The narrowest band that holds every alignment that scores `score` or more.
    pub fn holding(self, score: i32, scoring: &Scoring, worth: &Worth) -> Self {
        let (mut enough, mut least) = (self.shorter(), 0);
        while least < enough {
            let slack = least.midpoint(enough);
            let pairs = self.shorter() - slack - 1;
            let gaps = scoring.a_end(self.rows - pairs) + scoring.b_end(self.columns - pairs);
            if worth.of_best(scoring, pairs) + gaps < score {
                enough = slack;
            } else {
                least = slack + 1;
            }
        }
        Self { slack: enough, ..self }
    }
}
