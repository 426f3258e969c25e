//! The strings of a segment, filed by key in a static hash table of eight bytes for each key.

use super::keys::{self, Gaps, Key};
use crate::data::Strings;
use crate::distance::blocks;
use crate::error::Result;
use crate::runtime::{Run, simd};

/// Shards are sorted one at a time, each within the cache.
const SHARD_BITS: u32 = 7;
const TAG_BITS: u32 = 24;
const STRINGS_PER_TASK: usize = 1 << 14;

/// From the top: 24 bits of hash, the gaps, and the string's slot.
type Entry = u64;

#[derive(Default)]
struct Shard {
    /// A bucket's number is the top of the tag.
    bucket_shift: u32,
    starts: Vec<u32>,
    entries: Vec<Entry>,
}

pub struct Table {
    shards: Vec<Shard>,
}

fn shard_and_tag(hash: u64) -> (usize, u64) {
    ((hash >> (64 - SHARD_BITS)) as usize, hash << SHARD_BITS >> (64 - TAG_BITS))
}

fn tag_of(entry: Entry) -> u64 {
    entry >> (64 - TAG_BITS)
}

impl Table {
    pub fn new(strings: &Strings, run: &Run) -> Result<Self> {
        let threads = run.threads_for(1000.0 * strings.count() as f64);
        let tasks = blocks(0..strings.count(), STRINGS_PER_TASK);
        let mut dealt = vec![vec![Vec::new(); 1 << SHARD_BITS]; tasks.len()];
        run.each(threads, tasks.len(), tasks.zip(&mut dealt), |(slots, piles), pulse| {
            let mut symbols = Vec::new();
            for slot in slots.filter(|&slot| strings.len_of(slot).is_some()) {
                strings.read(slot, &mut symbols);
                pulse.spend(500 + symbols.len())?;
                keys::stored(&symbols, |Key { hash, gaps }| {
                    let (shard, tag) = shard_and_tag(hash);
                    piles[shard]
                        .push(tag << (64 - TAG_BITS) | u64::from(gaps.0) << 32 | slot as u64);
                });
            }
            piles.iter_mut().for_each(Vec::shrink_to_fit);
            Ok(())
        })?;
        let mut shards: Vec<_> = (0..1 << SHARD_BITS).map(|_| Shard::default()).collect();
        let piles = (0..1 << SHARD_BITS).map(|shard| {
            Vec::from_iter(dealt.iter_mut().map(|piles| std::mem::take(&mut piles[shard])))
        });
        run.each(threads, 1 << SHARD_BITS, piles.zip(&mut shards), |(piles, shard), _| {
            *shard = Shard::sort(&piles);
            Ok(())
        })?;
        Ok(Self { shards })
    }

    /// Lists, with repeats, the slots from `first_slot` on that may be within `edits` of the owner
    /// of `keys`. Gives up, returning false, rather than read more than `budget` entries.
    pub fn look_up(
        &self,
        keys: &[Key],
        edits: usize,
        first_slot: usize,
        mut budget: usize,
        slots: &mut Vec<usize>,
    ) -> bool {
        // Three passes let the cache misses of all the keys overlap.
        for key in keys {
            let (shard, bucket, _) = self.locate(key);
            simd::prefetch(&raw const shard.starts[bucket]);
        }
        for key in keys {
            let (entries, _) = self.bucket(key);
            simd::prefetch(entries.as_ptr());
            let Some(rest) = budget.checked_sub(entries.len()) else { return false };
            budget = rest;
        }
        for key in keys {
            let (entries, tag) = self.bucket(key);
            for &entry in entries.iter().filter(|&&entry| tag_of(entry) == tag) {
                let slot = entry as u32 as usize;
                if (slot >= first_slot) & (key.gaps.edits_to(Gaps((entry >> 32) as u8)) <= edits) {
                    slots.push(slot);
                }
            }
        }
        true
    }

    #[inline]
    fn locate(&self, key: &Key) -> (&Shard, usize, u64) {
        let (shard, tag) = shard_and_tag(key.hash);
        let shard = &self.shards[shard];
        (shard, (tag >> shard.bucket_shift) as usize, tag)
    }

    #[inline]
    fn bucket(&self, key: &Key) -> (&[Entry], u64) {
        let (shard, bucket, tag) = self.locate(key);
        (&shard.entries[shard.starts[bucket] as usize..shard.starts[bucket + 1] as usize], tag)
    }
}

impl Shard {
    /// A counting sort into buckets of two to four entries.
    fn sort(piles: &[Vec<Entry>]) -> Self {
        let count: usize = piles.iter().map(Vec::len).sum();
        let bucket_bits = (count / 2).max(1).ilog2().min(TAG_BITS);
        let bucket_shift = TAG_BITS - bucket_bits;
        let bucket = |entry: Entry| (tag_of(entry) >> bucket_shift) as usize;
        let mut starts = vec![0_u32; (1 << bucket_bits) + 1];
        piles.iter().flatten().for_each(|&entry| starts[bucket(entry)] += 1);
        let mut end = 0;
        for start in &mut starts {
            end += *start;
            *start = end;
        }
        let mut entries = vec![0; count];
        piles.iter().flatten().for_each(|&entry| {
            let start = &mut starts[bucket(entry)];
            *start -= 1;
            entries[*start as usize] = entry;
        });
        Self { bucket_shift, starts, entries }
    }
}
