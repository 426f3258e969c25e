//! Searches each part of the index in turn, and turns the slots that it finds into ids.

use std::ops::Range;

use super::{Part, StringIndex};
use crate::data::Strings;
use crate::error::Result;
use crate::kernels::edit::Costs;
use crate::kernels::{Plan, Scan, Sink, Tile};
use crate::runtime::Checkpoint;

/// A scan of more symbols than this reads them from memory, and more queries should share that.
const SYMBOLS_IN_CACHE: f64 = 3e6;

/// Some queries against the index. The targets that it reports are ids.
pub struct Search<'a> {
    parts: &'a [Part],
    queries: &'a Strings,
    costs: &'a Costs,
}

impl StringIndex {
    pub fn search<'a>(&'a self, queries: &'a Strings, costs: &'a Costs) -> Search<'a> {
        Search { parts: &self.parts, queries, costs }
    }
}

impl Scan for Search<'_> {
    fn plan(&self) -> Plan {
        // The whole index is one target, which the driver cannot split.
        let slots: usize = self.parts.iter().map(|part| part.segment.slots.count()).sum();
        let pair_cycles = 2000.0 + slots as f64 * (0.2 + self.queries.mean_len() / 50.0);
        let is_large = slots as f64 * self.queries.mean_len() > SYMBOLS_IN_CACHE;
        let chunk = if is_large { 2048 } else { 512 };
        Plan { queries: self.queries.count(), targets: 1, block: 1, chunk, pair_cycles }
    }

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, checkpoint: &mut Checkpoint) -> Result<()> {
        let keeps = sink.keeps().unwrap_or(usize::MAX);
        self.parts.iter().try_for_each(|part| {
            let (rows, mut members) = (tile.queries.clone(), Members { part, sink, keeps });
            part.segment.search(Some(self.queries), rows, self.costs, &mut members, checkpoint)
        })
    }

    fn paired(&self, _: Range<usize>, _: &mut dyn Sink, _: &mut Checkpoint) -> Result<()> {
        unreachable!("an index has no rows to pair with")
    }
}

/// Passes the distance of a slot on to each of its members.
struct Members<'a> {
    part: &'a Part,
    sink: &'a mut dyn Sink,
    keeps: usize,
}

impl Sink for Members<'_> {
    fn limit(&self, query: usize) -> f64 {
        self.sink.limit(query)
    }

    fn keeps(&self) -> Option<usize> {
        Some(self.keeps)
    }

    fn put_one(&mut self, query: usize, slot: usize, distance: f64) -> Result<()> {
        if distance > self.limit(query) {
            return Ok(());
        }
        // Members tie, and their ids ascend, so only the first few can be among the nearest.
        let held = self.part.segment.members(slot).filter(|&member| self.part.holds(member));
        held.take(self.keeps).try_for_each(|member| {
            self.sink.put_one(query, self.part.segment.ids[member], distance)
        })
    }
}
