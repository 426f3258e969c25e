//! The longest common subsequence, which gives the distance when substituting never pays.
//!
//! Idea: a column of its table rises by 0 or 1 from row to row. One addition moves every rise of a
//! word to the first match above it, and the carry passes that on to the next word.
//! Source: Allison and Dix (1986), in the formulation of Hyyrö (2004).
//! Cost: about four word operations for 64 cells of the band, in linear memory.

use fearless_simd::Simd;

use super::band::Band;
use super::short::Short;
use crate::data::Symbol;
use crate::error::Result;
use crate::kernels::blocks;
use crate::runtime::Checkpoint;

const WORD: usize = 64;

/// The length of the longest common subsequence, or less if the band misses it. Every symbol
/// indexes `table`, which is left as it was found: all zero.
pub fn longest_common<const WORDS: usize>(
    [rows, columns]: [&[Symbol]; 2],
    band: Band,
    table: &mut [[u64; WORDS]],
    carries: &mut Vec<i8>,
    checkpoint: &mut Checkpoint,
) -> Result<usize> {
    carries.clear();
    carries.resize(columns.len(), 0);
    let mut length = 0;
    for strip in blocks(0..rows.len(), WORDS * WORD) {
        let (symbols, span) = (&rows[strip.clone()], band.columns(strip));
        checkpoint.spend(12 * span.len())?;
        for (row, &symbol) in symbols.iter().enumerate() {
            table[symbol as usize][row / WORD] |= 1 << (row % WORD);
        }
        let (text, carries) = (&columns[span.clone()], &mut carries[span]);
        length += match symbols.len().div_ceil(WORD) {
            1 => cross::<1, WORDS>(table, text, carries),
            2..=3 => cross::<3, WORDS>(table, text, carries),
            _ => cross::<WORDS, WORDS>(table, text, carries),
        };
        for &symbol in symbols {
            table[symbol as usize] = [0; WORDS];
        }
    }
    Ok(length)
}

/// The same for at most a word of rows, which needs no table.
#[inline(always)]
pub fn longest_common_short<S: Simd>(simd: S, rows: &[Symbol], columns: &[Symbol]) -> usize {
    let (short, mut level) = (Short::new(rows), u64::MAX);
    let in_rows = u64::MAX.unbounded_shr((WORD - rows.len()) as u32);
    for &symbol in columns {
        step(&mut level, short.matches_any_length(simd, symbol) & in_rows, 0);
    }
    level.count_zeros() as usize
}

/// Moves one word past a column, and returns the carry to the next word. A rise is a zero.
#[inline(always)]
fn step(level: &mut u64, matches: u64, carry: u128) -> u128 {
    let sum = u128::from(*level) + u128::from(*level & matches) + carry;
    *level = sum as u64 | *level & !matches;
    sum >> WORD
}

/// Moves the first `USED` words of a strip across `text`, and returns the rises that they end with.
#[inline]
fn cross<const USED: usize, const WORDS: usize>(
    table: &[[u64; WORDS]],
    text: &[Symbol],
    carries: &mut [i8],
) -> usize {
    let mut level = [u64::MAX; USED];
    for (&symbol, passed) in text.iter().zip(carries) {
        let mut carry = *passed as u128;
        for (level, &matches) in level.iter_mut().zip(&table[symbol as usize]) {
            carry = step(level, matches, carry);
        }
        *passed = carry as i8;
    }
    level.iter().map(|level| level.count_zeros() as usize).sum()
}
