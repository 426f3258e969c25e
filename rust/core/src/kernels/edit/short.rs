//! The number of edits between two strings, one of which fits in a word.
//!
//! Idea: one SIMD comparison matches a symbol against the whole short string, so Myers' step needs
//! no table and suits any alphabet.
//! Cost: one step for each symbol of the other string.

use std::num::Wrapping;

use fearless_simd::{Simd, dispatch, prelude::*, u32x16};

use super::myers::{Deltas, Trail};
use crate::data::Symbol;
use crate::runtime::simd;

pub const MAX_SHORT_LEN: usize = 64;

/// Equal runs are compared this many symbols at a time.
const STRIDE: usize = 8;

#[inline]
pub fn common_prefix(a: &[Symbol], b: &[Symbol]) -> usize {
    if a.first() != b.first() {
        return 0;
    }
    let strides = a.as_chunks::<STRIDE>().0.iter().zip(b.as_chunks::<STRIDE>().0);
    let whole = STRIDE * strides.take_while(|(a, b)| a == b).count();
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(a, b)| a == b).count()
}

#[inline]
fn common_suffix(a: &[Symbol], b: &[Symbol]) -> usize {
    if a.last() != b.last() {
        return 0;
    }
    let strides = a.rchunks_exact(STRIDE).zip(b.rchunks_exact(STRIDE));
    let whole =
        STRIDE * strides.take_while(|(a, b)| a.first_chunk::<STRIDE>() == b.first_chunk()).count();
    let (a, b) = (&a[..a.len() - whole], &b[..b.len() - whole]);
    whole + a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count()
}

/// The lengths of the common prefix of two strings, and of the common suffix of what it leaves.
#[inline]
pub fn common_ends(a: &[Symbol], b: &[Symbol]) -> (usize, usize) {
    let prefix = common_prefix(a, b);
    (prefix, common_suffix(&a[prefix..], &b[prefix..]))
}

/// The number of edits if either string fits in a word once common ends are dropped. Otherwise
/// what remains of the two, longer first.
#[inline]
pub fn count_short<'a>(
    a: &'a [Symbol],
    b: &'a [Symbol],
    transposes: bool,
) -> Result<usize, [&'a [Symbol]; 2]> {
    let (prefix, suffix) = common_ends(a, b);
    let (a, b) = (&a[prefix..a.len() - suffix], &b[prefix..b.len() - suffix]);
    let (longer, shorter) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    // The loop runs over the columns, so the longer string takes the rows if it fits.
    let (rows, columns) =
        if longer.len() <= MAX_SHORT_LEN { (longer, shorter) } else { (shorter, longer) };
    match rows.len() {
        0 => Ok(columns.len()),
        1..=MAX_SHORT_LEN => {
            Ok(dispatch!(simd::level(), simd => Short::new(rows).count(simd, columns, transposes)))
        }
        _ => Err([longer, shorter]),
    }
}

/// A string of 1 to 64 symbols, ready to be compared with others.
pub struct Short {
    /// Padding may match, but only in rows below the last, which never affect those above.
    padded: [[Symbol; 16]; MAX_SHORT_LEN / 16],
    len: usize,
}

impl Short {
    #[inline(always)]
    pub fn new(symbols: &[Symbol]) -> Self {
        let mut short = Self { padded: Default::default(), len: symbols.len() };
        short.padded.as_flattened_mut()[..symbols.len()].copy_from_slice(symbols);
        short
    }

    #[inline(always)]
    pub fn count<S: Simd, T: Copy + Into<Symbol>>(
        &self,
        simd: S,
        columns: &[T],
        transposes: bool,
    ) -> usize {
        match self.len {
            ..=16 => self.count_in::<S, T, 1>(simd, columns, transposes),
            17..=32 => self.count_in::<S, T, 2>(simd, columns, transposes),
            _ => self.count_in::<S, T, 4>(simd, columns, transposes),
        }
    }

    #[inline(always)]
    fn count_in<S: Simd, T: Copy + Into<Symbol>, const VECTORS: usize>(
        &self,
        simd: S,
        columns: &[T],
        transposes: bool,
    ) -> usize {
        let (mut column, mut trail) = (Deltas::LEFT_BORDER, Trail::default());
        for &symbol in columns {
            let matches = Wrapping(self.matches::<S, VECTORS>(simd, symbol.into()));
            column.step_top(matches, Deltas::RISING, transposes.then_some(&mut trail));
        }
        column.descend(columns.len(), self.len)
    }

    /// [`Self::matches`] with as few vectors as the string needs.
    #[inline(always)]
    pub fn matches_any_length<S: Simd>(&self, simd: S, symbol: Symbol) -> u64 {
        if self.len <= 16 {
            self.matches::<S, 1>(simd, symbol)
        } else {
            self.matches::<S, 4>(simd, symbol)
        }
    }

    /// A bit for each position, among the first `16 * VECTORS`, that holds `symbol`.
    #[inline(always)]
    pub fn matches<S: Simd, const VECTORS: usize>(&self, simd: S, symbol: Symbol) -> u64 {
        let mut matches = 0;
        for (number, part) in self.padded[..VECTORS].iter().enumerate() {
            matches |=
                u32x16::load_array_ref(simd, part).simd_eq(symbol).to_bitmask() << (16 * number);
        }
        matches
    }
}
