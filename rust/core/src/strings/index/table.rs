//! The strings of a segment, filed so that those within two edits of a query are quickly found.
//!
//! Idea: cut a string into one part more than the edits allowed. A close query then holds one of
//! the parts unchanged, near the same position. Each string is filed under each of its halves and
//! thirds, beside a window of its other symbols, so that a bucket of thousands (as four letters
//! give) is sifted without reading the strings.
//! Source: Pass-Join (Li, Deng, Wang and Feng, 2011), for where a part can lie.
//! Cost: about 64 bytes for a string, whatever its length, and at most 19 buckets for a query.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::cuts::Weights;
use super::sieve::{MAX_EDITS, OVERRUN, PLANES, Sieve, Window};
use crate::data::{Strings, Symbol};
use crate::error::Result;
use crate::runtime::{Checkpoint, Run, memory, simd};

/// Each part that a string is filed under: its number, and how many the string is cut into.
const PARTS: [(usize, usize); 5] = [(0, 2), (1, 2), (0, 3), (1, 3), (2, 3)];
/// So many strings fill only part of one vector, and keep the list of buckets small.
const STRINGS_PER_BUCKET: usize = 4;
/// The 16-bit fields of an entry: the planes of its window, and the two halves of its slot.
const FIELDS: usize = PLANES + 2;
const HASH_BASE: u64 = 0x9e37_79b9_7f4a_7c15;

pub struct Table {
    /// Each length that occurs, rising, and the strings of that length under each of `PARTS`.
    lengths: Vec<usize>,
    filings: Vec<Filing>,
}

/// The strings of one length, in buckets by the hash of one part.
#[derive(Default)]
struct Filing {
    part: Range<usize>,
    window_start: usize,
    /// `HASH_BASE` to the power of the part's length.
    power: u64,
    /// The number of entries before each bucket, and one more.
    starts: Vec<u32>,
    /// Bucket by bucket, each field of all its entries in turn. Slots rise within a bucket.
    fields: Vec<u16>,
}

#[inline]
fn extend_hash(hash: u64, symbol: Symbol) -> u64 {
    hash.wrapping_mul(HASH_BASE).wrapping_add(symbol.into())
}

impl Table {
    /// `strings` are in order of length.
    pub fn new(strings: &Strings, run: &Run) -> Result<Self> {
        let mut classes: Vec<(usize, Range<usize>)> = Vec::new();
        for (slot, len) in
            (0..strings.count()).filter_map(|slot| Some((slot, strings.len_of(slot)?)))
        {
            match classes.last_mut() {
                Some((last, slots)) if *last == len => slots.end += 1,
                _ => classes.push((len, slot..slot + 1)),
            }
        }
        let threads = run.threads_for(300.0 * strings.count() as f64);
        let mut filings = Vec::new();
        filings.resize_with(PARTS.len() * classes.len(), Filing::default);
        let tasks = classes.iter().zip(filings.chunks_mut(PARTS.len()));
        run.each(threads, classes.len(), tasks, |((len, slots), filings), _| {
            let weights = Weights::measure(strings, slots.clone(), *len);
            for (filing, (number, parts)) in filings.iter_mut().zip(PARTS) {
                filing.part = weights.part(number, parts);
                filing.window_start = weights.window_beside(&filing.part);
            }
            Ok(())
        })?;
        let tasks = filings.iter_mut().enumerate();
        run.each(threads, tasks.len(), tasks, |(number, filing), checkpoint| {
            filing.fill(strings, classes[number / PARTS.len()].1.clone(), checkpoint)
        })?;
        Ok(Self { lengths: classes.into_iter().map(|(len, _)| len).collect(), filings })
    }
}

impl Filing {
    #[inline]
    fn bucket_of(&self, hash: u64) -> usize {
        let mixed = (hash ^ hash >> 32).wrapping_mul(HASH_BASE) >> 32;
        ((mixed * (self.starts.len() as u64 - 1)) >> 32) as usize
    }

    #[inline]
    fn entries(&self, bucket: usize) -> Range<usize> {
        self.starts[bucket] as usize..self.starts[bucket + 1] as usize
    }

