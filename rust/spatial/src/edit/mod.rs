//! Changes an index. Each call checks everything first, so one that fails changes nothing.
//!
//! A small batch is applied an item at a time. A large one packs a new tree beside the old, which
//! is faster, and can be interrupted without harm.

mod choose;
mod editor;
mod split;
mod verify;

use editor::Editor;
use patternkit_core::data::{Matrix, Values};
use patternkit_core::error;
use patternkit_core::runtime::{Checkpoint, Run, memory};
use patternkit_core::search::{Allowed, ids};
use rustc_hash::FxHashSet;

use crate::error::{Error, Result};
use crate::index::{Index, Items};
use crate::tree::{MAX_ROWS, Tree};

/// Changing one item costs about as much as packing this many.
const PACKED_PER_CHANGE: usize = 8;
const MIN_REPACKED_BATCH: usize = 128;
/// Changes to more coordinates than this would keep Ctrl-C waiting.
const MAX_COORDINATES_IN_PLACE: usize = 1 << 17;
/// Ids are marked in an array, not hashed, if it takes at most this many bytes for each item.
const MARKS_PER_ITEM: usize = 8;
/// Enough new pages for one change to split every page on its path, several times over.
const SPARE_PAGES: usize = 32;
const MAX_QUICK_DIM: usize = 64;

impl Index {
    /// Whether a change of one item, to any such row, is sure to be brief.
    pub fn is_quick_to_change(&self, row: Option<&Matrix>) -> bool {
        self.tree.is_editable()
            && self.tree.dim <= MAX_QUICK_DIM
            && self.directory.get().is_some_and(|directory| directory.has_room(1))
            && row.is_none_or(|row| !self.needs_boxes_for(row) && self.tree.can_hold(row))
    }

    fn needs_boxes_for(&self, rows: &Matrix) -> bool {
        rows.rows > 0 && rows.columns > self.geometry.dim && self.tree.leaves.holds_points()
    }

    /// Returns the first id that it chose, if `ids` is `None`. The others follow it.
    pub fn insert(&mut self, rows: &Matrix, ids: Option<&[i64]>, run: &Run) -> Result<i64> {
        self.geometry.require_suited(rows)?;
        if self.len() + rows.rows > MAX_ROWS {
            return Err(Error::TooManyRows);
        }
        self.own_arrays(run)?;
        let first = self.next_id;
        let next_id = ids::admit(ids, rows.rows, first, |ids| self.find_id(ids, true, run), run)?;
        let id_of = |row: usize| ids.map_or_else(|| first + row as i64, |ids| ids[row]);
        if self.is_repacked_by(rows.rows) {
            self.repack(&[], Some((rows, &id_of)), run)?;
        } else {
            self.prepare(rows.rows, Some(rows), next_id, run)?;
            self.each_row(rows, |editor, row, bounds| editor.insert(bounds, id_of(row)));
        }
        self.next_id = next_id;
        Ok(first)
    }

    pub fn delete(&mut self, ids: &[i64], run: &Run) -> Result<()> {
        self.own_arrays(run)?;
        ids::require_held(ids, ids.len(), self.find_id(ids, false, run)?, run)?;
        if self.is_repacked_by(ids.len()) {
            return self.repack(ids, None, run);
        }
        self.prepare(ids.len(), None, 0, run)?;
        if let Some(directory) = self.directory.get_mut() {
            let mut editor = Editor { tree: &mut self.tree, directory };
            for (row, &id) in ids.iter().enumerate() {
                editor.anticipate(&ids[row..]);
                editor.delete(id);
            }
            self.version += 1;
        }
        Ok(())
    }

    pub fn update(&mut self, ids: &[i64], rows: &Matrix, run: &Run) -> Result<()> {
        self.geometry.require_suited(rows)?;
        self.own_arrays(run)?;
        ids::require_held(ids, rows.rows, self.find_id(ids, false, run)?, run)?;
        if self.is_repacked_by(ids.len()) {
            return self.repack(ids, Some((rows, &|row| ids[row])), run);
        }
        self.prepare(rows.rows, Some(rows), 0, run)?;
        self.each_row(rows, |editor, row, bounds| {
            editor.anticipate(&ids[row..]);
            editor.update(ids[row], bounds);
        });
        Ok(())
    }

    /// Does everything that can fail before some changes in place, to any new `rows`.
    fn prepare(
        &mut self,
        changes: usize,
        rows: Option<&Matrix>,
        next_id: i64,
        run: &Run,
    ) -> Result<()> {
        if rows.is_some_and(|rows| self.starts_single(rows)) {
            self.tree = run.alone(|checkpoint| {
                let leaves = self.tree.leaves.copied(true, checkpoint)?;
                Ok(Tree {
                    leaves,
                    branches: self.tree.branches.copied(true, checkpoint)?,
                    ..self.tree
                })
            })?;
        }
        Ok(run.alone(|checkpoint| {
            self.directory(checkpoint)?;
            if !self.tree.is_editable() {
                self.tree.make_editable()?;
            }
            if rows.is_some_and(|rows| !self.tree.can_hold(rows)) {
                self.tree.widen(checkpoint)?;
            }
            if rows.is_some_and(|rows| self.needs_boxes_for(rows)) {
                self.tree.leaves.allow_boxes(checkpoint)?;
            }
            self.tree.leaves.allow_links_below(next_id)?;
            self.tree.leaves.reserve(changes + SPARE_PAGES)?;
            self.tree.branches.reserve(changes / 4 + SPARE_PAGES)?;
            let added = if next_id == 0 { 0 } else { changes };
            self.directory
                .get_mut()
                .map_or(Ok(()), |directory| directory.reserve(added, checkpoint))
        })?)
    }

