//! An index as flat arrays, and back without rebuilding.
//!
//! A mapped file is not checksummed, and another program may write into it, so its arrays may hold
//! anything at any time. Opening one copies the branches' links and the lengths, a fiftieth of the
//! whole, and checks that they form a tree. That is all that a search needs to end without a
//! crash. The first change copies and checks the rest: see `edit::verify`.

use patternkit_core::runtime::Run;

use crate::error::{Error, Result};
use crate::geometry::Geometry;
use crate::index::Index;
use crate::tree::{Columns, MAX_ROWS, Pages, Tree};

/// With pages at least a third full, no tree of `MAX_ROWS` is as tall.
const MAX_HEIGHT: usize = 32;

pub struct Stored {
    pub leaves: Columns,
    pub branches: Columns,
    pub holds_boxes: bool,
    pub root: usize,
    pub height: usize,
    pub next_id: i64,
    /// What the geometry learnt from the points.
    pub calibration: Vec<f64>,
}

impl Index {
    pub fn stored(&self, run: &Run) -> Result<Stored> {
        let Tree { leaves, branches, root, height, .. } =
            run.alone(|checkpoint| self.tree.copied(checkpoint))?;
        Ok(Stored {
            holds_boxes: !leaves.holds_points(),
            leaves: leaves.columns,
            branches: branches.columns,
            root,
            height,
            next_id: self.next_id,
            calibration: self.geometry.calibration(),
        })
    }

    pub fn open(mut geometry: Geometry, stored: Stored) -> Result<Self> {
        let Stored { mut leaves, mut branches, holds_boxes, root, height, next_id, calibration } =
            stored;
        Run::inline().alone(|checkpoint| {
            leaves.lens = leaves.lens.copied(checkpoint)?;
            branches.lens = branches.lens.copied(checkpoint)?;
            branches.links = branches.links.copied(checkpoint)?;
            Ok(())
        })?;
        let dim = geometry.tree_dim();
        let suits = geometry.calibrate(calibration) && (geometry.takes_boxes() || !holds_boxes);
        let leaves = Pages::of(dim, if holds_boxes { 2 * dim } else { dim }, leaves);
        let (leaves, branches) = (leaves.zip(Pages::of(dim, 2 * dim, branches)))
            .filter(|(_, branches)| suits && branches.columns.upper_links.is_empty())
            .filter(|(leaves, branches)| leaves.is_single() || !branches.is_single())
            .ok_or(Error::Damaged("its arrays do not fit together"))?;
        let axes = geometry.scales.len();
        let mut tree = Tree { dim, axes, leaves, branches, root, height, len: 0 };
        tree.len = count_items(&tree).ok_or(Error::Damaged("its pages do not form a tree"))?;
        Ok(Self::of(tree, geometry.into(), next_id))
    }
}

/// `None` unless each page that is not empty is reached from the root, and reached once.
fn count_items(tree: &Tree) -> Option<usize> {
    let mut is_seen = [&tree.leaves, &tree.branches].map(|pages| vec![false; pages.count()]);
    let mut enter = |level: usize, page: usize| {
        let is_new = !std::mem::replace(is_seen[level.min(1)].get_mut(page)?, true);
        let len = usize::from(tree.level(level).columns.lens[page]);
        (is_new && (len > 0 || tree.height == 0)).then_some(len)
    };
    let mut items = enter(tree.height, tree.root).filter(|_| tree.height < MAX_HEIGHT)?;
    let mut pages = vec![tree.root];
    for level in (0..tree.height).rev() {
        let mut below = Vec::new();
        items = 0;
        for link in pages.into_iter().flat_map(|page| tree.branches.page(page).links()) {
            items += enter(level, link as usize)?;
            below.extend((level > 0).then_some(link as usize));
        }
        pages = below;
    }
    let in_leaves = tree.leaves.columns.lens.iter().map(|&len| usize::from(len)).sum();
    (items == in_leaves && items <= MAX_ROWS).then_some(items)
}
