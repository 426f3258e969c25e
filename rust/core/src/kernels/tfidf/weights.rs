//! The weight of each trigram, and the reference distance.
//!
//! Squared weights are held as integers, with 44 bits after the point. Sums of them are then exact,
//! so a dot product has the same bits in whatever order its terms are found.

use rustc_hash::FxHashMap;

use super::trigrams::{self, CYCLES_PER_TRIGRAM, Trigram};
use crate::data::Symbol;
use crate::error::Result;
use crate::runtime::{Checkpoint, memory};

const UNIT: f64 = (1_u64 << 44) as f64;

/// A dot product or a squared norm, exactly.
pub type Sum = u128;

/// A sum as a float. The halves convert in one instruction each, unlike the whole.
#[inline(always)]
pub fn real(sum: Sum) -> f64 {
    const HALF: u32 = 63;
    (sum >> HALF) as i64 as f64 * (1_u64 << HALF) as f64 + (sum as i64 & i64::MAX) as f64
}

/// 1 minus the cosine, given the squared norms. It is exactly 0 for equal strings.
#[inline(always)]
pub fn cosine_distance(dot: Sum, [a, b]: [f64; 2]) -> f64 {
    if dot == 0 { 1.0 } else { (1.0 - real(dot) / (a * b).sqrt()).max(0.0) }
}

/// The squares of the smoothed inverse document frequencies.
pub struct Weights {
    squares: FxHashMap<Trigram, u64>,
    unseen: u64,
}

impl Weights {
    /// From the number of `rows`, and the number that hold each trigram, which is no larger.
    pub fn new(counts: impl Iterator<Item = (Trigram, usize)>, rows: usize) -> Self {
        let square = |count: usize| {
            let weight = ((1.0 + rows as f64) / (1.0 + count as f64)).ln() + 1.0;
            (weight * weight * UNIT) as u64
        };
        let squares = counts.map(|(trigram, count)| (trigram, square(count))).collect();
        Self { squares, unseen: square(0) }
    }

    #[inline]
    pub fn square(&self, trigram: Trigram) -> u64 {
        self.squares.get(&trigram).copied().unwrap_or(self.unseen)
    }

    pub fn distance(&self, pair: [&[Symbol]; 2], checkpoint: &mut Checkpoint) -> Result<f64> {
        // The lowest bit tells the two strings apart, so that one sort brings equal trigrams together.
        let (mut tagged, mut own) = (Vec::new(), Vec::new());
        for (side, text) in (0..).zip(pair) {
            trigrams::read(text, &mut own)?;
            memory::reserve(&mut tagged, own.len())?;
            tagged.extend(own.iter().map(|trigram| trigram << 1 | side));
        }
        tagged.sort_unstable();
        let (mut dot, mut norms) = (0, [0; 2]);
        for equal in tagged.chunk_by(|a, b| a >> 1 == b >> 1) {
            checkpoint.spend(4 * CYCLES_PER_TRIGRAM * equal.len())?;
            let second = equal.iter().map(|tagged| tagged & 1).sum::<u64>();
            let (first, square) =
                (equal.len() as u64 - second, Sum::from(self.square(equal[0] >> 1)));
            dot += Sum::from(first * second) * square;
            norms[0] += Sum::from(first * first) * square;
            norms[1] += Sum::from(second * second) * square;
        }
        Ok(cosine_distance(dot, norms.map(real)))
    }
}
