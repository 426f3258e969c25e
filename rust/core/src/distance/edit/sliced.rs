//! Edit counts from one query to a whole group of strings, one string in each bit of a vector.
//!
//! Idea: neighbouring cells of the edit table differ by -1, 0 or +1, so a cell is a Boolean
//! function of five bits. Giving every string one bit position evaluates 128 to 512 tables at
//! once, with no additions, no shifts and no bits lost to padding a string to a word.
//! Source: the cell logic of Myers (1999), bit-sliced in the manner of Biham (1997).
//! Cost: eight vector operations for a cell, over the band that the limit allows.

use fearless_simd::prelude::*;

use super::band::Band;
use super::bits::{Bits, add_up, transpose};
use super::packed::Group;

/// Rows of the table that advance together, with their vertical differences in registers.
const ROWS: usize = 4;
const MISMATCH_CACHE_BYTES: usize = 1 << 21;
const NO_SLOT: u32 = u32::MAX;

/// A difference between neighbouring cells, for every string.
#[derive(Clone, Copy)]
struct Delta<V> {
    plus: V,
    minus: V,
}

/// The memory that the kernel works in.
pub struct Slicer<S: Simd> {
    simd: S,
    /// Rows of `longest` vectors: which strings differ from one symbol at each position.
    mismatches: Vec<Bits<S>>,
    slot_of_code: Vec<u32>,
    cached_codes: Vec<u32>,
    across: Vec<Delta<Bits<S>>>,
    terms: Vec<Bits<S>>,
}