    /// Whether these are the first rows, and float32, in a tree that stores rows as they are.
    fn starts_single(&self, rows: &Matrix) -> bool {
        self.is_empty() && self.geometry.takes_boxes() && matches!(rows.values, Values::F32(_))
    }

    /// The first of `ids` that is present, or the first that is absent.
    fn find_id(&self, ids: &[i64], is_present: bool, run: &Run) -> error::Result<Option<i64>> {
        let leaves = &self.tree.leaves;
        run.alone(|checkpoint| {
            // A directory made now would be dropped with the tree.
            if self.is_repacked_by(ids.len()) && self.has_dense_ids() {
                let held = (0..leaves.count()).flat_map(|leaf| leaves.page(leaf).links());
                let marks = self.marks_of(held, checkpoint)?;
                let held = Allowed::Mask(&marks);
                return Ok(ids.iter().copied().find(|&id| held.contains(id) == is_present));
            }
            let directory = self.directory(checkpoint)?;
            for (row, &id) in ids.iter().enumerate() {
                if let Some(leaf) = directory.look_ahead(&ids[row..]) {
                    leaves.prefetch_links(leaf);
                }
                if directory.find(id, leaves).is_some() == is_present {
                    return Ok(Some(id));
                }
                checkpoint.spend(200)?;
            }
            Ok(None)
        })
    }

    fn has_dense_ids(&self) -> bool {
        self.next_id as usize / MARKS_PER_ITEM <= self.len()
    }

    /// A byte for each id so far, which is 1 for these ids of items.
    fn marks_of(
        &self,
        mut ids: impl Iterator<Item = i64>,
        checkpoint: &mut Checkpoint,
    ) -> error::Result<Vec<u8>> {
        let mut marks = memory::filled(0, self.next_id as usize)?;
        ids.try_for_each(|id| {
            marks[id as usize] = 1;
            checkpoint.spend(10)
        })?;
        Ok(marks)
    }

    fn is_repacked_by(&self, changes: usize) -> bool {
        changes >= MIN_REPACKED_BATCH
            && (changes * PACKED_PER_CHANGE > self.len()
                || changes * self.tree.dim > MAX_COORDINATES_IN_PLACE)
    }

    fn each_row(&mut self, rows: &Matrix, change: impl Fn(&mut Editor, usize, &[f64])) {
        let Some(directory) = self.directory.get_mut() else { return };
        self.buffer.resize(rows.columns + 2 * self.tree.dim, 0.0);
        let (given, bounds) = self.buffer.split_at_mut(rows.columns);
        let mut editor = Editor { tree: &mut self.tree, directory };
        for row in 0..rows.rows {
            given.iter_mut().enumerate().for_each(|(column, own)| *own = rows.get(row, column));
            self.geometry.embed(given, bounds);
            change(&mut editor, row, bounds);
        }
        self.version += 1;
    }

    fn repack(
        &mut self,
        removed: &[i64],
        added: Option<(&Matrix, &dyn Fn(usize) -> i64)>,
        run: &Run,
    ) -> Result<()> {
        let stays_single = added.map_or(self.tree.leaves.is_single(), |(rows, _)| {
            self.starts_single(rows) || (self.tree.leaves.is_single() && self.tree.can_hold(rows))
        });
        let columns = added.map_or(0, |(rows, _)| rows.columns).max(self.item_columns());
        let mut new = Items::with_capacity(
            self.len() - removed.len() + added.map_or(0, |(rows, _)| rows.rows),
            columns,
        )?;
        run.alone(|checkpoint| {
            let marks;
            let removed = if self.has_dense_ids() {
                marks = self.marks_of(removed.iter().copied(), checkpoint)?;
                Allowed::Mask(&marks)
            } else {
                memory::require(24 * removed.len())?;
                let mut set = FxHashSet::default();
                for chunk in removed.chunks(1 << 12) {
                    set.extend(chunk.iter().copied());
                    checkpoint.spend(100 * chunk.len())?;
                }
                Allowed::Ids(set)
            };
            self.copy_items(&mut new, |id| !removed.contains(id), checkpoint)?;
            let Some((rows, id_of)) = added else { return Ok(()) };
            (0..rows.rows).try_for_each(|row| {
                new.ids.push(id_of(row));
                // Among boxes, a point is written twice.
                let sources = (0..rows.columns).cycle().take(columns);
                new.values.extend(sources.map(|column| rows.get(row, column)));
                checkpoint.spend(50 * columns)
            })
        })?;
        let tree = if stays_single {
            let singles = memory::collect(new.values.iter().map(|&value| value as f32))?;
            let rows = Matrix { values: Values::F32(&singles), rows: new.ids.len(), columns };
            drop(new.values);
            self.geometry.pack(&rows, Some(&new.ids), run)
        } else {
            self.geometry.pack(&new.matrix(), Some(&new.ids), run)
        };
        self.tree = tree?.0;
        self.directory.take();
        self.version += 1;
        Ok(())
    }
}
