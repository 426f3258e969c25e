//! The codes of letters, and which codes of a text each code of a pattern accepts.

use fearless_simd::{dispatch, prelude::*, u8x16};
use rustc_hash::FxHashMap;

use crate::data::Symbol;
use crate::runtime::simd;

pub trait Coding: Sync {
    type Letter: Copy + Send + Sync + Into<Symbol>;

    /// Every code is below this.
    fn size(&self) -> usize;

    fn code(&self, letter: Self::Letter) -> usize;

    /// Appends the low byte of each letter's code, and returns the place of any foreign letter.
    fn encode(&self, letters: &[Self::Letter], into: &mut Vec<u8>) -> Option<usize>;

    /// Calls `accept` with each code of a text that matches this code of a pattern.
    fn for_each_match(&self, code: usize, mut accept: impl FnMut(usize)) {
        accept(code);
    }

    /// The code on the other strand.
    fn complement(&self, code: usize) -> usize {
        code
    }
}

/// DNA and protein are read in either case. There, a letter of the text matches if everything that
/// it may stand for does, so an unsequenced run of N or X matches only N or X.
#[derive(Clone, Copy, PartialEq)]
pub enum Alphabet {
    /// IUPAC codes, as sets with one bit each for A, C, G and T (or U).
    Dna,
    /// Each letter's place in the alphabet, and `*` for a stop.
    Protein,
    /// A byte is its own code.
    Bytes,
}

const FOREIGN: u8 = 0;
const STOP: u8 = 27;
/// A DNA code that no pattern accepts.
pub(super) const NO_BASE: u8 = 16;
/// Each letter stands at the place that is its set.
const BASES: &[u8; 16] = b" ACMGRSVTWYHKDBN";

/// The codes of letters, by their low five bits.
const DNA_CODES: [u8; 32] = {
    let (mut codes, mut set) = ([FOREIGN; 32], 1);
    while set < BASES.len() {
        codes[(BASES[set] & 31) as usize] = set as u8;
        set += 1;
    }
    codes[(b'U' & 31) as usize] = codes[(b'T' & 31) as usize];
    codes
};
const PROTEIN_CODES: [u8; 32] = {
    let (mut codes, mut place) = ([FOREIGN; 32], 1);
    while place <= 26 {
        codes[place] = place as u8;
        place += 1;
    }
    codes
};

impl Alphabet {
    pub fn knows(self, letter: Symbol) -> bool {
        u8::try_from(letter)
            .is_ok_and(|byte| self == Self::Bytes || self.code(byte) != FOREIGN.into())
    }

    /// Whether a letter of a pattern matches one of a text.
    pub fn accepts(self, pattern: u8, text: u8) -> bool {
        let mut is_match = false;
        self.for_each_match(self.code(pattern), |code| is_match |= code == self.code(text));
        is_match
    }

    /// The letter on the other strand of DNA, in the same case.
    pub fn complement_letter(letter: u8) -> u8 {
        BASES[Self::Dna.complement(Self::Dna.code(letter))] | (letter & 32)
    }

    /// The codes of the letters, and that of `*`.
    #[inline(always)]
    fn codes(self) -> (&'static [u8; 32], u8) {
        if self == Self::Dna { (&DNA_CODES, FOREIGN) } else { (&PROTEIN_CODES, STOP) }
    }

    #[inline(always)]
    fn encode_in_place<S: Simd>(self, simd: S, letters: &mut [u8]) {
        let (codes, stop) = self.codes();
        let low = S::u8s::block_splat(u8x16::from_slice(simd, &codes[..16]));
        let high = S::u8s::block_splat(u8x16::from_slice(simd, &codes[16..]));
        let (stop, foreign) = (S::u8s::splat(simd, stop), S::u8s::splat(simd, FOREIGN));
        let mut vectors = letters.chunks_exact_mut(S::u8s::LEN);
        for letters in &mut vectors {
            let bytes = S::u8s::from_slice(simd, letters);
            let codes = (bytes & 16).simd_eq(0).select(
                low.swizzle_dyn_within_blocks(bytes & 15),
                high.swizzle_dyn_within_blocks(bytes & 15),
            );
            let others = bytes.simd_eq(b'*').select(stop, foreign);
            (bytes & 0xc0).simd_eq(0x40).select(codes, others).store_slice(letters);
        }
        for letter in vectors.into_remainder() {
            *letter = self.code(*letter) as u8;
        }
    }
}