    /// A counting sort of the slots by bucket.
    fn fill(
        &mut self,
        strings: &Strings,
        slots: Range<usize>,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        self.power = HASH_BASE.wrapping_pow(self.part.len() as u32);
        self.starts = memory::filled(0, slots.len().div_ceil(STRINGS_PER_BUCKET) + 1)?;
        self.fields = memory::filled(0, FIELDS * slots.len() + OVERRUN)?;
        let mut entries = memory::with_capacity(slots.len())?;
        for slot in slots.clone() {
            entries.push(match strings.stored(slot).unwrap_or_default() {
                (narrow, []) => self.describe(narrow),
                (_, wide) => self.describe(wide),
            });
            checkpoint.spend(60 + 4 * self.part.len())?;
        }
        entries.iter().for_each(|&(bucket, _)| self.starts[bucket + 1] += 1);
        for bucket in 1..self.starts.len() {
            self.starts[bucket] += self.starts[bucket - 1];
        }
        let mut filled = memory::filled(0_u32, self.starts.len())?;
        for (slot, (bucket, window)) in slots.zip(entries) {
            let entries = self.entries(bucket);
            let fields = &mut self.fields[FIELDS * entries.start + filled[bucket] as usize..];
            for plane in 0..PLANES {
                fields[plane * entries.len()] = window.plane(plane);
            }
            fields[PLANES * entries.len()] = slot as u16;
            fields[(PLANES + 1) * entries.len()] = (slot >> 16) as u16;
            filled[bucket] += 1;
            checkpoint.spend(100)?;
        }
        Ok(())
    }

    /// The bucket and the window of a stored string.
    #[inline]
    fn describe<T: Copy + Into<Symbol>>(&self, symbols: &[T]) -> (usize, Window) {
        let part = symbols[self.part.clone()].iter();
        let hash = part.fold(0, |hash, &symbol| extend_hash(hash, symbol.into()));
        (self.bucket_of(hash), Window::of(&symbols[self.window_start..]))
    }
}

/// One query, in the forms that a table compares. Its memory is reused from query to query.
#[derive(Default)]
pub struct Lookup {
    /// The hash of each prefix, from which that of any part follows in constant time.
    prefixes: Vec<u64>,
    /// The window that starts at each position from `-MAX_EDITS` on.
    windows: Vec<Window>,
    /// The number of a filing, and a bucket of it.
    buckets: Vec<(usize, usize)>,
}

impl Lookup {
    pub fn read(&mut self, symbols: &[Symbol]) {
        self.prefixes.clear();
        self.prefixes.push(0);
        let mut hash = 0;
        self.prefixes.extend(symbols.iter().map(|&symbol| {
            hash = extend_hash(hash, symbol);
            hash
        }));
        self.windows.clear();
        self.windows.resize(symbols.len() + 2 * MAX_EDITS + 1, Window::default());
        let mut window = Window::default();
        let padded = symbols.iter().rev().chain(&[0; MAX_EDITS]);
        for (place, &symbol) in
            self.windows[..symbols.len() + MAX_EDITS].iter_mut().rev().zip(padded)
        {
            window = window.after(symbol);
            *place = window;
        }
    }

    /// Finds the buckets that hold every string within `edits` and not shorter than `shortest`,
    /// and returns the number of entries in them.
    pub fn locate(&mut self, table: &Table, edits: usize, shortest: usize) -> usize {
        let len = self.prefixes.len() - 1;
        let first = table.lengths.partition_point(|&other| other < shortest || other + edits < len);
        let first_part = PARTS.iter().take_while(|&&(_, parts)| parts <= edits).count();
        self.buckets.clear();
        for (class, &stored_len) in table.lengths.iter().enumerate().skip(first) {
            if stored_len > len + edits {
                break;
            }
            let growth = len as isize - stored_len as isize;
            for part in 0..=edits {
                let number = class * PARTS.len() + first_part + part;
                let filing = &table.filings[number];
                // Some whole part has at most one edit for each part before it, and the rest after.
                let (before, after) = (part as isize, (edits - part) as isize);
                for shift in (-before).max(growth - after)..=before.min(growth + after) {
                    let prefix = |end: usize| self.prefixes.get(end.wrapping_add_signed(shift));
                    let (Some(start), Some(end)) =
                        (prefix(filing.part.start), prefix(filing.part.end))
                    else {
                        continue;
                    };
                    let bucket =
                        filing.bucket_of(end.wrapping_sub(start.wrapping_mul(filing.power)));
                    if self.buckets.last() != Some(&(number, bucket)) {
                        simd::prefetch(&raw const filing.starts[bucket]);
                        self.buckets.push((number, bucket));
                    }
                }
            }
        }
        // A separate pass lets the cache misses of all the buckets overlap.
        let sizes = self.buckets.iter().map(|&(number, bucket)| {
            let (filing, entries) = (&table.filings[number], table.filings[number].entries(bucket));
            simd::prefetch(&raw const filing.fields[FIELDS * entries.start]);
            simd::prefetch(&raw const filing.fields[FIELDS * entries.end]);
            entries.len()
        });
        sizes.sum()
    }

