//! A long string as bit planes: for each bit that tells symbols apart, the rows that have it set.
//!
//! Two planes suffice for DNA, five for proteins, and about seven for English.

use fearless_simd::{prelude::*, u32x16};

use crate::data::Symbol;

pub const WORD: usize = 64;
/// Zeros after each plane, so that a wave may read past the last row.
pub const PADDING: usize = 32;
/// For fewer rows, looking for needless planes would take longer than comparing them does.
const MIN_LEN_TO_THIN: usize = 2048;

#[derive(Default)]
pub struct Planes {
    bits: Vec<u32>,
    words: Vec<u64>,
    stride: usize,
    /// The number of rows.
    pub len: usize,
}

impl Planes {
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, rows: &[Symbol], columns: &[Symbol]) {
        let telling = telling_bits(rows, columns);
        self.bits.clear();
        self.bits.extend((0..Symbol::BITS).filter(|bit| telling >> bit & 1 == 1));
        (self.len, self.stride) = (rows.len(), rows.len().div_ceil(WORD) + PADDING);
        self.words.clear();
        self.words.resize(self.bits.len() * self.stride, 0);
        let ((whole, rest), mut last) = (rows.as_chunks::<WORD>(), [0; WORD]);
        last[..rest.len()].copy_from_slice(rest);
        for (word, symbols) in whole.iter().chain([&last]).enumerate() {
            for (plane, &bit) in self.bits.iter().enumerate() {
                let mut unset = 0;
                for (number, part) in symbols.as_chunks::<16>().0.iter().enumerate() {
                    let is_unset = (u32x16::load_array_ref(simd, part) & (1 << bit)).simd_eq(0);
                    unset |= is_unset.to_bitmask() << (16 * number);
                }
                self.words[plane * self.stride + word] = !unset;
            }
        }
    }

    /// Which bit of a symbol each plane holds.
    #[inline(always)]
    pub fn bits(&self) -> &[u32] {
        &self.bits
    }

    /// Some words of a plane, from `word` on.
    #[inline(always)]
    pub fn words_from<const N: usize>(&self, plane: usize, word: usize) -> &[u64; N] {
        self.words[plane * self.stride + word..].first_chunk().expect("planes are padded")
    }
}

/// The bits in which any symbols of two strings differ.
#[inline(always)]
pub fn differing_bits(rows: &[Symbol], columns: &[Symbol]) -> Symbol {
    let (any, mut bits) = (rows.first().copied().unwrap_or(0), 0);
    for string in [rows, columns] {
        for symbol in string {
            bits |= symbol ^ any;
        }
    }
    bits
}

/// Some bits, in at least one of which any two unequal symbols of the strings differ.
#[inline(always)]
fn telling_bits(rows: &[Symbol], columns: &[Symbol]) -> Symbol {
    let mut telling = differing_bits(rows, columns);
    if telling > 255 || rows.len() < MIN_LEN_TO_THIN {
        return telling;
    }
    let mut is_used = [false; 256];
    for string in [rows, columns] {
        string.iter().for_each(|&symbol| is_used[symbol as usize % 256] = true);
    }
    let tells_apart = |bits: Symbol| {
        let mut is_taken = [false; 256];
        let mut used = (0..256).filter(|&byte| is_used[byte]);
        used.all(|byte| !std::mem::replace(&mut is_taken[byte & bits as usize], true))
    };
    for bit in (0..8).rev() {
        if telling >> bit & 1 == 1 && tells_apart(telling ^ 1 << bit) {
            telling ^= 1 << bit;
        }
    }
    telling
}
