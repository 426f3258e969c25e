//! Rules out strings that share too few q-grams (runs of q symbols) with a query.
//!
//! Idea: one edit destroys at most q of a string's q-grams. A group keeps one vector of bits for
//! each class of q-gram, saying which of its strings hold one. Adding up the query's vectors then
//! counts, for all the strings at once, how many q-grams they may share with it. Those that pass
//! often share a long stretch, such as a town. That stretch cancels in a count of each letter, so
//! the counts are compared next.
//! Source: the q-gram lemma (Ukkonen, 1992), carry-save counting (Harley and Seal; see Warren,
//! Hacker's Delight, section 5-1) and the bag distance (Bartolini, Ciaccia and Patella, 2002).
//! Cost: a load and three operations for each symbol of the query. A stored string takes 64 bytes,
//! and one or two for each symbol.

use fearless_simd::prelude::*;

use super::bits::Bits;
use crate::data::Strings;
use crate::error::Result;
use crate::runtime::{memory, simd};

/// For shorter strings the edit table itself is about as cheap.
const MIN_LEN: usize = 20;
const MAX_GRAM_LEN: usize = 7;
/// With this many classes for each q-gram, a string holds one by accident one time in eight.
const CLASSES_PER_GRAM: usize = 8;
const COUNTERS: usize = 1 << 12;
const MIN_CLASSES: usize = 64;
/// The hash of no q-gram. It pads a list, and its class stays empty.
const PADDING: u16 = 0;
/// This many vectors are added at a time.
const TERMS: usize = 8;
const WORDS_PER_CACHE_LINE: usize = 8;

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

/// How often a string holds each of 64 classes of symbol, up to 255 times.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Letters([u8; 64]);

/// What the filters know of one string.
pub struct Profile {
    /// The hash of each q-gram, padded to a multiple of `TERMS`.
    hashes: Vec<u16>,
    letters: Letters,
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

    pub fn profile(&mut self, strings: &Strings, row: usize) -> Profile {
        const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
        self.repeats.resize(COUNTERS, 0);
        let (mut recent, mut seen) = (0_u64, 0);
        let mut letters = Letters([0; 64]);
        strings.for_each(row, |symbol| {
            let count = &mut letters.0[symbol as usize % 64];
            *count = count.saturating_add(1);
            (recent, seen) = (recent << 8 | u64::from((symbol ^ symbol >> 8) as u8), seen + 1);
            if seen >= self.gram_len {
                let gram = recent & !(u64::MAX << (8 * self.gram_len));
                let mixed = (gram ^ gram >> 19).wrapping_mul(MULTIPLIER);
                self.counters_used.push((mixed >> (64 - COUNTERS.ilog2())) as usize);
            }
        });
        let padded_len = self.counters_used.len().next_multiple_of(TERMS);
        let mut hashes = Vec::with_capacity(padded_len);
        hashes.extend(self.counters_used.iter().map(|&counter| {
            self.repeats[counter] += 1;
            let numbered = u64::from(self.repeats[counter]) * COUNTERS as u64 + counter as u64;
            let mixed = numbered.wrapping_mul(MULTIPLIER);
            let hash = ((mixed ^ mixed >> 32).wrapping_mul(MULTIPLIER) >> 48) as u16;
            hash + u16::from(hash % MIN_CLASSES as u16 == PADDING)
        }));
        hashes.resize(padded_len, PADDING);
        self.counters_used.drain(..).for_each(|counter| self.repeats[counter] = 0);
        Profile { hashes, letters }
    }
}

/// For each class of q-gram, a bit for each string of a group that holds one.
pub struct GramSets {
    bits: Vec<u64>,
    /// The first word in use. It starts a cache line, so that no vector spans two.
    start: usize,
    /// A power of two. The low bits of a hash are its class.
    classes: usize,
    letters: Vec<Letters>,
}

impl GramSets {
    pub fn new(
        hasher: &mut GramHasher,
        strings: &Strings,
        rows: impl Iterator<Item = usize>,
        lanes: usize,
        longest: usize,
    ) -> Result<Self> {
        let classes =
            (CLASSES_PER_GRAM * longest).next_power_of_two().clamp(MIN_CLASSES, 1 << u16::BITS);
        let words = lanes / 64;
        let mut bits = memory::filled(0_u64, classes * words + WORDS_PER_CACHE_LINE)?;
        let start = (bits.as_ptr().addr() / size_of::<u64>()).wrapping_neg() % WORDS_PER_CACHE_LINE;
        let mut letters = memory::with_capacity(lanes)?;
        for (lane, row) in rows.enumerate() {
            let profile = hasher.profile(strings, row);
            for &hash in profile.hashes.iter().take_while(|&&hash| hash != PADDING) {
                let class = usize::from(hash) & (classes - 1);
                bits[start + class * words + lane / 64] |= 1 << (lane % 64);
            }
            letters.push(profile.letters);
        }
        Ok(Self { bits, start, classes, letters })
    }

