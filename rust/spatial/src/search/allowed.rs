//! Limits a search to some ids.
//!
//! A search normally passes over the others as it meets them. When few ids are allowed and there
//! are many queries, it is cheaper to pack those few into a tree of their own.

use patternkit_core::error::Result;
use patternkit_core::runtime::Run;
use rustc_hash::FxHashSet;

use super::Nearest;
use crate::geometry::Frame;
use crate::index::{Index, Items};
use crate::tree::{Cloud, Tree};

/// Fewer queries never repay a pass over every item.
const MIN_QUERIES: usize = 16;
/// Packing an item costs about as much as passing over this many.
const PASSED_PER_PACKED: usize = 16;

pub enum Allowed<'a> {
    /// A byte for each id from 0, which is not zero if the id is allowed.
    Mask(&'a [u8]),
    Ids(FxHashSet<i64>),
}

impl Allowed<'_> {
    #[inline]
    pub(super) fn contains(&self, id: i64) -> bool {
        match self {
            Self::Mask(mask) => mask.get(id as usize).is_some_and(|&byte| byte != 0),
            Self::Ids(ids) => ids.contains(&id),
        }
    }

    fn count(&self) -> usize {
        match self {
            Self::Mask(mask) => mask.iter().filter(|&&byte| byte != 0).count(),
            Self::Ids(ids) => ids.len(),
        }
    }
}

impl Index {
    /// An index of only the allowed items, if making one is the faster way to answer the queries.
    pub(super) fn narrowed(
        &self,
        goal: Nearest,
        queries: usize,
        run: &Run,
    ) -> Result<Option<Self>> {
        // What a whitened geometry knows of its tree would not hold for another.
        let is_possible =
            queries >= MIN_QUERIES && !matches!(self.geometry.frame, Frame::Whitened(_));
        let Some(allowed) = goal.allowed.filter(|_| is_possible) else { return Ok(None) };
        let count = allowed.count();
        let passed = queries.saturating_mul(goal.k).saturating_mul(self.len() / (count + 1));
        if passed < self.len() + count * PASSED_PER_PACKED {
            return Ok(None);
        }
        let Tree { leaves, dim, .. } = &self.tree;
        let columns = if leaves.holds_points() { *dim } else { 2 * dim };
        let mut kept = Items { ids: Vec::new(), values: Vec::new(), columns };
        run.alone(|checkpoint| {
            for leaf in (0..leaves.count()).map(|leaf| leaves.page(leaf)) {
                for (lane, &id) in
                    leaf.links().iter().enumerate().filter(|(_, id)| allowed.contains(**id))
                {
                    kept.ids.push(id);
                    kept.values.extend(leaf.entry(lane).take(columns));
                }
                checkpoint.spend(100 * columns)?;
            }
            Ok(())
        })?;
        let cloud = Cloud {
            matrix: kept.matrix(),
            high_column: columns - dim,
            scales: &self.geometry.scales,
        };
        Ok(Some(Self::of(
            Tree::pack(cloud, Some(&kept.ids), run)?,
            self.geometry.clone(),
            self.next_id,
        )))
    }
}
