//! A balanced tree of bounding boxes, sixteen to a page, in flat arrays.

mod buffer;
mod directory;
mod lanes;
mod median;
mod order;
mod pack;
mod page;
mod pages;

pub use buffer::Buffer;
pub use directory::Directory;
use fearless_simd::dispatch;
pub use lanes::{
    ABSENT, FANOUT, Keys, Real, Row, Wide, each_lane, key, keys, lane_of, load, numbered, store,
    without,
};
pub use order::{Cloud, kd_order, prefetch_row};
pub(crate) use page::with_corners;
pub use page::{Boxes, Corners, Links, Page};
pub use pages::{Columns, Coordinates, Pages};
use patternkit_core::data::{Matrix, Values};
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, memory, simd};

/// Rows are numbered and counted in 32 bits.
pub const MAX_ROWS: usize = i32::MAX as usize;

/// Level 0 holds the leaves, whose links are ids. Above it, links are the numbers of pages.
pub struct Tree {
    /// The number of coordinates of a point.
    pub dim: usize,
    /// How many of the first coordinates shape the tree. The rest are only bounded.
    pub axes: usize,
    pub leaves: Pages,
    pub branches: Pages,
    pub root: usize,
    /// The level of the root.
    pub height: usize,
    pub len: usize,
}

impl Tree {
    #[inline(always)]
    pub fn level(&self, level: usize) -> &Pages {
        if level == 0 { &self.leaves } else { &self.branches }
    }

    pub fn level_mut(&mut self, level: usize) -> &mut Pages {
        if level == 0 { &mut self.leaves } else { &mut self.branches }
    }

    /// The pages of each level, from the root down to the leaves.
    pub fn pages_by_level(&self) -> Vec<Vec<usize>> {
        let mut levels = vec![vec![self.root]];
        for above in 0..self.height {
            let links = levels[above].iter().flat_map(|&page| self.branches.page(page).links());
            levels.push(links.map(|link| link as usize).collect());
        }
        levels
    }

    /// Works out again the least id beneath a page. Returns whether it changed.
    pub fn renew_least(&mut self, level: usize, page: usize) -> bool {
        let links = self.level(level).page(page).links();
        let least = links.map(|link| self.least_behind(level, link)).min().unwrap_or(i64::MAX);
        std::mem::replace(&mut self.level_mut(level).columns.least[page], least) != least
    }

    /// The least id that a link of this level leads to.
    #[inline]
    pub fn least_behind(&self, level: usize, link: i64) -> i64 {
        if level == 0 { link } else { self.level(level - 1).columns.least[link as usize] }
    }

    /// Makes a lane of `parent` the tightest box round a page. Returns whether it changed.
    pub fn refit(&mut self, level: usize, page: usize, parent: usize, lane: usize) -> bool {
        let mut has_changed = false;
        dispatch!(simd::level(), simd => for axis in 0..self.dim {
            let (low, high) = self.level(level).page(page).extent(simd, axis);
            let old = self.branches.page(parent).side(axis, lane);
            has_changed |= (low != old.0) | (high != old.1);
            self.branches.set_side(parent, lane, axis, (low, high));
        });
        has_changed
    }

    /// Makes a page the last child of `parent`, which has room.
    pub fn attach(&mut self, level: usize, page: usize, parent: usize) {
        let lane = self.branches.push_link(parent, page as i64);
        self.refit(level, page, parent, lane);
        if let Some(own) = self.level_mut(level).parents.get_mut(page) {
            *own = parent as u32;
        }
    }

    pub fn is_editable(&self) -> bool {
        !self.leaves.parents.is_empty()
    }

    /// A copy with arrays of its own.
    pub fn copied(&self, checkpoint: &mut Checkpoint) -> Result<Self> {
        let leaves = self.leaves.copied(false, checkpoint)?;
        Ok(Self { leaves, branches: self.branches.copied(false, checkpoint)?, ..*self })
    }

    /// Whether its precision holds all these values exactly.
    #[inline]
    pub fn can_hold(&self, rows: &Matrix) -> bool {
        let is_single = |&value: &f64| f64::from(value as f32) == value;
        !self.leaves.is_single()
            || match rows.values {
                Values::F32(_) => true,
                Values::F64(values) => values.iter().all(is_single),
            }
    }

    pub fn widen(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        // Branches come first: they must hold whatever the leaves do.
        for pages in [&mut self.branches, &mut self.leaves] {
            if let Some(doubles) = pages.widened(checkpoint)? {
                pages.columns.coordinates = doubles;
                // Any room that was set aside has gone with the old array.
                pages.parents.shrink_to_fit();
            }
        }
        Ok(())
    }

    /// Links each page to its parent.
    pub fn make_editable(&mut self) -> Result<()> {
        const UNUSED: u32 = u32::MAX;
        let unused = |pages: &Pages| memory::filled(UNUSED, pages.count());
        let mut parents = [unused(&self.leaves)?, unused(&self.branches)?];
        parents[self.height.min(1)][self.root] = 0;
        for (pages, level) in self.pages_by_level().into_iter().zip((0..self.height).rev()) {
            for page in pages {
                let children = self.branches.page(page).links();
                children.for_each(|child| parents[level.min(1)][child as usize] = page as u32);
            }
        }
        for (pages, parents) in [&mut self.leaves, &mut self.branches].into_iter().zip(parents) {
            let free = (0..).zip(&parents).filter(|(_, parent)| **parent == UNUSED);
            pages.free = free.map(|(page, _)| page).collect();
            pages.free.clone().into_iter().for_each(|page| pages.clear(page as usize));
            pages.parents = parents;
        }
        Ok(())
    }
}
