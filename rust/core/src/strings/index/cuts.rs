//! Where to cut strings of one length, so that each part tells them apart equally well.
//!
//! Idea: equal thirds would waste a part on a prefix or a mail domain that every string shares.
//! A sample instead gives each position a weight: how unlikely two strings are to agree there,
//! given that they agree at the position before. Parts then get equal weight.
//! Source: the weight is a conditional collision entropy (Rényi, 1961).
//! Cost: one pass over at most 256 strings.

use std::ops::Range;

use super::sieve::WINDOW;
use crate::data::{Strings, Symbol};

const MAX_SAMPLE: usize = 256;
/// Sampling more than one string in this many would cost more than the table itself.
const STRINGS_PER_SAMPLE: usize = 8;
/// Keeps parts of equal length where the sample tells nothing.
const LEAST_WEIGHT: f64 = 0.01;
const COUNTERS: usize = 1 << 12;

/// For each position, and one past the last, the total weight of the positions before it.
struct Weights(Vec<f64>);

/// A part of equal length, and the start of a window beside it.
fn even_part(len: usize, number: usize, parts: usize) -> (Range<usize>, usize) {
    let part = len * number / parts..len * (number + 1) / parts;
    let window_start = if number == 0 { part.end.min(len.saturating_sub(WINDOW)) } else { 0 };
    (part, window_start)
}

/// For strings of `len` symbols, the positions of some parts and the start of a window beside each.
/// A part is given as its number, and how many the string is cut into.
pub fn cut<const N: usize>(
    strings: &Strings,
    rows: Range<usize>,
    len: usize,
    parts: [(usize, usize); N],
) -> [(Range<usize>, usize); N] {
    // A sample of one string tells nothing.
    if rows.len() < 2 * STRINGS_PER_SAMPLE {
        return parts.map(|(number, parts)| even_part(len, number, parts));
    }
    let weights = Weights::measure(strings, rows, len);
    parts.map(|(number, parts)| {
        let part = weights.part(number, parts);
        (part.clone(), weights.window_beside(&part))
    })
}

impl Weights {
    /// The strings in `rows` all have `len` symbols.
    fn measure(strings: &Strings, rows: Range<usize>, len: usize) -> Self {
        let size = (rows.len() / STRINGS_PER_SAMPLE).min(MAX_SAMPLE);
        let mut sample = Vec::with_capacity(size * len);
        for number in 0..size {
            strings.for_each(rows.start + number * rows.len() / size, |symbol| sample.push(symbol));
        }
        let mut counters = [0; COUNTERS];
        let mut agreeing_pairs = |span: Range<usize>| {
            let classes = sample.chunks_exact(len).map(|symbols| class_of(&symbols[span.clone()]));
            let mut pairs = 1;
            for class in classes.clone() {
                pairs += u32::from(counters[class]);
                counters[class] += 1_u16;
            }
            classes.for_each(|class| counters[class] = 0);
            f64::from(pairs)
        };
        let mut totals = vec![0.0];
        for position in 0..len {
            let before = position.saturating_sub(1);
            let rarity = agreeing_pairs(before..position) / agreeing_pairs(before..position + 1);
            totals.push(totals[position] + rarity.ln().max(LEAST_WEIGHT));
        }
        Self(totals)
    }

    /// The positions of one of `parts` parts.
    fn part(&self, number: usize, parts: usize) -> Range<usize> {
        let cut = |number: usize| {
            let goal = self.0[self.0.len() - 1] * number as f64 / parts as f64;
            self.0.windows(2).take_while(|ends| ends[0].midpoint(ends[1]) < goal).count()
        };
        cut(number)..cut(number + 1)
    }

    /// The start of the window that best tells apart strings that are equal in `part`.
    fn window_beside(&self, part: &Range<usize>) -> usize {
        let (totals, len) = (&self.0, self.0.len() - 1);
        let weight = |start: usize| {
            let end = len.min(start + WINDOW);
            let [from, to] = [part.start, part.end].map(|cut| cut.clamp(start, end));
            totals[end] - totals[start] - (totals[to] - totals[from])
        };
        (0..=len.saturating_sub(WINDOW))
            .max_by(|&a, &b| weight(a).total_cmp(&weight(b)))
            .unwrap_or(0)
    }
}

fn class_of(symbols: &[Symbol]) -> usize {
    let hash =
        symbols.iter().fold(0_u32, |hash, &symbol| (hash ^ symbol).wrapping_mul(0x9e37_79b1));
    (hash >> (32 - COUNTERS.ilog2())) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_suffix_gets_no_part_of_its_own() {
        let (mut strings, mut rng) = (Strings::default(), fastrand::Rng::with_seed(0));
        for _ in 0..4000 {
            let name = (0..9).map(|_| rng.lowercase()).chain("@mail.example.org".chars());
            strings.push(&Vec::from_iter(name.map(Symbol::from)));
        }
        let weights = Weights::measure(&strings, 0..4000, 26);
        assert_eq!([0, 1, 2].map(|part| weights.part(part, 3)), [0..3, 3..6, 6..26]);
        assert!(weights.window_beside(&(0..3)) <= 3);
    }
}
