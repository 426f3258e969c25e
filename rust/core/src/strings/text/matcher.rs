//! The edits between a pattern and the text that ends at each position, a symbol at a time.
//!
//! Idea: with a top row of zeros, the edit table lets an occurrence start anywhere. Running the
//! reversed pattern back from an end, with the usual top row, finds where it started.
//! Source: Sellers (1980), with Myers' step.

use std::num::Wrapping;

use super::pattern::Pattern;
use crate::kernels::edit::myers::Deltas;

pub struct Matcher<'a> {
    pattern: &'a Pattern,
    table: &'a [u64],
    top: Deltas,
    column: Vec<Deltas>,
    score: usize,
}

impl<'a> Matcher<'a> {
    pub fn new(pattern: &'a Pattern) -> Self {
        let column = vec![Deltas::LEFT_BORDER; pattern.len().div_ceil(64)];
        Self { pattern, table: &pattern.forward, top: Deltas::LEVEL, column, score: pattern.len() }
    }

    /// Takes the next symbol of the text, and returns the least edits of an occurrence ending there.
    #[inline]
    pub fn advance(&mut self, code: usize) -> usize {
        if Some(code) == self.pattern.barrier {
            self.column.fill(Deltas::LEFT_BORDER);
            self.score = self.pattern.len();
            return self.score;
        }
        let (words, mut above, mut across) = (self.column.len(), self.top, self.top);
        for (word, &matches) in self.column.iter_mut().zip(&self.table[code * words..]) {
            across = word.step(Wrapping(matches), above);
            above = across.at(63);
        }
        self.score = across.at((self.pattern.len() - 1) % 64).descend(self.score, 1);
        self.score
    }

    /// The length of an occurrence with `edits`, given the text backwards from its end. Of several,
    /// it is the one nearest the pattern's own length, and then the longer.
    pub fn span(pattern: &Pattern, edits: usize, backwards: impl Iterator<Item = usize>) -> usize {
        if edits == 0 {
            return pattern.len();
        }
        let mut matcher =
            Matcher { table: &pattern.backward, top: Deltas::RISING, ..Matcher::new(pattern) };
        let codes =
            backwards.take(pattern.len() + edits).take_while(|&code| Some(code) != pattern.barrier);
        let lens = (1_usize..)
            .zip(codes)
            .filter(|&(_, code)| matcher.advance(code) == edits)
            .map(|(len, _)| len);
        lens.min_by_key(|&len| (len.abs_diff(pattern.len()), usize::MAX - len)).unwrap_or(0)
    }
}
