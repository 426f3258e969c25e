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

use super::cuts::cut;
use super::sieve::{MAX_EDITS, OVERRUN, PLANES, Sieve, WINDOW, Window};
use crate::data::{Strings, Symbol};
use crate::error::Result;
use crate::runtime::{Checkpoint, Run, memory, simd};

/// Each part that a string is filed under: its number, and how many the string is cut into.
const PARTS: [(usize, usize); 5] = [(0, 2), (1, 2), (0, 3), (1, 3), (2, 3)];
/// So many strings fill only part of one vector, and keep the list of buckets small.
const STRINGS_PER_BUCKET: usize = 4;
/// The 16-bit fields of an entry: the planes of its window, and the two halves of its slot.
const FIELDS: usize = PLANES + 2;
/// While filing one string, the place of the one this far ahead is fetched.
const AHEAD: usize = 16;
/// Of a longer bucket only so many cache lines are fetched ahead. The CPU streams the rest.
const LINES_AHEAD: usize = 6;
const FIELDS_PER_LINE: usize = 32;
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

/// The first number for which `holds` is true, given that it stays true from there on.
#[inline]
fn first_where(mut range: Range<usize>, holds: impl Fn(usize) -> bool) -> usize {
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        range = if holds(middle) { range.start..middle } else { middle + 1..range.end };
    }
    range.start
}

