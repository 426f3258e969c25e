//! IUPAC nucleotide codes as sets of bases, with one bit each for A, C, G and T (or U).

use fearless_simd::{dispatch, prelude::*, u8x16};

use crate::runtime::simd;

/// The code of anything that is no IUPAC letter. It matches nothing.
pub const INVALID: u8 = 16;
/// The code of a FASTA header, which no occurrence may cross.
pub const BARRIER: u8 = 32 | INVALID;

/// The code of each letter, by its position in the alphabet, counting from 1.
const CODES: [u8; 32] = {
    // Each letter stands at the position that is its set.
    let letters = b" ACMGRSVTWYHKDBN";
    let (mut codes, mut set) = ([INVALID; 32], 1);
    while set < letters.len() {
        codes[(letters[set] & 31) as usize] = set as u8;
        set += 1;
    }
    codes[(b'U' & 31) as usize] = 8;
    codes
};

/// Turns letters of either case into codes.
pub fn encode(letters: &mut [u8]) {
    dispatch!(simd::level(), simd => encode_with(simd, letters));
}

#[inline(always)]
fn encode_with<S: Simd>(simd: S, letters: &mut [u8]) {
    let [low, high] = [0, 16]
        .map(|start| S::u8s::block_splat(u8x16::from_slice(simd, &CODES[start..start + 16])));
    let mut vectors = letters.chunks_exact_mut(S::u8s::LEN);
    for letters in &mut vectors {
        let bytes = S::u8s::from_slice(simd, letters);
        let codes = (bytes & 16).simd_eq(0).select(
            low.swizzle_dyn_within_blocks(bytes & 15),
            high.swizzle_dyn_within_blocks(bytes & 15),
        );
        (bytes & 0xc0)
            .simd_eq(0x40)
            .select(codes, S::u8s::splat(simd, INVALID))
            .store_slice(letters);
    }
    for letter in vectors.into_remainder() {
        *letter = if *letter & 0xc0 == 0x40 { CODES[usize::from(*letter & 31)] } else { INVALID };
    }
}

pub fn codes(symbols: &[u32]) -> Vec<u8> {
    let mut codes: Vec<_> = symbols.iter().map(|&symbol| narrow(symbol)).collect();
    encode(&mut codes);
    codes
}

/// A symbol as a byte for `encode`. One that is too large becomes one that is no letter either.
#[inline]
pub fn narrow(symbol: u32) -> u8 {
    symbol.min(u8::MAX.into()) as u8
}

pub(super) fn reverse_complement(codes: &[u8]) -> Vec<u8> {
    codes.iter().rev().map(|code| code.reverse_bits() >> 4).collect()
}