    /// Lists, with repeats, the located slots from `first_slot` on that may be within `edits`.
    pub fn sift(&self, table: &Table, edits: usize, first_slot: usize, slots: &mut Vec<usize>) {
        slots.clear();
        dispatch!(simd::level(), simd => self.sift_with(simd, table, edits, first_slot, slots));
    }

    #[inline(always)]
    fn sift_with<S: Simd>(
        &self,
        simd: S,
        table: &Table,
        edits: usize,
        first_slot: usize,
        slots: &mut Vec<usize>,
    ) {
        for &(number, bucket) in &self.buckets {
            let (filing, stored_len) =
                (&table.filings[number], table.lengths[number / PARTS.len()]);
            let entries = filing.entries(bucket);
            let (count, fields) = (entries.len(), &filing.fields[FIELDS * entries.start..]);
            let slot = |entry: usize| {
                usize::from(fields[PLANES * count + entry])
                    | usize::from(fields[(PLANES + 1) * count + entry]) << 16
            };
            let mut skipped = 0;
            while first_slot > 0
                && skipped + OVERRUN < count
                && slot(skipped + OVERRUN) <= first_slot
            {
                skipped += OVERRUN;
            }
            let windows = self.windows[filing.window_start..].first_chunk();
            let sieve = Sieve {
                windows: *windows.expect("a window starts within the query, or at 0"),
                stored_len,
                growth: (self.prefixes.len() - 1) as isize - stored_len as isize,
                edits,
            };
            sieve.sift(simd, &fields[skipped..], [count - skipped, count], |entry| {
                slots.extend(Some(slot(skipped + entry)).filter(|&slot| slot >= first_slot));
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::edit::testing::{mutated, naive_count, random_string};

    #[test]
    fn every_close_string_is_found_and_few_others() {
        let mut rng = fastrand::Rng::with_seed(0);
        for letters in [2, 4, 26, 1000] {
            let seeds = Vec::from_iter((0..40).map(|len| random_string(&mut rng, len, letters)));
            let near = |rng: &mut fastrand::Rng, number: usize| {
                mutated(rng, &seeds[number % seeds.len()], number % 3, letters)
            };
            let mut stored = Vec::from_iter((0..400).map(|number| near(&mut rng, number)));
            stored.sort_by_key(Vec::len);
            let mut strings = Strings::default();
            stored.iter().for_each(|symbols| strings.push(symbols));
            let table = Table::new(&strings, &Run::inline()).unwrap();
            let (mut lookup, mut slots, mut listed) = (Lookup::default(), Vec::new(), 0);
            for number in 0..120 {
                let query = near(&mut rng, number);
                let counts = Vec::from_iter(stored.iter().map(|other| naive_count(&query, other)));
                lookup.read(&query);
                for edits in 0..=MAX_EDITS {
                    lookup.locate(&table, edits, 0);
                    lookup.sift(&table, edits, 0, &mut slots);
                    assert!((0..400).all(|slot| counts[slot] > edits || slots.contains(&slot)));
                    listed += slots.iter().filter(|&&slot| counts[slot] > 4).count();
                }
            }
            assert!(listed < 20, "{listed} far strings passed the sieve");
        }
    }
}
