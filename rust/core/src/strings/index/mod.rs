//! An exact edit-distance index that can be changed.
//!
//! Idea: the index is a few unchanging segments of falling size. An insertion adds a segment and
//! merges it with those not much larger; a deletion sets a bit. A change returns a new index that
//! shares the segments, so readers need no lock and a failed change leaves no trace.
//! Source: the logarithmic method of Bentley and Saxe (1980).
//! Cost: each string is rebuilt O(log n) times, and a query visits O(log n) segments.

mod cuts;
mod pairs;
mod search;
mod segment;
mod sieve;
mod table;

use std::sync::Arc;

pub use search::Search;
use segment::{Item, Segment};

use crate::data::Strings;
use crate::error::Result;
use crate::runtime::Run;

/// The members of a segment are numbered in 32 bits.
pub const MAX_STRINGS: usize = 2_000_000_000;
/// A segment is merged into a new one unless it is more than this many times as large.
const GROWTH: usize = 4;

#[derive(Clone)]
struct Part {
    segment: Arc<Segment>,
    /// One bit for each member, set once it is deleted.
    deleted: Arc<Vec<u64>>,
    len: usize,
}

impl Part {
    fn new(items: &[Item], run: &Run) -> Result<Self> {
        let segment = Arc::new(Segment::new(items, run)?);
        Ok(Self { segment, deleted: Arc::new(vec![0; items.len().div_ceil(64)]), len: items.len() })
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

    pub fn contains(&self, id: usize) -> bool {
        self.locate(id).is_some()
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

    /// Every string and its id, in order of id.
    pub fn content(&self) -> (Strings, Vec<usize>) {
        let mut items: Vec<_> = self.parts.iter().flat_map(Part::items).collect();
        items.sort_unstable_by_key(|item| item.id);
        let mut strings = Strings::default();
        items.iter().for_each(|item| strings.push_from(item.strings, item.row));
        (strings, items.iter().map(|item| item.id).collect())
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
        for &id in removed {
            if let Some((part, member)) = index.locate(id) {
                let part = &mut index.parts[part];
                Arc::make_mut(&mut part.deleted)[member / 64] |= 1 << (member % 64);
                part.len -= 1;
            }
        }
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
        let items: Vec<_> = merged.iter().flat_map(Part::items).chain(new).collect();
        if !items.is_empty() {
            index.parts.push(Part::new(&items, run)?);
        }
        Ok(index)
    }

    /// The whole index as one part with nothing deleted.
    fn as_one_part(&self, run: &Run) -> Result<Part> {
        match &self.parts[..] {
            [part] if part.len == part.segment.ids.len() => Ok(part.clone()),
            parts => Part::new(&Vec::from_iter(parts.iter().flat_map(Part::items)), run),
        }
    }
}
