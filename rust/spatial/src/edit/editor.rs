//! Inserts, deletes and moves one entry, keeping the tree balanced and its boxes tight.
//!
//! Idea: a full page splits, and the split may climb to the root. A page that falls below its
//! minimum is dissolved and its entries are inserted afresh, which also mends old choices.
//! Source: Guttman (1984); Lee and others (2003) for updating from the leaf upwards.
//! Cost: O(log n) pages for each change. A move within its leaf's box usually touches two.

use super::choose::choose_child;
use super::split::{MIN_FILL, split};
use crate::tree::{Directory, FANOUT, Tree, with_corners};

pub struct Editor<'a> {
    pub tree: &'a mut Tree,
    pub directory: &'a mut Directory,
}

impl Editor<'_> {
    /// Starts to fetch what changes to the next few `ids` will read.
    pub fn anticipate(&self, ids: &[i64]) {
        self.directory.anticipate(ids, self.tree);
    }

    pub fn insert(&mut self, bounds: &[f64], id: i64) {
        self.directory.prefetch(id);
        self.place(self.top(), 0, bounds, id);
        self.tree.len += 1;
    }

    pub fn delete(&mut self, id: i64) {
        let Some((leaf, lane)) = self.directory.find(id, &self.tree.leaves) else { return };
        self.directory.remove(id, leaf);
        self.tree.leaves.remove(leaf, lane);
        self.tree.len -= 1;
        self.condense(leaf);
    }

    pub fn update(&mut self, id: i64, bounds: &[f64]) {
        let Some((leaf, lane)) = self.directory.find(id, &self.tree.leaves) else { return };
        match self.lowest_cover(leaf, bounds) {
            (0, _) => self.tree.leaves.set(leaf, lane, bounds),
            cover => {
                self.directory.remove(id, leaf);
                self.tree.leaves.remove(leaf, lane);
                self.place(cover, 0, bounds, id);
            }
        }
        self.condense(leaf);
    }

    /// The level and number of the root.
    fn top(&self) -> (usize, usize) {
        (self.tree.height, self.tree.root)
    }

    /// The level and number of the lowest page from a leaf up that covers a box, else the root.
    fn lowest_cover(&self, leaf: usize, bounds: &[f64]) -> (usize, usize) {
        let (mut page, (starts, ends)) = (leaf, bounds.split_at(self.tree.dim));
        for level in 0..self.tree.height {
            let (parent, lane) = self.seat(level, page);
            let covers = with_corners!(self.tree.branches.page(parent).boxes, own => {
                let axes = own.sides(lane).zip(starts.iter().zip(ends));
                axes.fold(true, |all, ((low, high), (&start, &end))| all & (low <= start) & (end <= high))
            });
            if covers {
                return (level, page);
            }
            page = parent;
        }
        self.top()
    }

    /// The parent of a page other than the root, and the page's lane in it.
    fn seat(&self, level: usize, page: usize) -> (usize, usize) {
        let parent = self.tree.level(level).parents[page] as usize;
        let lane = self.tree.branches.page(parent).lane_of(page as i64);
        (parent, lane.expect("a page is among its parent's children"))
    }

    /// Adds an entry to the best page of a level, beneath a page whose ancestors already cover it.
    fn place(
        &mut self,
        (height, mut page): (usize, usize),
        level: usize,
        bounds: &[f64],
        link: i64,
    ) {
        let tree = &mut *self.tree;
        let (least, (starts, ends)) = (tree.least_behind(level, link), bounds.split_at(tree.dim));
        for _ in level..height {
            let lane = choose_child(tree.branches.page(page), &starts[..tree.axes], ends);
            for (axis, (&start, &end)) in starts.iter().zip(ends).enumerate() {
                let (low, high) = tree.branches.page(page).side(axis, lane);
                // Near the root nothing changes, and a predicted branch is faster than a store.
                if (start < low) | (end > high) {
                    tree.branches.set_side(page, lane, axis, (low.min(start), high.max(end)));
                }
            }
            tree.branches.columns.least[page] = tree.branches.columns.least[page].min(least);
            page = tree.branches.links(page).get(lane) as usize;
        }
        let own = &mut tree.level_mut(level).columns.least[page];
        *own = least.min(*own);
        self.add(level, page, bounds, link);
    }

    /// Adds an entry to a page whose ancestors already cover it.
    fn add(&mut self, level: usize, page: usize, bounds: &[f64], link: i64) {
        match level {
            0 => self.directory.insert(link, page),
            _ => self.tree.level_mut(level - 1).parents[link as usize] = page as u32,
        }
        if self.tree.level(level).page(page).len < FANOUT {
            return self.tree.level_mut(level).push(page, bounds, link);
        }
        let sibling = self.divide(level, page, bounds, link);
        if level == self.tree.height {
            let root = self.tree.branches.allocate();
            self.tree.attach(level, page, root);
            self.tree.attach(level, sibling, root);
            (self.tree.root, self.tree.height) = (root, level + 1);
        } else {
            let (parent, lane) = self.seat(level, page);
            self.tree.refit(level, page, parent, lane);
            let bounds = self.tree.level(level).page(sibling).bounds();
            self.add(level + 1, parent, &bounds, sibling as i64);
        }
    }

    /// Shares a full page's entries and one more between it and a new page, which is returned.
    fn divide(&mut self, level: usize, page: usize, bounds: &[f64], link: i64) -> usize {
        let full = self.tree.level(level).page(page);
        let links: [i64; FANOUT + 1] =
            std::array::from_fn(|lane| if lane < FANOUT { full.link(lane) } else { link });
        let mut boxes = Vec::with_capacity(links.len() * bounds.len());
        (0..FANOUT).for_each(|lane| boxes.extend(full.entry(lane)));
        boxes.extend(bounds);
        let (order, kept) = split(&boxes, self.tree.axes, full.holds_points);

        let sibling = self.tree.level_mut(level).allocate();
        self.tree.level_mut(level).clear(page);
        for (place, entry) in order.into_iter().enumerate() {
            let (home, link) = (if place < kept { page } else { sibling }, links[entry]);
            self.tree.level_mut(level).push(home, &boxes[entry * bounds.len()..], link);
            match level {
                _ if home == page => {}
                0 => self.directory.relocate(link, page, sibling),
                _ => self.tree.level_mut(level - 1).parents[link as usize] = sibling as u32,
            }
        }
        self.tree.renew_least(level, page);
        self.tree.renew_least(level, sibling);
        sibling
    }

    /// Restores the tree above a leaf that has lost or moved an entry.
    fn condense(&mut self, leaf: usize) {
        let (mut page, mut dissolved) = (leaf, Vec::new());
        for level in 0..self.tree.height {
            let (parent, lane) = self.seat(level, page);
            if self.tree.level(level).page(page).len < MIN_FILL {
                self.tree.branches.remove(parent, lane);
                dissolved.push((level, page));
            } else if !(self.tree.refit(level, page, parent, lane)
                | self.tree.renew_least(level, page))
            {
                break;
            }
            page = parent;
        }
        let mut bounds = Vec::new();
        for (level, page) in dissolved.into_iter().rev() {
            for lane in 0..self.tree.level(level).page(page).len {
                let link = self.tree.level(level).links(page).get(lane);
                bounds.clear();
                bounds.extend(self.tree.level(level).page(page).entry(lane));
                if level == 0 {
                    self.directory.remove(link, page);
                }
                self.place(self.top(), level, &bounds, link);
            }
            self.tree.level_mut(level).release(page);
        }
        let tree = &mut *self.tree;
        while tree.height > 0 && tree.branches.page(tree.root).len == 1 {
            let only = tree.branches.links(tree.root).get(0);
            tree.branches.release(tree.root);
            (tree.root, tree.height) = (only as usize, tree.height - 1);
        }
    }
}
