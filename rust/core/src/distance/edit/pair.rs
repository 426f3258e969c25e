//! The number of edits between one pair of strings.
//!
//! Idea: drop the common prefix and suffix, then run Myers' step. A short string is matched
//! against each symbol by one SIMD comparison, which needs no table and suits any alphabet. A long
//! one is cut into strips of rows, each swept across the band with a table of its own symbols.
//! Source: Myers (1999); Ukkonen (1985) for widening the band until it holds the answer.
//! Cost: length × distance / 64 steps, in linear memory.

use fearless_simd::{Simd, dispatch, prelude::*, u32x16};
use rustc_hash::FxHashMap;

use super::band::Band;
use super::myers::Deltas;
use crate::data::Symbol;
use crate::distance::blocks;
use crate::error::Result;
use crate::runtime::{Pulse, simd};

const WORD: usize = 64;
const STRIP_WORDS: usize = 4;
const STRIP: usize = STRIP_WORDS * WORD;

/// The number of edits if either string fits in a word once common ends are dropped. Otherwise
/// what remains of the two, longer first.
#[inline]
pub fn count_short<'a>(
    a: &'a [Symbol],
    b: &'a [Symbol],
) -> std::result::Result<usize, [&'a [Symbol]; 2]> {
    let prefix = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[prefix..], &b[prefix..]);
    let suffix = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[..a.len() - suffix], &b[..b.len() - suffix]);
    let (longer, shorter) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    // The loop runs over the columns, so the longer string takes the rows if it fits.
    let (rows, columns) = if longer.len() <= WORD { (longer, shorter) } else { (shorter, longer) };
    match rows.len() {
        0 => Ok(columns.len()),
        1..=16 => Ok(dispatch!(simd::level(), simd => one_word::<_, 1>(simd, rows, columns))),
        17..=32 => Ok(dispatch!(simd::level(), simd => one_word::<_, 2>(simd, rows, columns))),
        33..=WORD => Ok(dispatch!(simd::level(), simd => one_word::<_, 4>(simd, rows, columns))),
        _ => Err([longer, shorter]),
    }
}

#[inline(always)]
fn one_word<S: Simd, const VECTORS: usize>(simd: S, rows: &[Symbol], columns: &[Symbol]) -> usize {
    // Padding may match, but only in rows below the last, which never affect those above.
    let mut padded = [[0; 16]; VECTORS];
    padded.as_flattened_mut()[..rows.len()].copy_from_slice(rows);
    let mut column = Deltas::LEFT_BORDER;
    for &symbol in columns {
        let mut matches = 0;
        for (number, part) in padded.iter().enumerate() {
            matches |=
                u32x16::load_array_ref(simd, part).simd_eq(symbol).to_bitmask() << (16 * number);
        }
        column.step(matches, Deltas::TOP_BORDER);
    }
    column.descend(columns.len(), rows.len())
}

/// Counts edits, reusing its memory from pair to pair.
#[derive(Default)]
pub struct PairCounter {
    /// For each symbol, the rows of the current strip that hold it. All zero between strips.
    table: Vec<[u64; STRIP_WORDS]>,
    /// For each column, the horizontal difference under the last strip that reached it.
    across: Vec<[u8; 2]>,
}

impl PairCounter {
    /// The number of edits from `a` to `b`, or some number above `limit` if it is above it.
    pub fn count(
        &mut self,
        a: &[Symbol],
        b: &[Symbol],
        limit: usize,
        pulse: &mut Pulse,
    ) -> Result<usize> {
        pulse.spend(8 * (a.len() + b.len()))?;
        if a.len().abs_diff(b.len()) > limit {
            return Ok(limit + 1);
        }
        let [longer, shorter] = match count_short(a, b) {
            Ok(count) => return Ok(count),
            Err(rest) => rest,
        };
        let renumbered;
        let (mut rows, mut columns, mut alphabet) = (longer, shorter, 256);
        if longer.iter().chain(shorter).fold(0, |bits, symbol| bits | symbol) >= 256 {
            (renumbered, alphabet) = renumber(longer, shorter);
            (rows, columns) = renumbered.split_at(longer.len());
        }
        self.table.resize(self.table.len().max(alphabet), [0; STRIP_WORDS]);

        let mut guess = (rows.len() - columns.len()).max(STRIP);
        loop {
            // A narrow try is worth its cost only while it is far cheaper than the last one.
            if guess.saturating_mul(4) > limit.min(columns.len()) {
                guess = limit;
            }
            let count = dispatch!(simd::level(), _ => self.banded(rows, columns, guess, pulse))?;
            if count <= guess || guess == limit {
                return Ok(count);
            }
            // The count is that of a real path, so it bounds the answer.
            guess = count.min(guess * 4).min(limit);
        }
    }

    #[inline(always)]
    fn banded(
        &mut self,
        rows: &[Symbol],
        columns: &[Symbol],
        limit: usize,
        pulse: &mut Pulse,
    ) -> Result<usize> {
        let band = Band::new(rows.len(), columns.len()..=columns.len(), limit)
            .expect("the lengths are within the limit");
        self.across.clear();
        self.across.resize(columns.len(), [1, 0]);
        // The cell at the bottom right of the last strip. Beyond it, that row rises by one a column.
        let (mut corner, mut reached) = (0, 0);
        for strip in blocks(0..rows.len(), STRIP) {
            let span = band.columns(strip.clone());
            pulse.spend(20 * span.len())?;
            corner += span.end - reached;
            reached = span.end;
            let (strip, text) = (&rows[strip], &columns[span.clone()]);
            for (row, &symbol) in strip.iter().enumerate() {
                self.table[symbol as usize][row / WORD] |= 1 << (row % WORD);
            }
            let (table, across) = (&self.table[..], &mut self.across[span]);
            corner = match strip.len().div_ceil(WORD) {
                1 => sweep::<1>(table, text, across, corner, strip.len()),
                2 => sweep::<2>(table, text, across, corner, strip.len()),
                3 => sweep::<3>(table, text, across, corner, strip.len()),
                _ => sweep::<STRIP_WORDS>(table, text, across, corner, strip.len()),
            };
            for &symbol in strip {
                self.table[symbol as usize] = [0; STRIP_WORDS];
            }
        }
        Ok(corner)
    }
}

/// Moves one strip across `text`. Returns the cell `height` rows below the final `top` cell.
#[inline(always)]
fn sweep<const WORDS: usize>(
    table: &[[u64; STRIP_WORDS]],
    text: &[Symbol],
    across: &mut [[u8; 2]],
    top: usize,
    height: usize,
) -> usize {
    let mut column = [Deltas::LEFT_BORDER; WORDS];
    for (&symbol, across) in text.iter().zip(across) {
        let mut carry = Deltas { plus: across[0].into(), minus: across[1].into() };
        for (word, &matches) in column.iter_mut().zip(&table[symbol as usize]) {
            carry = word.step(matches, carry);
        }
        *across = [carry.plus as u8, carry.minus as u8];
    }
    column
        .iter()
        .zip(blocks(0..height, WORD))
        .fold(top, |top, (word, rows)| word.descend(top, rows.len()))
}

/// Both strings end to end with their symbols numbered from 0, and how many symbols there are.
fn renumber(a: &[Symbol], b: &[Symbol]) -> (Vec<Symbol>, usize) {
    let mut numbers = FxHashMap::default();
    let symbols = a.iter().chain(b).map(|&symbol| {
        let next = numbers.len() as Symbol;
        *numbers.entry(symbol).or_insert(next)
    });
    (symbols.collect(), numbers.len())
}