impl<S: Simd> Slicer<S> {
    pub const LANES: usize = S::u8s::LEN * 8;

    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let (mismatches, slot_of_code, cached_codes, across, terms) = Default::default();
        Self { simd, mismatches, slot_of_code, cached_codes, across, terms }
    }

    /// Must be called before the first query of each group.
    #[inline(always)]
    pub fn start_group(&mut self, alphabet_len: usize) {
        self.forget();
        self.slot_of_code.resize(alphabet_len, NO_SLOT);
    }

    #[inline(always)]
    fn forget(&mut self) {
        for code in self.cached_codes.drain(..) {
            self.slot_of_code[code as usize] = NO_SLOT;
        }
    }

    /// Writes `LANES` counts. One that is above the band's limit may be too high.
    #[inline(always)]
    pub fn count(&mut self, group: &Group, query: &[u32], band: Band, counts: &mut [u16]) {
        let zero = Bits::<S>::splat(self.simd, 0);
        self.across.clear();
        self.across.resize(group.longest, Delta { plus: !zero, minus: zero });
        let (quads, rest) = query.as_chunks::<ROWS>();
        for (number, codes) in quads.iter().enumerate() {
            self.advance(group, codes, number * ROWS, band);
        }
        let done = quads.len() * ROWS;
        match *rest {
            [a] => self.advance(group, &[a], done, band),
            [a, b] => self.advance(group, &[a, b], done, band),
            [a, b, c] => self.advance(group, &[a, b, c], done, band),
            _ => {}
        }
        self.total(group, query.len(), counts);
    }

    /// Moves the horizontal differences down by one row for each code.
    #[inline(always)]
    fn advance<const N: usize>(
        &mut self,
        group: &Group,
        codes: &[u32; N],
        done: usize,
        band: Band,
    ) {
        if self.cached_codes.len() * group.longest * S::u8s::LEN > MISMATCH_CACHE_BYTES {
            self.forget();
        }
        let span = band.columns(done..done + N);
        let mut starts = [0; N];
        for (start, &code) in starts.iter_mut().zip(codes) {
            if self.slot_of_code[code as usize] == NO_SLOT {
                self.simd.vectorize(
                    #[inline(always)]
                    || self.compare(group, code),
                );
            }
            *start = self.slot_of_code[code as usize] as usize + span.start;
        }
        let across = &mut self.across[span];
        let mut mismatches = [&self.mismatches[..0]; N];
        for (row, start) in mismatches.iter_mut().zip(starts) {
            *row = &self.mismatches[start..][..across.len()];
        }
        let zero = Bits::<S>::splat(self.simd, 0);
        let mut down = [Delta { plus: !zero, minus: zero }; N];
        for (column, across) in across.iter_mut().enumerate() {
            let mut above = *across;
            for (left, mismatches) in down.iter_mut().zip(mismatches) {
                let rises = mismatches[column] & !(above.minus | left.minus);
                (above, *left) = (beyond::<S>(rises, *left), beyond::<S>(rises, above));
            }
            *across = above;
        }
    }

    /// Adds to the cache the row of mismatches with one code.
    #[inline(always)]
    fn compare(&mut self, group: &Group, code: u32) {
        let (simd, words) = (self.simd, Bits::<S>::LEN);
        let start = self.cached_codes.len() * group.longest;
        self.slot_of_code[code as usize] = start as u32;
        self.cached_codes.push(code);
        // A code too long for the group's planes was first seen in another group.
        let is_foreign = u64::from(code) >> group.depth != 0;
        let initial = Bits::<S>::splat(simd, if is_foreign { !0 } else { 0 });
        self.mismatches.resize(self.mismatches.len().max(start + group.longest), initial);
        let mut wanted = [0; 32];
        for (bit, wanted) in wanted[..group.depth].iter_mut().enumerate() {
            *wanted = u64::from(code >> bit & 1).wrapping_neg();
        }
        for (mismatch, planes) in
            self.mismatches[start..].iter_mut().zip(group.planes.chunks_exact(group.depth * words))
        {
            let mut differs = initial;
            for (plane, &wanted) in planes.chunks_exact(words).zip(&wanted) {
                differs |= Bits::<S>::from_slice(simd, plane) ^ wanted;
            }
            *mismatch = differs;
        }
    }

    /// Follows the last row to the end of each string: the query's length plus the differences.
    #[inline(always)]
    fn total(&mut self, group: &Group, height: usize, counts: &mut [u16]) {
        let (simd, zero) = (self.simd, Bits::<S>::splat(self.simd, 0));
        let reaches = group.reaches.chunks_exact(Bits::<S>::LEN);
        for (delta, reaches) in self.across[group.shortest..].iter_mut().zip(reaches) {
            let reaches = Bits::<S>::from_slice(simd, reaches);
            *delta = Delta { plus: delta.plus & reaches, minus: delta.minus & reaches };
        }
        // Each column adds its difference plus one, so that the sum is never negative.
        let mut ones = zero;
        self.terms.resize(group.longest, zero);
        for (two, delta) in self.terms.iter_mut().zip(&self.across) {
            let level = !(delta.plus | delta.minus);
            *two = delta.plus | (level & ones);
            ones ^= level;
        }
        let mut planes = [[zero; 8]; 2];
        planes[0][0] = ones;
        add_up::<S>(&mut self.terms, &mut planes.as_flattened_mut()[1..]);
        let [low, high] = &mut planes;
        transpose::<S>(low);
        if 2 * group.longest > 255 {
            transpose::<S>(high);
        }
        let offset = (height as u16).wrapping_sub(group.longest as u16);
        let half = S::u16s::LEN;
        for (number, counts) in counts[..Self::LANES].chunks_exact_mut(2 * half).enumerate() {
            let (first, second) =
                low[number].bitcast::<S::u8s>().interleave(high[number].bitcast::<S::u8s>());
            (first.bitcast::<S::u16s>() + offset).store_slice(&mut counts[..half]);
            (second.bitcast::<S::u16s>() + offset).store_slice(&mut counts[half..]);
        }
    }
}

/// The difference on the far side of a cell: whether the cell `rises` over its diagonal
/// neighbour, minus the difference that enters from the perpendicular side.
#[inline(always)]
fn beyond<S: Simd>(rises: Bits<S>, entering: Delta<Bits<S>>) -> Delta<Bits<S>> {
    Delta { plus: entering.minus | (rises & !entering.plus), minus: entering.plus & !rises }
}
