//! Finds the leaf that holds an id.
//!
//! Idea: a linear-probing table of (hash, leaf). The id itself is checked in the leaf, which halves
//! the table. Removal shifts entries back and leaves no tombstones, so turnover never grows it.
//! Source: Knuth, The Art of Computer Programming, volume 3, section 6.4.

use patternkit_core::error::{Error, IdError, Result};
use patternkit_core::runtime::{Checkpoint, memory, simd};

use super::{FANOUT, Pages, Tree};

/// No entry is 0, because no hash is.
const VACANT: u64 = 0;
const LOOKAHEAD: usize = 3;
const FOUND_TOGETHER: usize = 4 * FANOUT;

pub struct Directory {
    /// The hash of an id in the upper half, and its leaf in the lower.
    slots: Vec<u64>,
    len: usize,
}

fn entry(id: i64, leaf: usize) -> u64 {
    const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;
    let mixed = (id as u64).wrapping_mul(GOLDEN);
    let hash = (mixed ^ mixed >> 32).wrapping_mul(GOLDEN) >> 32 | 1;
    hash << 32 | leaf as u64
}

impl Directory {
    pub fn of(tree: &Tree, checkpoint: &mut Checkpoint) -> Result<Self> {
        let mut directory = Self::with_room(tree.len)?;
        for leaf in 0..tree.leaves.count() {
            tree.leaves.page(leaf).links().for_each(|id| directory.prefetch(id));
            for id in tree.leaves.page(leaf).links() {
                // Only a damaged file repeats an id, but filing its copies would take for ever.
                if directory.find(id, &tree.leaves).is_some_and(|(other, lane)| {
                    other != leaf
                        || tree.leaves.page(leaf).links().skip(lane + 1).any(|own| own == id)
                }) {
                    return Err(Error::Id(IdError::Repeated(id)));
                }
                directory.insert(id, leaf);
            }
            checkpoint.spend(1000)?;
        }
        Ok(directory)
    }

    fn with_room(len: usize) -> Result<Self> {
        Ok(Self { slots: memory::huge_zeroed(2 * len + 16)?, len: 0 })
    }

    /// Makes room for `additional` ids, which must be done before they are inserted.
    pub fn reserve(&mut self, additional: usize, checkpoint: &mut Checkpoint) -> Result<()> {
        if !self.has_room(additional) {
            let mut larger = Self::with_room(self.len + additional.max(self.len / 4))?;
            for &entry in self.slots.iter().filter(|&&entry| entry != VACANT) {
                larger.put(entry);
                checkpoint.spend(20)?;
            }
            *self = larger;
        }
        Ok(())
    }

