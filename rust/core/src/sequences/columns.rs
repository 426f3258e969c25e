//! Moves patterns across many stretches of text at once, one stretch in each bit of a vector.
//!
//! Idea: transposing the text into bit planes lets the bit-sliced cell of the edit table serve 128
//! to 512 stretches. A bit-sliced counter follows the last row, and its sign marks the occurrences.
//! Cost: eight vector operations for each symbol of the pattern and column of the stretches.

use fearless_simd::prelude::*;

use super::pattern::Class;
use crate::kernels::edit::bits::{Bits, add_up, to_numbers, transpose, transpose_bytes};
use crate::kernels::edit::cell::{Across, cross};

/// Columns that advance together, with their differences in registers.
const QUAD: usize = 4;
/// Columns are transposed this many at a time, so their number is always a multiple of it.
pub const COLUMN_STEP: usize = 8;
/// The most columns to load at once, which keeps their mismatches in cache.
pub const MAX_COLUMNS: usize = 128;
/// Stretches are read a whole vector at a time.
pub const OVERREAD: usize = 64;

/// Some consecutive columns of every stretch, as mismatches with each class that the patterns use.
pub struct Columns<S: Simd> {
    simd: S,
    classes: Vec<Class>,
    /// For each four columns, the mismatches of each class.
    mismatches: Vec<[Bits<S>; QUAD]>,
    /// For each of the next few steps, its eight bytes of every stretch.
    gathered: Vec<[[Bits<S>; 8]; 8]>,
}

/// One pattern's place in every stretch.
pub struct Cursor<S: Simd> {
    /// The number of each position's class.
    classes: Vec<usize>,
    column: Vec<Across<S, 2>>,
    /// The planes of the score minus a baseline, in two's complement.
    counter: Vec<Bits<S>>,
    /// Whether an occurrence must start in the first column.
    is_anchored: bool,
}

