//! An unchanging batch of strings. Equal strings share one slot, so duplicates cost a search nothing.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::FxBuildHasher;

use super::table::Table;
use crate::data::Strings;
use crate::error::Result;
use crate::kernels::edit::Packed;
use crate::runtime::Run;

/// Fewer strings than this are scanned faster than they are looked up.
const MIN_TABLE_SLOTS: usize = 2048;

/// A string within a collection, and its id.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub strings: &'a Strings,
    pub row: usize,
    pub id: usize,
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
        let identity =
            |position: u32| items[position as usize].strings.stored(items[position as usize].row);
        let key = |(position, item): (u32, &Item)| {
            let len = item.strings.len_of(item.row).map_or(0, |len| len as u64 + 1);
            (len << 32 | FxBuildHasher.hash_one(identity(position)) >> 32, item.id, position)
        };
        let mut order: Vec<_> = (0..).zip(items).map(key).collect();
        order.sort_unstable();
        let (mut slots, mut starts, mut ids) =
            (Strings::default(), Vec::new(), Vec::with_capacity(items.len()));
        run.alone(|checkpoint| {
            for same_hash in order.chunk_by_mut(|a, b| a.0 == b.0) {
                // Stable, so ids stay in order. It is one pass unless hashes collide.
                same_hash.sort_by_key(|&(.., position)| identity(position));
                for equal in same_hash.chunk_by(|a, b| identity(a.2) == identity(b.2)) {
                    let Item { strings, row, .. } = items[equal[0].2 as usize];
                    slots.push_from(strings, row);
                    starts.push(ids.len() as u32);
                    ids.extend(equal.iter().map(|&(_, id, _)| id));
                }
                checkpoint.spend(200 * same_hash.len())?;
            }
            Ok(())
        })?;
        starts.push(ids.len() as u32);
        // Items usually come in order of id, which leaves this sort nothing to do.
        let mut by_id = vec![0; ids.len()];
        (0..).zip(order).for_each(|(member, (.., position))| by_id[position as usize] = member);
        by_id.sort_by_key(|&member| ids[member as usize]);
        let table =
            (slots.count() >= MIN_TABLE_SLOTS).then(|| Table::new(&slots, run)).transpose()?;
        Ok(Self { packed: Packed::new(&slots, 1, run)?, table, slots, starts, ids, by_id })
    }

    #[inline]
    pub fn members(&self, slot: usize) -> Range<usize> {
        self.starts[slot] as usize..self.starts[slot + 1] as usize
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