    pub fn has_room(&self, additional: usize) -> bool {
        4 * (self.len + additional) < 3 * self.slots.len()
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.slots[..])
    }

    /// The leaf and lane of an id.
    pub fn find(&self, id: i64, leaves: &Pages) -> Option<(usize, usize)> {
        self.likely_leaves(id).find_map(|leaf| Some((leaf, leaves.page(leaf).lane_of(id)?)))
    }

    /// Shows `visit` the leaves and lanes of those of some ids that are present, a page of them at a
    /// time. Each step is taken for many ids before the next, so that their memory fetches overlap.
    #[inline(always)]
    pub fn find_all(
        &self,
        ids: &[i64],
        leaves: &Pages,
        mut visit: impl FnMut(&[(usize, usize)]) -> Result<()>,
    ) -> Result<()> {
        let (mut likely, mut seats) = ([0; FOUND_TOGETHER], [(0, 0); FOUND_TOGETHER]);
        for ids in ids.chunks(FOUND_TOGETHER) {
            ids.iter().for_each(|&id| self.prefetch(id));
            for (leaf, &id) in likely.iter_mut().zip(ids) {
                *leaf = self.likely_leaves(id).next().unwrap_or(0);
                leaves.prefetch_links(*leaf);
            }
            let mut len = 0;
            for (&leaf, &id) in likely.iter().zip(ids) {
                let seat = leaves.page(leaf).lane_of(id).map(|lane| (leaf, lane));
                if let Some((leaf, lane)) = seat.or_else(|| self.find(id, leaves)) {
                    leaves.prefetch_entry(leaf, lane);
                    seats[len] = (leaf, lane);
                    len += 1;
                }
            }
            for seats in seats[..len].chunks(FANOUT) {
                visit(seats)?;
            }
        }
        Ok(())
    }

    /// Starts to fetch what the coming `ids` will need, in stages: the slot of a far one, the leaf
    /// of a nearer one, and the parent of the leaf of one nearer still.
    #[inline]
    pub fn anticipate(&self, ids: &[i64], tree: &Tree) {
        if let Some(leaf) = self.look_ahead(ids) {
            tree.leaves.prefetch(leaf);
            simd::prefetch(&tree.leaves.parents[leaf]);
            simd::prefetch(&tree.leaves.columns.least[leaf]);
            if let Some(leaf) = self.likely_leaves(ids[LOOKAHEAD]).next() {
                tree.branches.prefetch(tree.leaves.parents[leaf] as usize);
            }
        }
    }

    /// Starts to fetch the slot of a far id, and returns the likely leaf of a nearer one.
    #[inline]
    pub fn look_ahead(&self, ids: &[i64]) -> Option<usize> {
        self.prefetch(*ids.get(4 * LOOKAHEAD)?);
        self.likely_leaves(ids[2 * LOOKAHEAD]).next()
    }

    #[inline]
    pub fn prefetch(&self, id: i64) {
        simd::prefetch(&self.slots[self.home(entry(id, 0))]);
    }

    /// The leaves that are listed under an id's hash.
    #[inline]
    fn likely_leaves(&self, id: i64) -> impl Iterator<Item = usize> {
        let wanted = entry(id, 0);
        let slots = std::iter::successors(Some(self.home(wanted)), |&slot| Some(self.after(slot)));
        let entries = slots.map(|slot| self.slots[slot]).take_while(|&entry| entry != VACANT);
        entries.filter(move |entry| entry >> 32 == wanted >> 32).map(|entry| entry as u32 as usize)
    }

    pub fn insert(&mut self, id: i64, leaf: usize) {
        self.put(entry(id, leaf));
    }

    pub fn relocate(&mut self, id: i64, from: usize, to: usize) {
        let slot = self.slot_of(entry(id, from), self.home(entry(id, from)));
        self.slots[slot] = entry(id, to);
    }

    pub fn remove(&mut self, id: i64, leaf: usize) {
        let mut hole = self.slot_of(entry(id, leaf), self.home(entry(id, leaf)));
        let mut slot = self.after(hole);
        while self.slots[slot] != VACANT {
            // Going backwards round the table, the hole must come no later than the entry's home.
            if slot.wrapping_sub(hole) <= slot.wrapping_sub(self.home(self.slots[slot])) {
                self.slots[hole] = self.slots[slot];
                hole = slot;
            }
            slot = self.after(slot);
        }
        self.slots[hole] = VACANT;
        self.len -= 1;
    }

    fn put(&mut self, entry: u64) {
        let slot = self.slot_of(VACANT, self.home(entry));
        self.slots[slot] = entry;
        self.len += 1;
    }

    /// The first slot from `slot` on that holds `content`, which one does.
    fn slot_of(&self, content: u64, mut slot: usize) -> usize {
        while self.slots[slot] != content {
            slot = self.after(slot);
        }
        slot
    }

    fn home(&self, entry: u64) -> usize {
        ((u128::from(entry >> 32) * self.slots.len() as u128) >> 32) as usize
    }

    fn after(&self, slot: usize) -> usize {
        if slot + 1 == self.slots.len() { 0 } else { slot + 1 }
    }
}