impl Coding for Alphabet {
    type Letter = u8;

    fn size(&self) -> usize {
        if *self == Self::Bytes { 256 } else { 32 }
    }

    #[inline(always)]
    fn code(&self, letter: u8) -> usize {
        let (codes, stop) = self.codes();
        usize::from(match letter {
            _ if *self == Self::Bytes => letter,
            0x40..0x80 => codes[usize::from(letter & 31)],
            b'*' => stop,
            _ => FOREIGN,
        })
    }

    fn encode(&self, letters: &[u8], into: &mut Vec<u8>) -> Option<usize> {
        let start = into.len();
        into.extend_from_slice(letters);
        if *self == Self::Bytes {
            return None;
        }
        dispatch!(simd::level(), simd => self.encode_in_place(simd, &mut into[start..]));
        memchr::memchr(FOREIGN, &into[start..])
    }

    fn for_each_match(&self, code: usize, mut accept: impl FnMut(usize)) {
        let residues: &[u8] = match (self, b'@' | code as u8) {
            (Self::Dna, _) => return (1..16).filter(|set| set & !code == 0).for_each(accept),
            (Self::Protein, b'X') => return (1..STOP.into()).for_each(accept),
            (Self::Protein, b'B') => b"BDN",
            (Self::Protein, b'Z') => b"ZEQ",
            (Self::Protein, b'J') => b"JIL",
            _ => return accept(code),
        };
        residues.iter().for_each(|&residue| accept(self.code(residue)));
    }

    #[inline]
    fn complement(&self, code: usize) -> usize {
        if *self == Self::Dna { usize::from((code as u8).reverse_bits() >> 4) } else { code }
    }
}

/// Numbers the symbols of one pattern from 1. Any other symbol is 0.
pub struct Numbering(FxHashMap<Symbol, usize>);

impl Numbering {
    pub fn of(pattern: &[Symbol]) -> Self {
        let mut numbers = FxHashMap::default();
        for &symbol in pattern {
            let next = numbers.len() + 1;
            numbers.entry(symbol).or_insert(next);
        }
        Self(numbers)
    }
}

impl Coding for Numbering {
    type Letter = Symbol;

    fn size(&self) -> usize {
        self.0.len() + 1
    }

    #[inline]
    fn code(&self, letter: Symbol) -> usize {
        self.0.get(&letter).copied().unwrap_or(0)
    }

    fn encode(&self, letters: &[Symbol], into: &mut Vec<u8>) -> Option<usize> {
        into.extend(letters.iter().map(|&letter| self.code(letter) as u8));
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vectors_encode_every_byte_as_one_at_a_time_does() {
        for level in simd::available() {
            simd::force(level);
            let bytes: Vec<_> = (0..=u8::MAX).collect();
            for (alphabet, letters) in [(Alphabet::Dna, 2 * 16), (Alphabet::Protein, 2 * 26 + 1)] {
                let mut codes = Vec::new();
                assert_eq!(alphabet.encode(&bytes, &mut codes), Some(0));
                assert!(
                    bytes
                        .iter()
                        .zip(&codes)
                        .all(|(&byte, &code)| alphabet.code(byte) == code.into())
                );
                assert_eq!(codes.iter().filter(|&&code| code != FOREIGN).count(), letters);
            }
        }
    }

    #[test]
    fn complements_keep_their_case() {
        assert_eq!(b"ACgtUrYNbD".map(Alphabet::complement_letter), *b"TGcaAyRNvH");
    }
}
