//! The strings of a segment, filed by key in a static hash table of about ten bytes for each key.

use std::ops::Range;

use super::keys::{self, Key};
use crate::data::{HugeArray, Strings};
use crate::error::Result;
use crate::kernels::blocks;
use crate::runtime::{Checkpoint, Run, simd};

/// Keys are first dealt into piles by the top of their hash, so that each is sorted within cache.
const PILE_BITS: u32 = 7;
const PILES: usize = 1 << PILE_BITS;
const TAG_BITS: u32 = 24;
const STRINGS_PER_TASK: usize = 1 << 13;

/// From the top: the 24 bits of hash after those of the pile, the gaps, and the string's slot.
type Entry = u64;

pub struct Table {
    /// A bucket is named by this many bits of the tag, after those of the pile.
    bucket_bits: u32,
    /// Where each bucket starts, and one more. Within a bucket, slots descend.
    starts: HugeArray<u32>,
    entries: HugeArray<Entry>,
}

/// One bit for each prefix of a hash: far smaller than the table, so it stays in cache.
pub struct Shared {
    words: Vec<u64>,
    shift: u32,
}

impl Shared {
    /// Drops the variants of a stored string that no other string can have.
    pub fn sift(&self, keys: &mut Vec<Key>) {
        let mut kept = 0;
        for position in 0..keys.len() {
            let (key, place) = (keys[position], (keys[position].hash >> self.shift) as usize);
            keys[kept] = key;
            kept +=
                usize::from(!key.is_variant | (self.words[place / 64] >> (place % 64) & 1 == 1));
        }
        keys.truncate(kept);
    }
}

fn tag_of_hash(hash: u64) -> u64 {
    hash << PILE_BITS >> (64 - TAG_BITS)
}

fn tag_of_entry(entry: Entry) -> u64 {
    entry >> (64 - TAG_BITS)
}

impl Table {
    pub fn new(strings: &Strings, run: &Run) -> Result<Self> {
        let threads = run.threads_for(1000.0 * strings.count() as f64);
        let tasks = blocks(0..strings.count(), STRINGS_PER_TASK);
        // Hashing twice, to count and then to place, keeps every entry in the table from the start.
        let mut counts = vec![[0; PILES]; tasks.len()];
        run.each(
            threads,
            tasks.len(),
            tasks.clone().zip(&mut counts),
            |(slots, counts), checkpoint| {
                for_each_entry(strings, slots, checkpoint, |pile, _| counts[pile] += 1)
            },
        )?;
        let count: usize = counts.iter().flatten().sum();
        let bucket_bits = (count / PILES / 2).max(1).ilog2().min(TAG_BITS);
        let (mut starts, mut entries) =
            (HugeArray::zeroed((PILES << bucket_bits) + 1), HugeArray::zeroed(count));

        let (mut rest, mut places) =
            (&mut entries[..], Vec::from_iter(tasks.clone().map(|_| Vec::new())));
        for pile in 0..PILES {
            for (places, counts) in places.iter_mut().zip(&counts) {
                places.extend(rest.split_off_mut(..counts[pile]).map(<[Entry]>::iter_mut));
            }
        }
        run.each(threads, tasks.len(), tasks.zip(places), |(slots, mut places), checkpoint| {
            for_each_entry(strings, slots, checkpoint, |pile, entry| {
                *places[pile].next().expect("it was counted") = entry
            })
        })?;

        starts[PILES << bucket_bits] = count as u32;
        let mut rest = &mut entries[..];
        let piles =
            (0..PILES).zip(starts.chunks_mut(1 << bucket_bits)).filter_map(|(pile, starts)| {
                let first = (count - rest.len()) as u32;
                Some((
                    first,
                    starts,
                    rest.split_off_mut(..counts.iter().map(|counts| counts[pile]).sum())?,
                ))
            });
        run.each(threads, PILES, piles, |(first, starts, entries), _| {
            sort_pile(TAG_BITS - bucket_bits, starts, entries);
            starts.iter_mut().for_each(|start| *start += first);
            Ok(())
        })?;
        Ok(Self { bucket_bits, starts, entries })
    }

