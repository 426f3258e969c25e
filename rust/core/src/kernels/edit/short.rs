//! The number of edits between two strings, one of which fits in a word.
//!
//! Idea: one SIMD comparison matches a symbol against the whole short string, so Myers' step needs
//! no table and suits any alphabet.
//! Cost: one step for each symbol of the other string.

use std::num::Wrapping;

use fearless_simd::{Simd, dispatch, prelude::*, u8x64, u32x16};

use super::ends::{share_an_end, trimmed};
use super::myers::{Deltas, Rule, Strip};
use super::planes::{WORD, differing_bits};
use super::whole;
use crate::data::Symbol;
use crate::runtime::simd;

pub const MAX_SHORT_LEN: usize = WORD;

/// The number of edits between two strings, of which the shorter fits in a word.
#[inline]
pub fn count_short(longer: &[Symbol], shorter: &[Symbol], rule: Rule) -> usize {
    if shorter.is_empty() {
        return longer.len();
    }
    // The loop runs over the columns, so the longer string takes the rows if it fits.
    let (rows, columns) =
        if longer.len() <= MAX_SHORT_LEN { (longer, shorter) } else { (shorter, longer) };
    dispatch!(simd::level(), simd => Short::new(rows).count(simd, columns, rule))
}

/// A string of up to 64 symbols, ready to be compared with others.
#[derive(Default)]
pub struct Short {
    /// Padding may match, but only in rows below the last, which never affect those above.
    padded: [[Symbol; 16]; MAX_SHORT_LEN / 16],
    len: usize,
}

impl Short {
    pub const MAX_LEN: usize = MAX_SHORT_LEN;

    #[inline(always)]
    pub fn new(symbols: &[Symbol]) -> Self {
        let mut short = Self::default();
        short.resized(symbols.len()).copy_from_slice(symbols);
        short
    }

    /// Sets the length, and returns the symbols for the caller to write.
    #[inline(always)]
    pub fn resized(&mut self, len: usize) -> &mut [Symbol] {
        self.len = len;
        &mut self.padded.as_flattened_mut()[..len]
    }

    #[inline(always)]
    pub fn symbols(&self) -> &[Symbol] {
        &self.padded.as_flattened()[..self.len]
    }

    /// The number of edits to a string that is no longer than this one.
    #[inline]
    pub fn edits_to(&self, shorter: &Self, rule: Rule) -> usize {
        if share_an_end(self.symbols(), shorter.symbols()) {
            let (_, [longer, shorter]) = trimmed(self.symbols(), shorter.symbols());
            return count_short(longer, shorter, rule);
        }
        dispatch!(simd::level(), simd => self.count(simd, shorter.symbols(), rule))
    }

    /// The cost of turning this string into one that is no longer, by small whole weights.
    #[inline]
    pub fn cost_to(&self, shorter: &Self, weights: [u16; 3]) -> i64 {
        let weights @ [insert, delete, substitute] = weights.map(i64::from);
        if substitute < insert + delete {
            return whole::short_distance(weights, self.symbols(), shorter.symbols());
        }
        let gap = self.len - shorter.len;
        let pairs = (self.edits_to(shorter, Rule::Gaps) - gap) / 2;
        gap as i64 * delete + pairs as i64 * (insert + delete)
    }

    /// There must be a row.
    #[inline(always)]
    fn count<S: Simd>(&self, simd: S, columns: &[Symbol], rule: Rule) -> usize {
        rule.fixed(
            #[inline(always)]
            |rule| self.cross(simd, columns, rule, |_| {}),
        )
    }

    /// The number of edits. For each column, `record` is given the cells that exceed their
    /// diagonal neighbours under [`Rule::Edits`], and those that exceed the cells above.
    #[inline(always)]
    pub fn cross<S: Simd>(
        &self,
        simd: S,
        columns: &[Symbol],
        rule: Rule,
        record: impl FnMut([u64; 2]),
    ) -> usize {
        match self.len {
            ..=16 => self.cross_in::<S, 1>(simd, columns, rule, record),
            17..=32 => self.cross_in::<S, 2>(simd, columns, rule, record),
            _ => self.cross_in::<S, 4>(simd, columns, rule, record),
        }
    }

    #[inline(always)]
    fn cross_in<S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        columns: &[Symbol],
        rule: Rule,
        mut record: impl FnMut([u64; 2]),
    ) -> usize {
        let mut table = Strip::new(Wrapping(0));
        for &symbol in columns {
            let matches = Wrapping(matches(simd, &self.padded[..VECTORS], symbol));
            let rises = table.column.rises(matches, Deltas::RISING);
            table.step_top(matches, rule, Wrapping(1));
            record([rises.0, table.column.plus.0]);
        }
        table.column.descend(columns.len(), self.len)
    }

    /// [`matches`] with as few vectors as the string needs.
    #[inline(always)]
    pub fn matches_any_length<S: Simd>(&self, simd: S, symbol: Symbol) -> u64 {
        if self.len <= 16 {
            matches(simd, &self.padded[..1], symbol)
        } else {
            matches(simd, &self.padded, symbol)
        }
    }
}

/// A bit for each of up to 64 rows that holds `symbol`.
#[inline(always)]
pub fn matches<S: Simd>(simd: S, rows: &[[Symbol; 16]], symbol: Symbol) -> u64 {
    let mut matches = 0;
    for (number, part) in rows.iter().enumerate() {
        matches |= u32x16::load_array_ref(simd, part).simd_eq(symbol).to_bitmask() << (16 * number);
    }
    matches
}

/// The number of edits, if the rows fit in two words and the symbols differ only in their low byte.
#[inline(always)]
pub fn count_in_two_words<S: Simd>(
    simd: S,
    [rows, columns]: [&[Symbol]; 2],
    rule: Rule,
) -> Option<usize> {
    if !(MAX_SHORT_LEN + 1..=2 * MAX_SHORT_LEN).contains(&rows.len())
        || differing_bits(rows, columns) > 255
    {
        return None;
    }
    // The second word is read so that it ends with the rows, and its matches are then shifted.
    let (mut words, spare) = ([[0; MAX_SHORT_LEN]; 2], 2 * MAX_SHORT_LEN - rows.len());
    for (bytes, start) in words.iter_mut().zip([0, rows.len() - MAX_SHORT_LEN]) {
        for (byte, &symbol) in bytes.iter_mut().zip(&rows[start..][..MAX_SHORT_LEN]) {
            *byte = symbol as u8;
        }
    }
    let (upper, lower) = (u8x64::load_array(simd, words[0]), u8x64::load_array(simd, words[1]));
    let Deltas { plus, minus } = rule.fixed(
        #[inline(always)]
        |rule| {
            let mut table = Strip::new(Wrapping(0));
            for &symbol in columns {
                let matches = u128::from(upper.simd_eq(symbol as u8).to_bitmask())
                    | u128::from(lower.simd_eq(symbol as u8).to_bitmask() >> spare) << 64;
                table.step_top(Wrapping(matches), rule, Wrapping(1));
            }
            table.column
        },
    );
    let count = |bits: Wrapping<u128>| (bits.0 << spare).count_ones() as usize;
    Some(columns.len() + count(plus) - count(minus))
}
