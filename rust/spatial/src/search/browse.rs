//! Yields items in the order of (distance, id), opening no page before it must.
//!
//! Idea: one queue holds items and unopened pages. A page stands at a bound on its distance and at
//! the least id beneath it, so it comes no later than any of its items.
//! Source: Hjaltason and Samet (1999), best-first distance browsing.
//! Cost: O(log n) for each item in few dimensions, however many items tie.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fearless_simd::dispatch;
use patternkit_core::data::Matrix;
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, simd};
use patternkit_core::search::{Match, Scope};

use super::select::require_finite;
use crate::geometry::Probe;
use crate::index::Index;
use crate::tree::{ABSENT, key, store};

/// An item, or the level and number of a page.
type Waiting = (Match, Option<(u8, u32)>);

pub struct Browser {
    queue: BinaryHeap<Reverse<Waiting>>,
    /// Entries whose keys are above this are of no interest.
    limit: i32,
}

impl Browser {
    pub fn new(Index { tree, .. }: &Index, limit: i32) -> Self {
        let root = (tree.height as u8, tree.root as u32);
        Self { queue: [Reverse((Match { distance: 0.0, id: 0 }, Some(root)))].into(), limit }
    }

    pub fn next(
        &mut self,
        index: &Index,
        probe: &mut Probe,
        scope: Scope,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Match>> {
        let Index { tree, geometry, .. } = index;
        loop {
            // Stopping here, before anything is taken, leaves the queue whole.
            checkpoint.spend(200 * tree.axes)?;
            let (level, page) = match self.queue.pop() {
                None => return Ok(None),
                Some(Reverse((item, None))) => return Ok(Some(item)),
                Some(Reverse((_, Some((level, page))))) => (usize::from(level), page as usize),
            };
            let page = tree.level(level).page(page);
            let sums = dispatch!(simd::level(), simd => store(geometry.sums(simd, probe, page)));
            for (lane, link) in page.links().enumerate() {
                let (distance, below) = if key(sums[lane]) > self.limit {
                    continue;
                } else if level > 0 {
                    let bound = probe.bound(geometry, page, lane, sums[lane]);
                    (bound, Some((level as u8 - 1, link as u32)))
                } else if scope.allows(link) {
                    (probe.distance(geometry, page, lane, sums[lane]), None)
                } else {
                    continue;
                };
                if distance <= scope.radius_of(probe.number) {
                    let id = tree.least_behind(level, link) as usize;
                    self.queue.push(Reverse((Match { distance, id }, below)));
                }
            }
        }
    }
}

/// A place in the order of an index's items from one query. It borrows nothing, and survives
/// changes to the index: it then goes on with whatever comes after the last item that it gave.
pub struct Cursor {
    probe: Probe,
    browser: Browser,
    version: u64,
    last: Option<Match>,
}

impl Cursor {
    /// `query` has one row.
    pub fn new(index: &Index, query: &Matrix) -> crate::Result<Self> {
        index.geometry.require_suited(query)?;
        let mut probe = Probe::new(&index.geometry);
        probe.aim(&index.geometry, query, 0);
        Ok(Self { probe, browser: Browser::new(index, ABSENT), version: index.version, last: None })
    }

    /// `index` is the one that the cursor was made for.
    pub fn next(&mut self, index: &Index, checkpoint: &mut Checkpoint) -> Result<Option<Match>> {
        if self.version != index.version {
            (self.browser, self.version) = (Browser::new(index, ABSENT), index.version);
        }
        while let Some(next) =
            self.browser.next(index, &mut self.probe, f64::INFINITY.into(), checkpoint)?
        {
            require_finite(0, Some(&next))?;
            if Some(next) > self.last {
                self.last = Some(next);
                return Ok(self.last);
            }
        }
        Ok(None)
    }
}
