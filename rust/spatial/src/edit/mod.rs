//! Changes an index. Each call checks everything first, so one that fails changes nothing.
//!
//! A small batch is applied an item at a time. A large one packs a new tree beside the old, which
//! is faster, and can be interrupted without harm.

mod choose;
mod directory;
mod editor;
mod split;
mod verify;

pub use directory::Directory;
use editor::Editor;
use patternkit_core::data::Matrix;
use patternkit_core::runtime::Run;
use patternkit_core::search::NO_MATCH;
use rustc_hash::FxHashSet;

use crate::error::{Error, Result};
use crate::index::{Index, Items, MAX_ROWS};

/// Changing one item costs about as much as packing this many.
const PACKED_PER_CHANGE: usize = 8;
const MIN_REPACKED_BATCH: usize = 256;
/// Changes to more coordinates than this would keep Ctrl-C waiting.
const MAX_COORDINATES_IN_PLACE: usize = 1 << 17;

impl Index {
    /// Whether a change of one item, of this many numbers, is sure to be brief.
    pub fn is_quick_to_change(&self, columns: usize) -> bool {
        self.directory.is_some()
            && (columns <= self.geometry.dim || !self.tree.leaves.holds_points())
    }

    /// Returns the first id that it chose, if `ids` is `None`. The others follow it.
    pub fn insert(&mut self, rows: &Matrix, ids: Option<&[i64]>, run: &Run) -> Result<i64> {
        self.geometry.require_suited(rows)?;
        if self.len() + rows.rows > MAX_ROWS {
            return Err(Error::TooManyRows);
        }
        let first = self.next_id;
        let above_ids = match ids {
            Some(ids) => require_new_ids(ids, rows.rows, run)?,
            None => first.checked_add(rows.rows as i64).ok_or(Error::OutOfIds)?,
        };
        if let Some(id) = self.find_id(ids.unwrap_or_default(), true, run)? {
            return Err(Error::TakenId(id));
        }
        let id_of = |row: usize| ids.map_or_else(|| first + row as i64, |ids| ids[row]);
        if self.is_repacked_by(rows.rows) {
            self.repack(&[], Some((rows, &id_of)), run)?;
        } else {
            self.each_row(rows, |editor, row, bounds| editor.insert(bounds, id_of(row)));
        }
        self.next_id = first.max(above_ids);
        Ok(first)
    }

    pub fn delete(&mut self, ids: &[i64], run: &Run) -> Result<()> {
        self.require_present(ids, run)?;
        if self.is_repacked_by(ids.len()) {
            return self.repack(ids, None, run);
        }
        if let Some(directory) = &mut self.directory {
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
        require_count(ids, rows.rows)?;
        self.require_present(ids, run)?;
        if self.is_repacked_by(ids.len()) {
            return self.repack(ids, Some((rows, &|row| ids[row])), run);
        }
        self.each_row(rows, |editor, row, bounds| {
            editor.anticipate(&ids[row..]);
            editor.update(ids[row], bounds);
        });
        Ok(())
    }

    fn require_present(&mut self, ids: &[i64], run: &Run) -> Result<()> {
        match self.find_id(ids, false, run)? {
            Some(id) => Err(Error::UnknownId(id)),
            None => require_unique(ids, run),
        }
    }

    /// The first of `ids` that is present, or the first that is absent. It makes the directory.
    fn find_id(&mut self, ids: &[i64], is_present: bool, run: &Run) -> Result<Option<i64>> {
        self.geometry.require_changeable()?;
        let leaves = &self.tree.leaves;
        Ok(run.alone(|checkpoint| {
            let directory = match &mut self.directory {
                Some(directory) => directory,
                none => none.insert(Directory::of(&self.tree, checkpoint)?),
            };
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
        })?)
    }

    fn is_repacked_by(&self, changes: usize) -> bool {
        changes >= MIN_REPACKED_BATCH
            && (changes * PACKED_PER_CHANGE > self.len()
                || changes * self.tree.dim > MAX_COORDINATES_IN_PLACE)
    }

    fn each_row(&mut self, rows: &Matrix, change: impl Fn(&mut Editor, usize, &[f64])) {
        let Some(directory) = &mut self.directory else { return };
        if rows.rows > 0 && rows.columns > self.geometry.dim && self.tree.leaves.holds_points() {
            self.tree.leaves.widen();
        }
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
        let old = self.items(run)?;
        let columns = added.map_or(0, |(rows, _)| rows.columns).max(old.columns);
        let mut new = Items { ids: Vec::new(), values: Vec::new(), columns };
        run.alone(|checkpoint| {
            let mut is_removed = FxHashSet::default();
            for chunk in removed.chunks(1 << 12) {
                is_removed.extend(chunk.iter().copied());
                checkpoint.spend(100 * chunk.len())?;
            }
            let mut append = |rows: &Matrix, row: usize, id: i64| {
                new.ids.push(id);
                // Among boxes, a point is written twice.
                let sources = (0..rows.columns).cycle().take(columns);
                new.values.extend(sources.map(|column| rows.get(row, column)));
                checkpoint.spend(50 * columns)
            };
            let mut kept = old.ids.iter().enumerate().filter(|(_, id)| !is_removed.contains(id));
            kept.try_for_each(|(row, &id)| append(&old.matrix(), row, id))?;
            added.map_or(Ok(()), |(rows, id_of)| {
                (0..rows.rows).try_for_each(|row| append(rows, row, id_of(row)))
            })
        })?;
        drop(old);
        self.tree = self.geometry.pack(&new.matrix(), Some(&new.ids), run)?.0;
        self.directory = None;
        self.version += 1;
        Ok(())
    }
}

/// Checks the ids of `items` new items, and returns the number above them all.
pub fn require_new_ids(ids: &[i64], items: usize, run: &Run) -> Result<i64> {
    require_count(ids, items)?;
    if let Some(&id) = ids.iter().find(|id| !(0..NO_MATCH).contains(id)) {
        return Err(Error::IdOutOfRange(id));
    }
    require_unique(ids, run)?;
    Ok(ids.iter().max().map_or(0, |largest| largest + 1))
}

fn require_count(ids: &[i64], items: usize) -> Result<()> {
    if ids.len() == items { Ok(()) } else { Err(Error::IdCount { ids: ids.len(), items }) }
}

fn require_unique(ids: &[i64], run: &Run) -> Result<()> {
    if ids.is_sorted_by(|a, b| a < b) {
        return Ok(());
    }
    let mut sorted = ids.to_vec();
    run.alone(|checkpoint| crate::search::sort_in_steps(&mut sorted, checkpoint))?;
    sorted
        .windows(2)
        .find(|pair| pair[0] == pair[1])
        .map_or(Ok(()), |pair| Err(Error::RepeatedId(pair[0])))
}
