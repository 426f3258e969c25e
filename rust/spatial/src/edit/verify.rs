//! Checks everything that changes rely on: before the first change to a loaded tree, and in tests.

use patternkit_core::runtime::{Checkpoint, Run};

use super::split::MIN_FILL;
use crate::error::{Error, Result};
use crate::index::Index;

fn require(holds: bool, fault: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Damaged(fault)) }
}

impl Index {
    /// Takes a loaded tree's arrays for its own. It checks the copy, which no other program can alter.
    pub(super) fn own_arrays(&mut self, run: &Run) -> Result<()> {
        if self.is_lent() {
            let tree = run.alone(|checkpoint| self.tree.copied(checkpoint))?;
            let copy = Self::of(tree, self.geometry.clone(), self.next_id);
            copy.verify(run)?;
            run.alone(|checkpoint| copy.directory(checkpoint).map(drop))?;
            (self.tree, self.directory) = (copy.tree, copy.directory);
        }
        Ok(())
    }

    /// Fails with the first invariant that does not hold.
    pub fn verify(&self, run: &Run) -> Result<()> {
        let tree = &self.tree;
        let mut levels = tree.pages_by_level();
        levels.reverse();
        for (level, pages) in levels.iter().enumerate() {
            let lens = pages.iter().map(|&page| tree.level(level).page(page).len);
            // Packing leaves the remainder of each level in one page.
            require(lens.filter(|&len| len < MIN_FILL).count() <= 1, "pages are underfull")?;
            run.alone(|checkpoint| {
                Ok(pages.iter().try_for_each(|&page| self.verify_page(level, page, checkpoint)))
            })??;
        }
        let items: usize = levels[0].iter().map(|&leaf| tree.leaves.page(leaf).len).sum();
        require(items == tree.len, "the length is wrong")?;
        let listed = self.directory.get().map_or(items, |directory| directory.len());
        require(listed == items, "the directory lists an id that is gone")?;
        let in_use = [&tree.leaves, &tree.branches].map(|pages| pages.count() - pages.free.len());
        let is_all_used = in_use == [levels[0].len(), levels[1..].concat().len()];
        require(is_all_used || !tree.is_editable(), "a page is lost or shared")
    }

    fn verify_page(&self, level: usize, number: usize, checkpoint: &mut Checkpoint) -> Result<()> {
        let (tree, page) = (&self.tree, self.tree.level(level).page(number));
        let least = page.links().map(|link| tree.least_behind(level, link)).min();
        if level < tree.height {
            require(least == Some(tree.level(level).columns.least[number]), "a least id is wrong")?;
        } else {
            require(level == 0 || page.len > 1, "the root has one child")?;
        }
        for (lane, link) in page.links().enumerate() {
            if level > 0 {
                let (below, child) = (tree.level(level - 1), link as usize);
                let parent = below.parents.get(child).map_or(number, |&parent| parent as usize);
                require(parent == number, "a parent is wrong")?;
                require(page.entry(lane).eq(below.page(child).bounds()), "a box is not tight")?;
                continue;
            }
            require((0..self.next_id).contains(&link), "an id is out of range")?;
            let is_box =
                |(low, high): (f64, f64)| f64::MIN <= low && low <= high && high <= f64::MAX;
            let is_sound = (0..tree.dim).all(|axis| is_box(page.side(axis, lane)));
            require(is_sound, "an item is not a finite point or box")?;
            if let Some(directory) = self.directory.get() {
                let seat = directory.find(link, &tree.leaves);
                require(seat == Some((number, lane)), "the directory misplaces an id")?;
            }
        }
        Ok(checkpoint.spend(500 * tree.dim)?)
    }
}
