//! Rules out strings that share too few q-grams (runs of q symbols) with a query.
//!
//! Idea: one edit destroys at most q of a string's q-grams. A group keeps one vector of bits for
//! each class of q-gram, saying which of its strings hold one. Adding up the query's vectors then
//! counts, for all the strings at once, how many q-grams they may share with it.
//! Source: the q-gram lemma (Ukkonen, 1992).
//! Cost: about one cell step for each symbol of the query, and one or two bytes for each stored
//! symbol.

use fearless_simd::prelude::*;

use super::bits::{Bits, add_up};
use crate::data::Strings;
use crate::error::Result;
use crate::runtime::memory;

/// For shorter strings the edit table itself is about as cheap.
const MIN_LEN: usize = 20;
const MAX_GRAM_LEN: usize = 7;
/// With this many classes for each q-gram, a string holds one by accident one time in eight.
const CLASSES_PER_GRAM: usize = 8;
const COUNTERS: usize = 1 << 12;

/// The q at which two unrelated strings of this collection share few q-grams.
pub fn gram_len_for(strings: &Strings) -> usize {
    const SAMPLE: usize = 16;
    if strings.mean_len() < MIN_LEN as f64 / 2.0 {
        return 2;
    }
    let (mut counts, mut total) = ([0.0; 256], 0.0);
    for row in (0..strings.count()).step_by(strings.count().div_ceil(SAMPLE)) {
        strings.for_each(row, |symbol| counts[symbol as usize % 256] += 1.0);
        total += strings.len_of(row).unwrap_or(0) as f64;
    }
    let agreement: f64 = counts.iter().map(|count| (count / total) * (count / total)).sum();
    let is_rare = |&q: &usize| strings.mean_len() * agreement.powi(q as i32) < 0.6;
    (2..MAX_GRAM_LEN).find(is_rare).unwrap_or(MAX_GRAM_LEN)
}

/// Hashes the q-grams of strings. Each repeat of a q-gram gets a hash of its own.
pub struct GramHasher {
    gram_len: usize,
    repeats: Vec<u32>,
    counters_used: Vec<usize>,
}

impl GramHasher {
    pub fn new(gram_len: usize) -> Self {
        Self { gram_len, repeats: Vec::new(), counters_used: Vec::new() }
    }

    /// How many q-grams two strings within `edits` must share, if one has `len` symbols.
    pub fn least_shared(&self, len: usize, edits: usize) -> usize {
        (len + 1).saturating_sub(self.gram_len.saturating_mul(edits.saturating_add(1)))
    }

    /// Whether unrelated strings of `len` symbols are likely to share fewer than that.
    pub fn can_rule_out(&self, len: usize, edits: usize) -> bool {
        len >= MIN_LEN && 3 * self.least_shared(len, edits) >= len
    }

    pub fn hashes(&mut self, strings: &Strings, row: usize) -> Vec<u32> {
        const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
        self.repeats.resize(COUNTERS, 0);
        let (mut recent, mut seen) = (0_u64, 0);
        strings.for_each(row, |symbol| {
            (recent, seen) = (recent << 8 | u64::from((symbol ^ symbol >> 8) as u8), seen + 1);
            if seen >= self.gram_len {
                let gram = recent & !(u64::MAX << (8 * self.gram_len));
                let mixed = (gram ^ gram >> 19).wrapping_mul(MULTIPLIER);
                self.counters_used.push((mixed >> (64 - COUNTERS.ilog2())) as usize);
            }
        });
        let hashes = Vec::from_iter(self.counters_used.iter().map(|&counter| {
            self.repeats[counter] += 1;
            let numbered = u64::from(self.repeats[counter]) * COUNTERS as u64 + counter as u64;
            let mixed = numbered.wrapping_mul(MULTIPLIER);
            ((mixed ^ mixed >> 32).wrapping_mul(MULTIPLIER) >> 32) as u32
        }));
        self.counters_used.drain(..).for_each(|counter| self.repeats[counter] = 0);
        hashes
    }
}

/// For each class of q-gram, a bit for each string of a group that holds one.
pub struct GramSets {
    bits: Vec<u64>,
    /// A hash shifted down by this much is its class.
    shift: u32,
}

impl GramSets {
    pub fn new(
        hasher: &mut GramHasher,
        strings: &Strings,
        rows: impl Iterator<Item = usize>,
        lanes: usize,
        longest: usize,
    ) -> Result<Self> {
        let (classes, words) =
            ((CLASSES_PER_GRAM * longest.max(1)).next_power_of_two(), lanes / 64);
        let (mut bits, shift) = (memory::filled(0, classes * words)?, 32 - classes.ilog2());
        for (lane, row) in rows.enumerate() {
            for hash in hasher.hashes(strings, row) {
                bits[(hash >> shift) as usize * words + lane / 64] |= 1 << (lane % 64);
            }
        }
        Ok(Self { bits, shift })
    }

    /// A bit for each string that holds at least `least` of a query's q-grams.
    #[inline(always)]
    pub fn sharing<S: Simd>(
        &self,
        simd: S,
        hashes: &[u32],
        least: usize,
        terms: &mut Vec<Bits<S>>,
    ) -> Bits<S> {
        let (zero, words) = (Bits::<S>::splat(simd, 0), Bits::<S>::LEN);
        terms.resize(hashes.len(), zero);
        for (term, &hash) in terms.iter_mut().zip(hashes) {
            *term = Bits::<S>::from_slice(
                simd,
                &self.bits[(hash >> self.shift) as usize * words..][..words],
            );
        }
        let mut planes = [zero; 16];
        let planes = &mut planes[..=hashes.len().max(least).max(1).ilog2() as usize];
        add_up::<S>(terms, planes);
        // Compares each count with `least`, from the lowest bit up.
        let mut is_enough = !zero;
        for (bit, &plane) in planes.iter().enumerate() {
            is_enough = if least >> bit & 1 == 1 { is_enough & plane } else { is_enough | plane };
        }
        is_enough
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::super::testing::{mutated, random_string};
    use super::*;
    use crate::kernels::edit::lanes;
    use crate::runtime::simd;

    #[test]
    fn close_strings_pass_and_unrelated_ones_do_not() {
        let mut rng = fastrand::Rng::with_seed(0);
        for (len, letters, edits) in [(47, 26, 9), (150, 4, 12), (2000, 20, 150), (30, 5000, 3)] {
            let (query, mut strings) = (random_string(&mut rng, len, letters), Strings::default());
            (0..32).for_each(|_| strings.push(&mutated(&mut rng, &query, edits, letters)));
            (0..32).for_each(|_| strings.push(&random_string(&mut rng, len, letters)));
            strings.push(&query);
            let (mut hasher, level) = (GramHasher::new(gram_len_for(&strings)), simd::level());
            let sets = GramSets::new(&mut hasher, &strings, 0..64, lanes(level), len).unwrap();
            let (hashes, least) = (hasher.hashes(&strings, 64), hasher.least_shared(len, edits));
            let passed =
                dispatch!(level, simd => sets.sharing(simd, &hashes, least, &mut Vec::new())[0]);
            assert_eq!(passed, u64::from(u32::MAX), "length {len}");
        }
    }
}
