//! An unchanging batch of strings. Equal strings share one slot, so duplicates cost a search nothing.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::FxBuildHasher;

use super::table::Table;
use crate::data::{Strings, Symbol};
use crate::error::Result;
use crate::kernels::edit::Packed;
use crate::runtime::{Checkpoint, Run, memory, simd};
use crate::search::sort_in_steps;

/// Fewer strings than this are scanned faster than they are looked up.
const MIN_TABLE_SLOTS: usize = 256;
/// A scan slows with the square of the length, so `LONG` strings repay a table from this many
/// symbols in all.
const MIN_LONG_TABLE_SYMBOLS: usize = 768;
const LONG: f64 = 24.0;

/// A string within a collection, and its id.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub strings: &'a Strings,
    pub row: usize,
    pub id: usize,
}

impl<'a> Item<'a> {
    fn text(self) -> Option<(&'a [u8], &'a [Symbol])> {
        self.strings.stored(self.row)
    }
}

pub struct Segment {
    /// The distinct strings, shortest first, after the missing one if there is one.
    pub slots: Strings,
    /// Where each slot's members start in `ids`, and one more.
    starts: Vec<u32>,
    /// The id of each member. They ascend within a slot.
    pub ids: Vec<usize>,
    /// The members in order of id.
    by_id: Vec<u32>,
    pub packed: Packed,
    pub table: Option<Table>,
}

impl Segment {
    pub fn new(items: &[Item], run: &Run) -> Result<Self> {
        let (slots, starts, ids, by_id) = run.alone(|checkpoint| {
            let order = order_by_id(items, checkpoint)?;
            let in_order = || order.iter().map(|&position| items[position as usize]);
            let (firsts, mut numbers) = number_distinct(in_order(), checkpoint)?;
            let (slots, slot_of_number) = arrange_by_length(&firsts, checkpoint)?;
            // A counting sort by slot, after which `numbers` holds each item's member.
            let mut starts = memory::filled(0_u32, slots.count() + 2)?;
            for number in &mut numbers {
                *number = slot_of_number[*number as usize];
                starts[*number as usize + 2] += 1;
            }
            for slot in 2..starts.len() {
                starts[slot] += starts[slot - 1];
            }
            let mut ids = memory::filled(0, items.len())?;
            for (number, item) in numbers.iter_mut().zip(in_order()) {
                let next = &mut starts[*number as usize + 1];
                (*number, ids[*next as usize]) = (*next, item.id);
                *next += 1;
                checkpoint.spend(30)?;
            }
            starts.pop();
            Ok((slots, starts, ids, numbers))
        })?;
        let is_long = slots.mean_len() >= LONG && slots.total_len() >= MIN_LONG_TABLE_SYMBOLS;
        let repays_table = is_long || slots.count() >= MIN_TABLE_SLOTS;
        let table = repays_table.then(|| Table::new(&slots, run)).transpose()?;
        Ok(Self { packed: Packed::on_demand(&slots, 1), table, slots, starts, ids, by_id })
    }

    #[inline]
    pub fn members(&self, slot: usize) -> Range<usize> {
        self.starts[slot] as usize..self.starts[slot + 1] as usize
    }

    /// Starts to fetch what reporting a slot will read.
    #[inline]
    pub fn prefetch(&self, slot: usize) {
        simd::prefetch(&raw const self.slots.entries[slot]);
        simd::prefetch(&raw const self.starts[slot]);
        // This is the slot's first member, unless an earlier slot has several.
        simd::prefetch(&raw const self.ids[slot]);
    }

    pub fn slot_of(&self, member: usize) -> usize {
        self.starts.partition_point(|&start| start as usize <= member) - 1
    }

    pub fn member_with(&self, id: usize) -> Option<usize> {
        let position =
            self.by_id.binary_search_by_key(&id, |&member| self.ids[member as usize]).ok()?;
        Some(self.by_id[position] as usize)
    }
}

