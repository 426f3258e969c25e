//! The token-set distance: two strings as sets of words, compared apart from the words they share.
//!
//! Idea: write each string as its distinct words in order, each followed by a space. The distance
//! needs the length of the shared words, and the longest common subsequence of the rest. In lanes,
//! the shared words are masked out of the table, so that no string is ever rebuilt:
//!
//! ```text
//! shared = the positions of any word of the query
//! for each word of the query, in the lanes that lack it:
//!     for each of its symbols:  advance the subsequence by positions[symbol] & !shared
//! ```
//!
//! Source: the subsequence step is that of Hyyrö (2004).
//! Cost: five word operations for each symbol, and a few more for each further strip.

use std::cmp::Ordering;
use std::num::Wrapping;

use super::positions::STRIP;
use super::{Cell, Coded, Kernel, Lanes, Layout, Part, Row, Scratch, spare_rows};
use crate::data::Symbol;
use crate::error::Result;
use crate::kernels::words::{SPACE, words};
use crate::runtime::{Checkpoint, memory};

pub struct TokenSet;

/// All three lengths, and that of the `common` subsequence, count the space after each word.
#[inline(always)]
fn finish([a, b]: [f64; 2], shared: f64, common: f64) -> f64 {
    let between_strings = (a + b - 2.0 * (shared + common)) / (a + b - 2.0);
    let to_shared_words = (a.min(b) - shared) / (a.min(b) + shared - 2.0);
    let least = if shared > 0.0 { between_strings.min(to_shared_words) } else { between_strings };
    if a.min(b) == 0.0 { 1.0 } else { least }
}

/// Writes the words that only one string has to `own`. Returns the length of the others.
fn split_off_shared([a, b]: [&[Symbol]; 2], own: &mut [Vec<Symbol>; 2]) -> usize {
    let mut sides = [words(a).peekable(), words(b).peekable()];
    own.iter_mut().for_each(Vec::clear);
    loop {
        let side = match (sides[0].peek().copied(), sides[1].peek().copied()) {
            (None, None) => return a.len() - own[0].len(),
            (Some(first), Some(second)) => first.cmp(second),
            (first, second) => second.is_some().cmp(&first.is_some()),
        };
        let side = match side {
            Ordering::Equal => {
                sides.iter_mut().for_each(|words| _ = words.next());
                continue;
            }
            order => usize::from(order.is_gt()),
        };
        own[side].extend(sides[side].next().into_iter().flatten().chain([&SPACE]));
    }
}

/// The longest common subsequence of the two texts in `scratch`, a strip at a time.
fn longest_common(scratch: &mut Scratch, checkpoint: &mut Checkpoint) -> Result<usize> {
    let Scratch { positions, carries, texts: [rows, columns], .. } = scratch;
    carries.clear();
    memory::reserve(carries, columns.len())?;
    carries.resize(columns.len(), false);
    let mut length = 0;
    for strip in rows.chunks(STRIP) {
        checkpoint.spend(10 * (STRIP + columns.len()))?;
        positions.load(strip);
        let mut level = u64::MAX;
        for (&symbol, carry) in columns.iter().zip(&mut *carries) {
            let Wrapping(matches) = positions.of(symbol);
            let sum = u128::from(level) + u128::from(level & matches) + u128::from(*carry);
            (level, *carry) = (sum as u64 | level & !matches, sum >> STRIP != 0);
        }
        length += level.count_zeros() as usize;
    }
    Ok(length)
}

impl Kernel for TokenSet {
    const LAYOUT: Layout = Layout::PositionsAndWords;

    fn canonicalize(&self, text: &mut Vec<Symbol>) {
        let mut sorted: Vec<_> = words(text).collect();
        sorted.sort_unstable();
        sorted.dedup();
        let mut spaced = Vec::with_capacity(text.len() + 1);
        for word in sorted {
            spaced.extend_from_slice(word);
            spaced.push(SPACE);
        }
        *text = spaced;
    }

    /// Of the two ways to be close, the shorter string's nearness to the shared words asks less.
    #[inline(always)]
    fn fewest_shared(&self, [a, b]: [f64; 2], limit: f64, _: bool) -> f64 {
        a.min(b) * (2.0 / (1.0 + limit) - 1.0).max(0.0)
    }

    fn pair(
        &self,
        pair: [&[Symbol]; 2],
        limit: f64,
        scratch: &mut Scratch,
        checkpoint: &mut Checkpoint,
    ) -> Result<f64> {
        let lens = pair.map(|text| text.len() as f64);
        checkpoint.spend(50 + 10 * (pair[0].len() + pair[1].len()))?;
        let shared = split_off_shared(pair, &mut scratch.texts) as f64;
        let at_best = finish(lens, shared, lens[0].min(lens[1]) - shared);
        if at_best > limit {
            return Ok(at_best);
        }
        Ok(finish(lens, shared, longest_common(scratch, checkpoint)? as f64))
    }

    #[inline(always)]
    fn lanes<V: Lanes>(
        &self,
        query: &Coded,
        targets: Part<V>,
        rows: &mut Vec<Row<V::Cell>>,
        distances: &mut [f64],
        _: &mut Checkpoint,
    ) -> Result<()> {
        let (zero, is_cut, len) = (targets.zero, targets.strips > 1, query.symbols.len());
        let (carries, held) = spare_rows(rows, len + query.words.len())?.split_at_mut(len);
        if is_cut {
            for (&(word, _), held) in query.words.iter().zip(&mut *held) {
                let mut anywhere = zero;
                for strip in 0..targets.strips {
                    anywhere = anywhere | targets.at_strip(strip).positions(word);
                }
                anywhere.store(&mut held.0);
            }
        }
        let (mut shared_len, mut common) = (zero, zero);
        for strip in 0..targets.strips {
            let (part, mut shared) = (targets.at_strip(strip), zero);
            for &(word, _) in &query.words {
                shared = shared | part.positions(word);
            }
            // A zero bit marks a row at which the subsequence grows.
            let (mut level, mut start) = (!zero, 0);
            for (&(word, len), held) in query.words.iter().zip(&*held) {
                let held = if is_cut { zero.load(&held.0) } else { part.positions(word) };
                let open = held.if_equal(zero, !shared, zero);
                for (&code, carry) in
                    query.symbols[start..][..len].iter().zip(&mut carries[start..])
                {
                    let matches = level & (part.positions(code) & open);
                    let sum = level + matches + if strip > 0 { zero.load(&carry.0) } else { zero };
                    if is_cut {
                        (matches | level & !sum).highest_bit_as_one().store(&mut carry.0);
                    }
                    level = sum | (level ^ matches);
                }
                start += len;
            }
            (shared_len, common) = (shared_len + shared.ones(), common + (!level).ones());
        }
        targets.finish(
            [shared_len, common],
            distances,
            #[inline(always)]
            |own, [shared, common]| {
                finish([query.symbols.len() as f64, own], shared.real(), common.real())
            },
        );
        Ok(())
    }
}
