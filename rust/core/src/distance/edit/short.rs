//! The number of edits between two strings, one of which fits in a word.
//!
//! Idea: one SIMD comparison matches a symbol against the whole short string, so Myers' step needs
//! no table and suits any alphabet.
//! Cost: one step for each symbol of the other string.

use std::num::Wrapping;

use fearless_simd::{Simd, dispatch, prelude::*, u32x16};

use super::myers::Deltas;
use crate::data::Symbol;
use crate::runtime::simd;

/// The lengths of the common prefix of two strings, and of the common suffix of what it leaves.
#[inline]
fn common_ends(a: &[Symbol], b: &[Symbol]) -> (usize, usize) {
    let prefix = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    (
        prefix,
        a[prefix..].iter().rev().zip(b[prefix..].iter().rev()).take_while(|(a, b)| a == b).count(),
    )
}

/// The number of edits if either string fits in a word once common ends are dropped. Otherwise
/// what remains of the two, longer first.
#[inline]
pub fn count_short<'a>(a: &'a [Symbol], b: &'a [Symbol]) -> Result<usize, [&'a [Symbol]; 2]> {
    let (prefix, suffix) = common_ends(a, b);
    let (a, b) = (&a[prefix..a.len() - suffix], &b[prefix..b.len() - suffix]);
    let (longer, shorter) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    // The loop runs over the columns, so the longer string takes the rows if it fits.
    let (rows, columns) = if longer.len() <= 64 { (longer, shorter) } else { (shorter, longer) };
    match rows.len() {
        0 => Ok(columns.len()),
        1..=16 => Ok(dispatch!(simd::level(), simd => one_word::<_, 1>(simd, rows, columns))),
        17..=32 => Ok(dispatch!(simd::level(), simd => one_word::<_, 2>(simd, rows, columns))),
        33..=64 => Ok(dispatch!(simd::level(), simd => one_word::<_, 4>(simd, rows, columns))),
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
        column.step(Wrapping(matches), Deltas::RISING);
    }
    column.descend(columns.len(), rows.len())
}