impl<S: Simd> Columns<S> {
    pub const LANES: usize = S::u8s::LEN * 8;

    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let gathered = vec![[[Bits::<S>::splat(simd, 0); 8]; 8]; Bits::<S>::LEN];
        Self { simd, classes: Vec::new(), mismatches: Vec::new(), gathered }
    }

    /// A cursor at the start of the stretches, whose counter is `excess`. All must be made before a load.
    /// An anchored one may cross twice as many columns as the pattern is long, rounded up to a step.
    #[inline(always)]
    pub fn cursor(&mut self, pattern: &[Class], excess: usize, is_anchored: bool) -> Cursor<S> {
        let mut classes = Vec::with_capacity(pattern.len());
        for class in pattern {
            classes.push(self.classes.iter().position(|known| known == class).unwrap_or_else(
                || {
                    self.classes.push(*class);
                    self.classes.len() - 1
                },
            ));
        }
        let plane =
            |bit: u32| Bits::<S>::splat(self.simd, ((excess >> bit & 1) as u64).wrapping_neg());
        let largest = if is_anchored { 2 * pattern.len() + COLUMN_STEP } else { pattern.len() };
        let counter = (0..largest.ilog2() + 2).map(plane).collect();
        Cursor {
            classes,
            column: vec![[Bits::<S>::splat(self.simd, !0); 2]; pattern.len()],
            counter,
            is_anchored,
        }
    }

    /// Loads `count` columns of the stretches, which start `stride` bytes apart. The last must be
    /// followed by `OVERREAD` more bytes.
    #[inline(always)]
    pub fn load(&mut self, bytes: &[u8], stride: usize, count: usize) {
        let (simd, zero) = (self.simd, Bits::<S>::splat(self.simd, 0));
        self.mismatches.resize(count / QUAD * self.classes.len(), [zero; QUAD]);
        for (step, mismatches) in
            self.mismatches.chunks_exact_mut(2 * self.classes.len()).enumerate()
        {
            if step % Bits::<S>::LEN == 0 {
                Self::gather(simd, &bytes[step * COLUMN_STEP..], stride, &mut self.gathered);
            }
            let mut columns = [[zero; 8]; COLUMN_STEP];
            for (bit, mut words) in self.gathered[step % Bits::<S>::LEN].iter().copied().enumerate()
            {
                transpose_bytes::<S>(&mut words);
                for (column, bytes) in columns.iter_mut().zip(words) {
                    column[bit] = bytes;
                }
            }
            for planes in &mut columns {
                transpose::<S>(planes);
            }
            for (planes, mismatches) in columns
                .as_chunks::<QUAD>()
                .0
                .iter()
                .zip(mismatches.chunks_exact_mut(self.classes.len()))
            {
                for (mismatches, class) in mismatches.iter_mut().zip(&self.classes) {
                    let (mut differs, mut care) = ([zero; QUAD], class.care);
                    while care != 0 {
                        let bit = care.trailing_zeros() as usize;
                        care &= care - 1;
                        for (differs, planes) in differs.iter_mut().zip(planes) {
                            *differs |=
                                planes[bit] ^ u64::from(class.want >> bit & 1).wrapping_neg();
                        }
                    }
                    *mismatches = differs;
                }
            }
        }
    }

    /// Reads a vector of each stretch, and deals its words out to the steps that they belong to.
    #[inline(always)]
    fn gather(simd: S, bytes: &[u8], stride: usize, gathered: &mut [[[Bits<S>; 8]; 8]]) {
        let len = Bits::<S>::LEN;
        let gathered = &mut gathered[..len];
        for bit in 0..64 {
            let mut vectors = [Bits::<S>::splat(simd, 0); 8];
            for (word, vector) in vectors[..len].iter_mut().enumerate() {
                let stretch = &bytes[Self::lane(word, bit) * stride..];
                *vector = S::u8s::from_slice(simd, &stretch[..S::u8s::LEN]).bitcast();
            }
            // Each round interleaves the two halves, and log₂(len) of them transpose the square.
            for _ in 0..len.ilog2() {
                let before = vectors;
                for pair in 0..len / 2 {
                    (vectors[2 * pair], vectors[2 * pair + 1]) =
                        before[pair].interleave(before[pair + len / 2]);
                }
            }
            for step in 0..len {
                gathered[step][bit % 8][bit / 8] = vectors[step];
            }
        }
    }

    /// The stretch that owns a bit of a vector.
    #[inline(always)]
    pub fn lane(word: usize, bit: usize) -> usize {
        bit % 8 * S::u8s::LEN + 8 * word + bit / 8
    }

    /// Moves a cursor over `count` loaded columns. After each, `visit` gets its number and the counter.
    #[inline(always)]
    pub fn advance(
        &self,
        cursor: &mut Cursor<S>,
        count: usize,
        mut visit: impl FnMut(usize, &mut [Bits<S>]),
    ) {
        let zero = Bits::<S>::splat(self.simd, 0);
        // The top row never falls. It rises unless an occurrence may start anywhere.
        let top = [zero, if cursor.is_anchored { zero } else { !zero }];
        for (quad, mismatches) in
            self.mismatches.chunks_exact(self.classes.len()).take(count / QUAD).enumerate()
        {
            let mut along = [top; QUAD];
            for (state, &class) in cursor.column.iter_mut().zip(&cursor.classes) {
                let mut difference = *state;
                for (along, &mismatch) in along.iter_mut().zip(&mismatches[class]) {
                    cross::<S, 2, 1>([mismatch], &mut difference, along);
                }
                *state = difference;
            }
            for (column, [falls, does_not_rise]) in (QUAD * quad..).zip(along) {
                let mut carry = falls | !does_not_rise;
                for plane in &mut cursor.counter {
                    (*plane, carry) = (*plane ^ carry, carry & (*plane ^ falls));
                }
                visit(column, &mut cursor.counter);
            }
        }
    }

    /// The baseline of each stretch after `crossed` columns: its score minus its counter, which must
    /// not be negative.
    #[inline(always)]
    pub fn baselines(&self, mut cursor: Cursor<S>, crossed: usize, baselines: &mut Vec<u16>) {
        let (len, zero) = (cursor.column.len(), Bits::<S>::splat(self.simd, 0));
        baselines.resize(2 * Self::LANES, 0);
        let (scores, counters) = baselines.split_at_mut(Self::LANES);
        let mut planes = [[zero; 8]; 2];
        add_up::<S>(cursor.column.as_flattened_mut(), planes.as_flattened_mut());
        let top = if cursor.is_anchored { crossed } else { 0 };
        to_numbers::<S>(&mut planes, 2 * len, (top as u16).wrapping_sub(len as u16), scores);
        planes = [[zero; 8]; 2];
        planes.as_flattened_mut()[..cursor.counter.len()].copy_from_slice(&cursor.counter);
        to_numbers::<S>(&mut planes, len.max(top), 0, counters);
        scores.iter_mut().zip(counters).for_each(|(score, counter)| *score -= *counter);
    }
}
