//! A pattern on one strand, in the forms that the screen and the matcher read.

use super::alphabet::Coding;

/// The bytes that a position of a pattern accepts: those that equal `want` in the bits of `care`.
///
/// That is exact for DNA and bytes. For other codings it accepts too much, which suits a screen.
#[derive(Clone, Copy, PartialEq)]
pub struct Class {
    pub care: u8,
    pub want: u8,
}

impl Class {
    pub fn of(coding: &impl Coding, code: usize) -> Self {
        let (mut in_any, mut in_all) = (0, u8::MAX);
        coding.for_each_match(code, |code| {
            (in_any, in_all) = (in_any | code as u8, in_all & code as u8)
        });
        let used_bits = (coding.size().next_power_of_two() - 1) as u8;
        Self { care: !(in_any ^ in_all) & used_bits, want: in_all }
    }
}

/// For each code of a text, a bit for each position of a pattern that accepts it.
pub struct Masks {
    pub len: usize,
    words: usize,
    bits: Vec<u64>,
}

impl Masks {
    pub fn new(coding: &impl Coding, codes: impl ExactSizeIterator<Item = usize>) -> Self {
        let (len, words) = (codes.len(), codes.len().div_ceil(64));
        let mut bits = vec![0; coding.size() * words];
        for (position, code) in codes.enumerate() {
            coding.for_each_match(code, |code| {
                bits[code * words + position / 64] |= 1 << (position % 64)
            });
        }
        Self { len, words, bits }
    }

    #[inline]
    pub fn of(&self, code: usize) -> &[u64] {
        &self.bits[code * self.words..][..self.words]
    }

    #[inline]
    pub fn accepts(&self, position: usize, code: usize) -> bool {
        self.bits[code * self.words + position / 64] >> (position % 64) & 1 == 1
    }
}

pub struct Pattern {
    pub codes: Vec<usize>,
    pub forward: Masks,
    /// The masks of the reversed pattern.
    pub backward: Masks,
}

impl Pattern {
    pub fn new(coding: &impl Coding, codes: Vec<usize>) -> Self {
        let forward = Masks::new(coding, codes.iter().copied());
        Self { forward, backward: Masks::new(coding, codes.iter().rev().copied()), codes }
    }

    /// About how much memory a pattern of `len` letters takes.
    pub fn bytes(coding: &impl Coding, len: usize) -> usize {
        256 + 10 * len + 16 * coding.size() * len.div_ceil(64)
    }

    pub fn len(&self) -> usize {
        self.codes.len()
    }

    /// At most `limit`, and too few to match nothing at all, which would match everywhere.
    pub fn edits_within(&self, limit: usize) -> usize {
        limit.min(self.len() - 1)
    }
}