    /// Marks the hashes that occur more than once. Most variants belong to one string alone.
    pub fn shared(&self, run: &Run) -> Result<Shared> {
        let bits = (self.bucket_bits + 5).clamp(6, TAG_BITS);
        let mut words = vec![0_u64; PILES << (bits - 6)];
        let piles = words.chunks_mut(1 << (bits - 6)).enumerate();
        run.each(
            run.threads_for(4.0 * self.entries.len() as f64),
            PILES,
            piles,
            |(pile, twice), _| {
                let [start, end] =
                    [pile, pile + 1].map(|pile| self.starts[pile << self.bucket_bits] as usize);
                let mut once = vec![0; twice.len()];
                for &entry in &self.entries[start..end] {
                    let place = (entry >> (64 - bits)) as usize;
                    twice[place / 64] |= once[place / 64] & 1 << (place % 64);
                    once[place / 64] |= 1 << (place % 64);
                }
                Ok(())
            },
        )?;
        Ok(Shared { words, shift: 64 - PILE_BITS - bits })
    }

    /// Lists, with repeats, the slots from `first_slot` on that may be within `edits` of the owner
    /// of `keys`. Gives up, returning false, rather than read more than `budget` entries.
    pub fn look_up(
        &self,
        keys: &[Key],
        edits: usize,
        first_slot: usize,
        budget: usize,
        slots: &mut Vec<usize>,
    ) -> bool {
        let (starts, entries) = (&self.starts[..], &self.entries[..]);
        let bucket = |key: &Key| (key.hash >> (64 - PILE_BITS - self.bucket_bits)) as usize;
        let entries_of =
            |key: &Key| &entries[starts[bucket(key)] as usize..starts[bucket(key) + 1] as usize];
        // Separate passes let the cache misses of all the keys overlap.
        keys.iter().for_each(|key| simd::prefetch(&raw const starts[bucket(key)]));
        let mut total = 0;
        for entries in keys.iter().map(entries_of) {
            simd::prefetch(entries.as_ptr());
            simd::prefetch(entries.as_ptr_range().end.wrapping_sub(1));
            total += entries.len();
        }
        if total > budget {
            return false;
        }
        // Every entry is written, and only a wanted one is kept, since a branch would be a guess.
        let mut kept = 0;
        slots.resize(total + 1, 0);
        for key in keys {
            let (tag, edits_to) = (tag_of_hash(key.hash), key.gaps.edits_to());
            for &entry in
                entries_of(key).iter().take_while(|&&entry| entry as u32 as usize >= first_slot)
            {
                slots[kept] = entry as u32 as usize;
                let is_close = usize::from(edits_to[usize::from((entry >> 32) as u8)]) <= edits;
                kept += usize::from(is_close & (tag_of_entry(entry) == tag));
            }
        }
        slots.truncate(kept);
        true
    }
}

/// Calls `visit` with the pile and the entry of each key of some slots.
#[inline]
fn for_each_entry(
    strings: &Strings,
    slots: Range<usize>,
    checkpoint: &mut Checkpoint,
    mut visit: impl FnMut(usize, Entry),
) -> Result<()> {
    let mut symbols = Vec::new();
    for slot in slots.filter(|&slot| strings.len_of(slot).is_some()) {
        strings.read(slot, &mut symbols);
        checkpoint.spend(500 + symbols.len())?;
        keys::stored(&symbols, |Key { hash, gaps, .. }| {
            let entry =
                tag_of_hash(hash) << (64 - TAG_BITS) | u64::from(gaps.0) << 32 | slot as u64;
            visit((hash >> (64 - PILE_BITS)) as usize, entry);
        });
    }
    Ok(())
}

/// A counting sort by the top of the tag. `starts` comes in as zeros.
fn sort_pile(shift: u32, starts: &mut [u32], entries: &mut [Entry]) {
    let unsorted = entries.to_vec();
    let bucket = |entry: Entry| (tag_of_entry(entry) >> shift) as usize;
    unsorted.iter().for_each(|&entry| starts[bucket(entry)] += 1);
    let mut end = 0;
    for start in starts.iter_mut() {
        end += *start;
        *start = end;
    }
    unsorted.iter().for_each(|&entry| {
        let start = &mut starts[bucket(entry)];
        *start -= 1;
        entries[*start as usize] = entry;
    });
}
