//! A cheap lower bound on the number of edits between long strings.
//!
//! Idea: count a string's pairs of adjacent symbols in 32 classes. One edit destroys at most two
//! pairs, so half of what one string has in excess of the other bounds the edits.
//! Source: the q-gram lemma (Ukkonen, 1992).
//! Cost: four vector operations for a class, whatever the lengths.

use fearless_simd::prelude::*;

use crate::data::{Strings, Symbol};

const CLASSES: usize = 32;
/// For shorter strings the table itself is about as cheap.
const MIN_LEN: usize = 24;

pub type Signature = [u8; CLASSES];

pub fn signature(strings: &Strings, row: usize) -> Signature {
    let (mut counts, mut previous) = ([0_u8; CLASSES], None::<Symbol>);
    strings.for_each(row, |symbol| {
        if let Some(previous) = previous.replace(symbol) {
            let class = (previous.wrapping_mul(0x2545_f491) ^ symbol).wrapping_mul(0x9e37_79b1)
                >> (32 - CLASSES.ilog2());
            counts[class as usize] = counts[class as usize].saturating_add(1);
        }
    });
    counts
}

/// The signatures of a group, class by class.
pub struct Signatures(Vec<u8>);

impl Signatures {
    pub fn new(
        strings: &Strings,
        rows: impl Iterator<Item = usize>,
        lanes: usize,
        longest: usize,
    ) -> Self {
        if longest < MIN_LEN {
            return Self(Vec::new());
        }
        let mut counts = vec![0; CLASSES * lanes];
        for (lane, row) in rows.enumerate() {
            for (class, count) in signature(strings, row).into_iter().enumerate() {
                counts[class * lanes + lane] = count;
            }
        }
        Self(counts)
    }

    /// Whether the bound is likely to exceed `edits` for unrelated strings of length `len`.
    pub fn can_rule_out(&self, len: usize, edits: usize) -> bool {
        !self.0.is_empty() && edits.saturating_mul(edits) <= len.min(4096)
    }

    /// Lists the lanes whose strings may be within `edits` of a query, which is at most 64.
    #[inline(always)]
    pub fn sift<S: Simd>(&self, simd: S, query: &Signature, edits: usize, lanes: &mut Vec<usize>) {
        let (zero, stride) = (S::u8s::splat(simd, 0), self.0.len() / CLASSES);
        lanes.clear();
        for first in (0..stride).step_by(S::u8s::LEN) {
            let (mut excess, mut shortfall) = (zero, zero);
            for (counts, &own) in self.0.chunks_exact(stride).zip(query) {
                let counts = S::u8s::from_slice(simd, &counts[first..][..S::u8s::LEN]);
                excess = excess.saturating_add(counts.saturating_sub(own));
                shortfall =
                    shortfall.saturating_add(S::u8s::splat(simd, own).saturating_sub(counts));
            }
            let mut passed = excess.max(shortfall).simd_le(2 * edits as u8).to_bitmask();
            while passed != 0 {
                lanes.push(first + passed.trailing_zeros() as usize);
                passed &= passed - 1;
            }
        }
    }
}