impl Table {
    /// `strings` are in order of length.
    pub fn new(strings: &Strings, run: &Run) -> Result<Self> {
        let mut classes: Vec<(usize, Range<usize>)> = Vec::new();
        let mut first = 0;
        while first < strings.count() {
            let len = strings.len_of(first);
            let end = first_where(first..strings.count(), |slot| strings.len_of(slot) > len);
            classes.extend(len.map(|len| (len, first..end)));
            first = end;
        }
        let threads = run.threads_for(300.0 * strings.count() as f64);
        let mut filings = Vec::new();
        filings.resize_with(PARTS.len() * classes.len(), Filing::default);
        let tasks = classes.iter().zip(filings.chunks_mut(PARTS.len()));
        run.each(threads, classes.len(), tasks, |((len, slots), filings), _| {
            for (filing, cut) in filings.iter_mut().zip(cut(strings, slots.clone(), *len, PARTS)) {
                (filing.part, filing.window_start) = cut;
            }
            Ok(())
        })?;
        let tasks = filings.iter_mut().enumerate();
        run.each(threads, tasks.len(), tasks, |(number, filing), checkpoint| {
            let slots = classes[number / PARTS.len()].1.clone();
            dispatch!(simd::level(), simd => filing.fill(simd, strings, slots, checkpoint))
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
    #[inline(always)]
    fn fill<S: Simd>(
        &mut self,
        simd: S,
        strings: &Strings,
        slots: Range<usize>,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        self.power = HASH_BASE.wrapping_pow(self.part.len() as u32);
        self.starts = memory::filled(0, slots.len().div_ceil(STRINGS_PER_BUCKET) + 1)?;
        self.fields = memory::huge_zeroed(FIELDS * slots.len() + OVERRUN)?;
        // The bucket of each slot, and later its place among the entries.
        let mut places = memory::with_capacity(slots.len())?;
        for slot in slots.clone() {
            places.push(match strings.stored(slot).unwrap_or_default() {
                (narrow, []) => self.bucket_for(narrow),
                (_, wide) => self.bucket_for(wide),
            });
            checkpoint.spend(30 + 4 * self.part.len())?;
        }
        places.iter().for_each(|&bucket| self.starts[bucket as usize + 1] += 1);
        self.starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for place in &mut places {
            let next = &mut self.starts[*place as usize + 1];
            (*place, *next) = (*next, *next + 1);
        }
        // Whole entries are placed first, so that each touches one cache line.
        let entries = self.fields.as_chunks_mut::<FIELDS>().0;
        for (number, (slot, &place)) in slots.zip(&places).enumerate() {
            if let Some(&ahead) = places.get(number + AHEAD) {
                simd::prefetch(entries.as_ptr().wrapping_add(ahead as usize));
            }
            let window = match strings.window::<WINDOW>(slot) {
                Some((bytes, _)) => Window::of(simd, bytes),
                None => match strings.stored(slot).unwrap_or_default() {
                    (narrow, []) => Window::of(simd, &narrow[self.window_start..]),
                    (_, wide) => Window::of(simd, &wide[self.window_start..]),
                },
            };
            let [a, b, c, d] = [0, 1, 2, 3].map(|plane| window.plane(plane));
            entries[place as usize] = [a, b, c, d, slot as u16, (slot >> 16) as u16];
            checkpoint.spend(50)?;
        }
        self.separate_fields(checkpoint)
    }

    /// Turns each bucket from a list of whole entries into one list for each field.
    #[inline(always)]
    fn separate_fields(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        let mut whole = Vec::new();
        for ends in self.starts.windows(2).filter(|ends| ends[1] - ends[0] > 1) {
            let count = (ends[1] - ends[0]) as usize;
            let fields = &mut self.fields[FIELDS * ends[0] as usize..][..FIELDS * count];
            whole.clear();
            memory::reserve(&mut whole, count)?;
            whole.extend_from_slice(fields.as_chunks::<FIELDS>().0);
            let mut rest = fields;
            let lists: [&mut [u16]; FIELDS] =
                std::array::from_fn(|_| rest.split_off_mut(..count).unwrap_or_default());
            for (number, entry) in whole.iter().enumerate() {
                for field in 0..FIELDS {
                    lists[field][number] = entry[field];
                }
            }
            checkpoint.spend(10 * count)?;
        }
        Ok(())
    }

    #[inline]
    fn bucket_for<T: Copy + Into<Symbol>>(&self, symbols: &[T]) -> u32 {
        let part = symbols[self.part.clone()].iter();
        self.bucket_of(part.fold(0, |hash, &symbol| extend_hash(hash, symbol.into()))) as u32
    }

    #[inline]
    fn prefetch(&self, entries: Range<usize>) {
        // A fixed number of steps, of which some repeat the last, needs no branch.
        for line in 0..LINES_AHEAD {
            let field = (FIELDS * entries.start + FIELDS_PER_LINE * line).min(FIELDS * entries.end);
            simd::prefetch(self.fields.as_ptr().wrapping_add(field));
        }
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
        // Resizing writes nothing if the last query had the same length.
        self.prefixes.resize(symbols.len() + 1, 0);
        let mut hash = 0;
        for (prefix, &symbol) in self.prefixes[1..].iter_mut().zip(symbols) {
            hash = extend_hash(hash, symbol);
            *prefix = hash;
        }
        self.windows.resize(symbols.len() + 2 * MAX_EDITS + 1, Window::default());
        let (before, rest) = self.windows.split_at_mut(MAX_EDITS);
        let (within, after) = rest.split_at_mut(symbols.len());
        after[..=MAX_EDITS].fill(Window::default());
        let mut window = Window::default();
        for (place, &symbol) in within.iter_mut().zip(symbols).rev() {
            window = window.after(symbol);
            *place = window;
        }
        for place in before.iter_mut().rev() {
            window = window.after(0);
            *place = window;
        }
    }

    /// Finds the buckets that hold every string within `edits` and not shorter than `shortest`.
    pub fn locate(&mut self, table: &Table, edits: usize, shortest: usize) {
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
    }

    /// Starts to fetch the located buckets, and returns the number of entries in them.
    pub fn fetch(&self, table: &Table) -> usize {
        let sizes = self.buckets.iter().map(|&(number, bucket)| {
            let (filing, entries) = (&table.filings[number], table.filings[number].entries(bucket));
            filing.prefetch(entries.clone());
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
