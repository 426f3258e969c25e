//! The places in a chunk at which each pattern may end.
//!
//! Idea: wherever a pattern is within the limit, so is its tail. The tail is long enough that few
//! other places pass. It ignores the bounds of records, which can only let more places through.
//! Cost: about (3 × limit + 11) × 8 vector operations for each 128 to 512 letters.

use fearless_simd::{dispatch, prelude::*};

use super::alphabet::Coding;
use super::columns::{COLUMN_STEP, Columns, MAX_COLUMNS, OVERREAD};
use super::pattern::{Class, Pattern};
use crate::error::Result;
use crate::kernels::blocks;
use crate::kernels::edit::bits::Bits;
use crate::runtime::{Checkpoint, memory, simd};

/// Fewer letters than this, over all the patterns, are not worth transposing.
const MIN_SCREENED_LEN: usize = 1024;

/// The end of a pattern, as it reads on the forward strand, and the edits that it is allowed.
pub struct Tail {
    classes: Vec<Class>,
    limit: usize,
}

impl Tail {
    pub fn of(coding: &impl Coding, pattern: &Pattern, is_reverse: bool, limit: usize) -> Self {
        let (len, limit) = (pattern.len(), pattern.edits_within(limit));
        let class = |back: usize| {
            Class::of(coding, pattern.codes[if is_reverse { back } else { len - 1 - back }])
        };
        Self { classes: (0..len.min(3 * limit + 11)).rev().map(class).collect(), limit }
    }

    pub fn len(&self) -> usize {
        self.classes.len()
    }
}

/// For each tail, the ends at which it is within its limit, in order. `codes` gains padding.
pub fn screen(
    codes: &mut Vec<u8>,
    tails: &[Tail],
    checkpoint: &mut Checkpoint,
) -> Result<Vec<Vec<u32>>> {
    if codes.len() * tails.len() < MIN_SCREENED_LEN {
        return Ok(vec![(1..=codes.len() as u32).collect(); tails.len()]);
    }
    let len = codes.len() as u32;
    let mut found = dispatch!(simd::level(), simd => screen_with(simd, codes, tails, checkpoint))?;
    for ends in &mut found {
        checkpoint.spend(30 * ends.len())?;
        ends.retain(|&end| end <= len);
        ends.sort_unstable();
        ends.dedup();
    }
    Ok(found)
}

#[inline(always)]
fn screen_with<S: Simd>(
    simd: S,
    codes: &mut Vec<u8>,
    tails: &[Tail],
    checkpoint: &mut Checkpoint,
) -> Result<Vec<Vec<u32>>> {
    let (mut columns, mut cursors) = (Columns::new(simd), Vec::new());
    memory::require(tails.iter().map(|tail| 2 * size_of::<Bits<S>>() * tail.len()).sum())?;
    for tail in tails {
        // The counter is the score less the limit less 1, so it is negative where the tail passes.
        cursors.push(columns.cursor(&tail.classes, tail.len() - tail.limit - 1, false));
    }
    // Each stretch runs on into the next, until that one has seen enough to score for itself.
    let stride = codes.len().div_ceil(Columns::<S>::LANES).next_multiple_of(COLUMN_STEP);
    let overlap = tails.iter().map(|tail| tail.len() + tail.limit).max().unwrap_or(0);
    let width = (stride + overlap).next_multiple_of(COLUMN_STEP);
    codes.resize(Columns::<S>::LANES * stride + width + OVERREAD, 0);
    let mut found = vec![Vec::new(); tails.len()];
    for block in blocks(0..width, MAX_COLUMNS) {
        columns.load(&codes[block.start..], stride, block.len());
        for ((cursor, ends), tail) in cursors.iter_mut().zip(&mut found).zip(tails) {
            let mut passed = Vec::new();
            columns.advance(
                cursor,
                block.len(),
                #[inline(always)]
                |column, counter| {
                    let is_within: Bits<S> = counter[counter.len() - 1];
                    if is_within.simd_ne(0).any_true() {
                        passed.push((block.start + column + 1, is_within));
                    }
                },
            );
            for (end, is_within) in passed {
                memory::reserve(ends, Columns::<S>::LANES)?;
                for (word, mut bits) in is_within.to_array().into_iter().enumerate() {
                    while bits != 0 {
                        let lane = Columns::<S>::lane(word, bits.trailing_zeros() as usize);
                        ends.push((lane * stride + end) as u32);
                        bits &= bits - 1;
                    }
                }
            }
            checkpoint.spend(2 * MAX_COLUMNS * (tail.len() + 30))?;
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::super::alphabet::Alphabet;
    use super::super::matcher::Matcher;
    use super::*;
    use crate::runtime::Run;

    #[test]
    fn a_whole_pattern_passes_exactly_where_the_matcher_is_within_the_limit() {
        for level in simd::available() {
            simd::force(level);
            let text: Vec<_> =
                (0..9000_usize).map(|place| b"ACGTN"[(place * place / 7) % 5]).collect();
            let dna = Alphabet::Dna;
            for (letters, limit) in [(&text[40..51], 0), (&text[700..717], 2), (b"ARNT", 1)] {
                let pattern =
                    Pattern::new(&dna, letters.iter().map(|&letter| dna.code(letter)).collect());
                let mut matcher = Matcher::new(&pattern.forward, false);
                let is_within =
                    |&end: &u32| matcher.advance(dna.code(text[end as usize - 1])) <= limit;
                let expected: Vec<_> = (1..=text.len() as u32).filter(is_within).collect();
                let (mut codes, tails) = (Vec::new(), [Tail::of(&dna, &pattern, false, limit)]);
                dna.encode(&text, &mut codes);
                let found =
                    Run::inline().alone(|checkpoint| screen(&mut codes, &tails, checkpoint));
                assert!(!expected.is_empty() && found.unwrap() == [expected]);
            }
        }
    }
}
