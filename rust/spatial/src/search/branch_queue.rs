//! The priority queue of a best-first search.
//!
//! The first descent runs straight to a leaf, and only notes the branches that it passes. That leaf
//! sets a limit which rules most of them out, so they never cost an operation on the heap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fearless_simd::prelude::*;

use crate::tree::{ABSENT, FANOUT, Keys, lane_of, without};

/// A branch that has been opened, and the numbered keys of the children yet to visit.
struct OpenBranch {
    keys: [i32; FANOUT],
    page: u32,
    level: u32,
}

/// The branches that still have children to visit, by the key of the nearest such child.
#[derive(Default)]
pub struct BranchQueue {
    opened: Vec<OpenBranch>,
    /// A numbered key in the upper half, and the number of its branch in the lower.
    queue: BinaryHeap<Reverse<i64>>,
    /// The entries of the first descent.
    noted: Vec<i64>,
    has_descended: bool,
}

impl BranchQueue {
    pub fn clear(&mut self) {
        self.opened.clear();
        self.queue.clear();
        self.noted.clear();
        self.has_descended = false;
    }

    #[inline(always)]
    fn first_key(&self) -> i32 {
        self.queue.peek().map_or(ABSENT, |first| (first.0 >> 32) as i32)
    }

    /// Whether a page with this numbered key is as near as any that waits.
    #[inline(always)]
    pub fn would_lead(&self, key: i32) -> bool {
        key <= self.first_key() | (FANOUT as i32 - 1)
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, children: Keys<S>, page: usize, level: usize, limit: i32) {
        let nearest = children.reduce_min();
        if nearest <= limit {
            let entry = i64::from(nearest) << 32 | self.opened.len() as i64;
            if self.has_descended {
                self.queue.push(Reverse(entry))
            } else {
                self.noted.push(entry)
            }
            self.opened.push(OpenBranch {
                keys: children.to_array(),
                page: page as u32,
                level: level as u32,
            });
        }
    }

    /// The nearest page not yet visited, if it is within the limit: its parent, its lane there,
    /// and its level.
    #[inline(always)]
    pub fn take<S: Simd>(&mut self, simd: S, limit: i32) -> Option<(usize, usize, usize)> {
        if !std::mem::replace(&mut self.has_descended, true) {
            for &entry in &self.noted {
                if (entry >> 32) as i32 <= limit {
                    self.queue.push(Reverse(entry));
                }
            }
        }
        let taken = Some(self.first_key()).filter(|&first| first <= limit)?;
        let mut first = self.queue.peek_mut()?;
        let number = first.0 as u32;
        let branch = &mut self.opened[number as usize];
        let rest = without(simd, Keys::load_array(simd, branch.keys), taken);
        branch.keys = rest.to_array();
        first.0 = i64::from(rest.reduce_min()) << 32 | i64::from(number);
        Some((branch.page as usize, lane_of(taken), branch.level as usize - 1))
    }
}