/// The positions of the items, in order of id.
fn order_by_id(items: &[Item], checkpoint: &mut Checkpoint) -> Result<Vec<u32>> {
    let positions = 0..items.len() as u32;
    if items.is_sorted_by_key(|item| item.id) {
        return memory::collect(positions);
    }
    let mut keyed = memory::collect(items.iter().map(|item| item.id).zip(positions))?;
    sort_in_steps(&mut keyed, checkpoint)?;
    memory::collect(keyed.iter().map(|&(_, position)| position))
}

/// The first item that has each distinct string, and for every item the number of its string.
fn number_distinct<'a>(
    items: impl ExactSizeIterator<Item = Item<'a>>,
    checkpoint: &mut Checkpoint,
) -> Result<(Vec<Item<'a>>, Vec<u32>)> {
    const VACANT: u64 = 0;
    // Open addressing. A place holds 32 bits of hash above the string's number plus one.
    let mut places = memory::huge_zeroed::<u64>((items.len() * 3 / 2 + 1).next_power_of_two())?;
    let mask = places.len() - 1;
    let mut firsts: Vec<Item> = memory::with_capacity(items.len())?;
    let mut numbers = memory::with_capacity(items.len())?;
    let mut hashed = items.map(|item| (item, FxBuildHasher.hash_one(item.text())));
    let mut batch = Vec::new();
    loop {
        // Hashing a batch ahead lets its cache misses overlap.
        batch.extend(hashed.by_ref().take(32));
        if batch.is_empty() {
            return Ok((firsts, numbers));
        }
        batch.iter().for_each(|&(_, hash)| simd::prefetch(&raw const places[hash as usize & mask]));
        for (item, hash) in batch.drain(..) {
            let is_equal = |entry: u64| {
                entry >> 32 == hash >> 32 && firsts[entry as u32 as usize - 1].text() == item.text()
            };
            let mut place = hash as usize & mask;
            while places[place] != VACANT && !is_equal(places[place]) {
                place = (place + 1) & mask;
            }
            if places[place] == VACANT {
                firsts.push(item);
                places[place] = hash >> 32 << 32 | firsts.len() as u64;
            }
            numbers.push(places[place] as u32 - 1);
            checkpoint.spend(100 + item.strings.len_of(item.row).unwrap_or(0))?;
        }
    }
}

/// The strings of `items`, shortest first, and the place that each item's string got.
fn arrange_by_length(items: &[Item], checkpoint: &mut Checkpoint) -> Result<(Strings, Vec<u32>)> {
    // Most lengths find their class in an array, and only the long ones in a tree.
    const SHORT: usize = 256;
    let rank_of = |item: &Item| item.strings.len_of(item.row).map_or(0, |len| len + 1);
    let (mut short, mut long) = ([0_u32; SHORT], BTreeMap::<usize, u32>::new());
    let (mut places, mut narrow_len, mut wide_len) = (memory::with_capacity(items.len())?, 0, 0);
    for item in items {
        let rank = rank_of(item);
        let count = short.get_mut(rank).unwrap_or_else(|| long.entry(rank).or_default());
        places.push(*count);
        *count += 1;
        let (narrow, wide) = item.text().unwrap_or_default();
        (narrow_len, wide_len) = (narrow_len + narrow.len(), wide_len + wide.len());
        checkpoint.spend(20)?;
    }
    let counts = short.iter_mut().chain(long.values_mut());
    counts.fold(0, |start, count| start + std::mem::replace(count, start));
    let mut order = memory::filled(0_u32, items.len())?;
    for (number, (item, place)) in (0..).zip(items.iter().zip(&mut places)) {
        let rank = rank_of(item);
        *place += short.get(rank).unwrap_or_else(|| &long[&rank]);
        order[*place as usize] = number;
        checkpoint.spend(20)?;
    }
    let mut strings = Strings {
        entries: memory::with_capacity(items.len())?,
        narrow: memory::with_capacity(narrow_len)?,
        wide: memory::with_capacity(wide_len)?,
        ..Strings::default()
    };
    for number in order {
        let Item { strings: source, row, .. } = items[number as usize];
        strings.push_from(source, row);
        checkpoint.spend(100 + source.len_of(row).unwrap_or(0))?;
    }
    Ok((strings, places))
}
