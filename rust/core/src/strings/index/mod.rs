//! An exact edit-distance index that can be changed.
//!
//! Idea: the index is a few unchanging segments of falling size. An insertion adds a segment and
//! merges it with those not much larger; a deletion sets a bit. A change returns a new index that
//! shares the segments, so readers need no lock and a failed change leaves no trace.
//! Source: the logarithmic method of Bentley and Saxe (1980).
//! Cost: each string is rebuilt O(log n) times, and a query visits O(log n) segments.

mod cuts;
mod pairs;
mod probe;
mod rest;
mod search;
mod segment;
mod sieve;
mod table;

use std::sync::Arc;

pub use search::Search;
use segment::{Item, Segment};

use crate::data::Strings;
use crate::error::Result;
use crate::runtime::{Checkpoint, Run, memory};
use crate::search::sort_in_steps;

/// The members of a segment are numbered in 32 bits.
pub const MAX_STRINGS: usize = 2_000_000_000;
/// A segment is merged into a new one unless it is more than this many times as large.
const GROWTH: usize = 4;
const LOCATE_CYCLES: usize = 500;

#[derive(Clone)]
struct Part {
    segment: Arc<Segment>,
    /// One bit for each member, set once it is deleted.
    deleted: Arc<Vec<u64>>,
    len: usize,
}

impl Part {
    fn new<'a>(mut items: impl Iterator<Item = Item<'a>>, len: usize, run: &Run) -> Result<Self> {
        let mut listed = memory::with_capacity(len)?;
        run.alone(|checkpoint| {
            items.try_for_each(|item| {
                listed.push(item);
                checkpoint.spend(20)
            })
        })?;
        let segment = Arc::new(Segment::new(&listed, run)?);
        Ok(Self { segment, deleted: Arc::new(memory::filled(0, len.div_ceil(64))?), len })
    }

    #[inline]
    fn holds(&self, member: usize) -> bool {
        self.deleted[member / 64] >> (member % 64) & 1 == 0
    }

    fn items(&self) -> impl Iterator<Item = Item<'_>> {
        let Segment { slots, ids, .. } = &*self.segment;
        (0..slots.count()).flat_map(move |row| {
            let members = self.segment.members(row).filter(|&member| self.holds(member));
            members.map(move |member| Item { strings: slots, row, id: ids[member] })
        })
    }
}

#[derive(Clone, Default)]
pub struct StringIndex {
    parts: Vec<Part>,
}

impl StringIndex {
    pub fn count(&self) -> usize {
        self.parts.iter().map(|part| part.len).sum()
    }

    /// Whether each id is in the index.
    pub fn holds(&self, ids: &[usize], checkpoint: &mut Checkpoint) -> Result<Vec<bool>> {
        let mut held = memory::with_capacity(ids.len())?;
        for &id in ids {
            held.push(self.locate(id).is_some());
            checkpoint.spend(LOCATE_CYCLES)?;
        }
        Ok(held)
    }

    /// The part and the member that have an id.
    fn locate(&self, id: usize) -> Option<(usize, usize)> {
        self.parts.iter().enumerate().find_map(|(number, part)| {
            part.segment
                .member_with(id)
                .filter(|&member| part.holds(member))
                .map(|member| (number, member))
        })
    }

    /// Every string and its id, in order of id; or only those of some ascending ids.
    pub fn content(&self, only: Option<&[usize]>, run: &Run) -> Result<(Strings, Vec<usize>)> {
        let mut seats = memory::with_capacity(only.map_or(self.count(), <[usize]>::len))?;
        run.alone(|checkpoint| {
            match only {
                Some(ids) => seats.extend(ids.iter().filter_map(|&id| {
                    let (part, member) = self.locate(id)?;
                    Some((id, part as u32, self.parts[part].segment.slot_of(member) as u32))
                })),
                None => (0..).zip(&self.parts).for_each(|(number, part)| {
                    seats.extend(part.items().map(|item| (item.id, number, item.row as u32)));
                }),
            }
            sort_in_steps(&mut seats, checkpoint)?;
            let slots = |part: u32| &self.parts[part as usize].segment.slots;
            let lens = seats.iter().map(|&(_, part, row)| slots(part).len_of(row as usize));
            memory::require(lens.map(|len| 32 + 2 * len.unwrap_or(0)).sum())?;
            let mut strings = Strings::default();
            for &(_, part, row) in &seats {
                strings.push_from(slots(part), row as usize);
                checkpoint.spend(200)?;
            }
            Ok((strings, memory::collect(seats.iter().map(|seat| seat.0))?))
        })
    }

    /// The index without `removed`, and then with `strings` under `ids`, which must then be new.
    pub fn changed(
        &self,
        removed: &[usize],
        strings: &Strings,
        ids: &[usize],
        run: &Run,
    ) -> Result<Self> {
        let mut index = self.clone();
        run.alone(|checkpoint| {
            removed.iter().try_for_each(|&id| {
                if let Some((part, member)) = index.locate(id) {
                    let part = &mut index.parts[part];
                    Arc::make_mut(&mut part.deleted)[member / 64] |= 1 << (member % 64);
                    part.len -= 1;
                }
                checkpoint.spend(LOCATE_CYCLES)
            })
        })?;
        // A part that is mostly deleted is rebuilt, along with the smaller ones after it.
        let is_sparse = |part: &Part| 2 * part.len < part.segment.ids.len();
        let mut kept = index.parts.iter().position(is_sparse).unwrap_or(index.parts.len());
        let mut len = ids.len() + index.parts[kept..].iter().map(|part| part.len).sum::<usize>();
        while kept > 0 && index.parts[kept - 1].len <= GROWTH * len {
            kept -= 1;
            len += index.parts[kept].len;
        }
        let merged = index.parts.split_off(kept);
        let new = ids.iter().enumerate().map(|(row, &id)| Item { strings, row, id });
        if len > 0 {
            let items = merged.iter().flat_map(Part::items).chain(new);
            index.parts.push(Part::new(items, len, run)?);
        }
        Ok(index)
    }

    /// The whole index as one part with nothing deleted.
    fn as_one_part(&self, run: &Run) -> Result<Part> {
        match &self.parts[..] {
            [part] if part.len == part.segment.ids.len() => Ok(part.clone()),
            parts => Part::new(parts.iter().flat_map(Part::items), self.count(), run),
        }
    }
}