    /// Starts to fetch everything, if so many queries would read most of it in no order.
    pub fn prefetch_for(&self, queries: usize) {
        if 4 * queries >= self.classes.max(self.letters.len()) {
            self.bits.iter().step_by(WORDS_PER_CACHE_LINE).for_each(|word| simd::prefetch(word));
            self.letters.iter().for_each(|letters| simd::prefetch(letters));
        }
    }

    /// A bit for each string that holds at least `least` of a query's q-grams. `least` is not 0.
    #[inline(always)]
    pub fn sharing<S: Simd>(&self, simd: S, query: &Profile, least: usize) -> Bits<S> {
        if query.hashes.len().max(least) < 1 << 7 {
            self.count_up::<S, 8>(simd, query, least)
        } else {
            self.count_up::<S, 16>(simd, query, least)
        }
    }

    /// Counters of `PLANES` bits start `least` short of their top bit, which is then the answer.
    #[inline(always)]
    fn count_up<S: Simd, const PLANES: usize>(
        &self,
        simd: S,
        query: &Profile,
        least: usize,
    ) -> Bits<S> {
        let zero = Bits::<S>::splat(simd, 0);
        let bits = &self.bits[self.start..][..self.classes * Bits::<S>::LEN];
        let (mut planes, initial) = ([zero; PLANES], (1_u64 << (PLANES - 1)) - least as u64);
        for (bit, plane) in planes.iter_mut().enumerate() {
            *plane = Bits::<S>::splat(simd, (initial >> bit & 1).wrapping_neg());
        }
        for hashes in query.hashes.as_chunks::<TERMS>().0 {
            let mut terms = [zero; TERMS];
            for (term, &hash) in terms.iter_mut().zip(hashes) {
                let words = match Bits::<S>::LEN {
                    8 => words_of_class::<8>(bits, hash),
                    4 => words_of_class::<4>(bits, hash),
                    _ => words_of_class::<2>(bits, hash),
                };
                *term = Bits::<S>::from_slice(simd, words);
            }
            // Full adders halve the terms until one carry is left, which ripples upwards.
            let (low, high) = planes.split_at_mut(TERMS.ilog2() as usize);
            for (bit, sum) in low.iter_mut().enumerate() {
                for pair in 0..TERMS >> (bit + 1) {
                    let (a, b) = (terms[2 * pair], terms[2 * pair + 1]);
                    terms[pair] = (a & b) | ((a | b) & *sum);
                    *sum ^= a ^ b;
                }
            }
            for sum in high {
                (*sum, terms[0]) = (*sum ^ terms[0], *sum & terms[0]);
            }
        }
        planes[PLANES - 1]
    }

    /// How many letters one string has and a query lacks, plus the reverse. An insertion or a
    /// deletion changes this by at most one, and a substitution by two.
    #[inline(always)]
    pub fn unshared_letters(&self, lane: usize, query: &Profile) -> usize {
        let pairs = self.letters[lane].0.iter().zip(&query.letters.0);
        pairs.map(|(&own, &other)| u32::from(own.abs_diff(other))).sum::<u32>() as usize
    }
}

/// Masking with the length of the very slice that is indexed spares the loop a bounds check.
#[inline(always)]
fn words_of_class<const WORDS: usize>(bits: &[u64], hash: u16) -> &[u64] {
    let classes = bits.as_chunks::<WORDS>().0;
    assert!(!classes.is_empty());
    &classes[usize::from(hash) & (classes.len() - 1)]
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
            let (query, least) = (hasher.profile(&strings, 64), hasher.least_shared(len, edits));
            let passed = dispatch!(level, simd => sets.sharing(simd, &query, least)[0]);
            assert!((0..32).all(|lane| sets.unshared_letters(lane, &query) <= 2 * edits));
            assert_eq!(passed, u64::from(u32::MAX), "length {len}");
        }
    }
}
