//! The edits between a pattern and the text that ends at each position, a letter at a time.
//!
//! Idea: with a top row of zeros, the edit table lets an occurrence start anywhere. Running the
//! reversed pattern back from an end, with the usual top row, finds where it started.
//! Source: Sellers (1980), with Myers' step.

use std::num::Wrapping;

use super::pattern::Masks;
use crate::kernels::edit::myers::Deltas;

pub struct Matcher<'a> {
    masks: &'a Masks,
    top: Deltas,
    /// The column's first word stands apart, so that a short pattern needs no allocation.
    first: Deltas,
    rest: Vec<Deltas>,
    score: usize,
}

impl<'a> Matcher<'a> {
    /// An anchored occurrence must start at the first letter.
    #[inline]
    pub fn new(masks: &'a Masks, is_anchored: bool) -> Self {
        let top = if is_anchored { Deltas::RISING } else { Deltas::LEVEL };
        let rest = vec![Deltas::LEFT_BORDER; (masks.len - 1) / 64];
        Self { masks, top, first: Deltas::LEFT_BORDER, rest, score: masks.len }
    }

    /// Takes the next code of the text, and returns the least edits of an occurrence ending there.
    #[inline(always)]
    pub fn advance(&mut self, code: usize) -> usize {
        let matches = self.masks.of(code);
        let mut across = self.first.step(Wrapping(matches[0]), self.top);
        for (word, &matches) in self.rest.iter_mut().zip(&matches[1..]) {
            across = word.step(Wrapping(matches), across.at(63));
        }
        self.score = across.at((self.masks.len - 1) % 64).descend(self.score, 1);
        self.score
    }

    /// The least edits of each prefix of the pattern, from one letter on, that ends here.
    pub fn prefix_scores(&self) -> impl Iterator<Item = usize> {
        (0..self.masks.len).scan(0, |score, row| {
            let word = if row < 64 { self.first } else { self.rest[row / 64 - 1] };
            *score = word.at(row % 64).descend(*score, 1);
            Some(*score)
        })
    }
}

/// The length of the text's prefix that is `edits` from the pattern, which is the least of any.
/// Of several, it is the one nearest the pattern's own length, and then the longer.
pub fn anchored_len(masks: &Masks, edits: usize, text: impl Iterator<Item = usize>) -> usize {
    if edits == 0 {
        return masks.len;
    }
    let mut matcher = Matcher::new(masks, true);
    let scored = (1_usize..).zip(text.take(masks.len + edits));
    let lens = scored.filter(|&(_, code)| matcher.advance(code) == edits).map(|(len, _)| len);
    lens.min_by_key(|&len| (len.abs_diff(masks.len), usize::MAX - len)).unwrap_or(0)
}
