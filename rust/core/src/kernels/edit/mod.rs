//! Edit distance. This file chooses the kernel for a pair of collections.
//!
//! Strings with enough company of similar length are bit-sliced (`blocks`), if the costs are small
//! multiples of one unit. A search under other costs slices a count of edits, as a filter. A few
//! dozen strings take one lane each (`few`). All other pairs go through `pairwise`.

mod align;
mod band;
mod batch;
pub(crate) mod bits;
mod blocks;
pub(crate) mod cell;
mod costs;
mod counter;
mod diagonals;
mod ends;
mod few;
mod grams;
pub(crate) mod myers;
mod narrow;
mod normalized;
mod packed;
mod paired;
mod pairwise;
mod planes;
mod screen;
mod short;
mod sliced;
mod sweep;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod trace;
mod wave;
mod weighted;
mod whole;

use std::ops::Range;
use std::sync::OnceLock;

use fearless_simd::{Level, dispatch};

pub use align::Aligner;
use blocks::Scanner;
pub use costs::{CheapestEdits, Costs, Substitutions};
pub use myers::Rule;
use normalized::Normalizer;
pub(crate) use packed::lanes;
use packed::{Block, MAX_BLOCK};
pub use pairwise::{PairMeter, Pairwise};
pub use short::Short;

use super::{Plan, Scan, Sink, Tile, blocks};
use crate::data::Strings;
use crate::error::Result;
use crate::runtime::{Checkpoint, Run, simd};

/// Target strings laid out for many queries.
pub struct Packed {
    level: Level,
    block_len: usize,
    blocks: Vec<OnceLock<Block>>,
    gram_len: OnceLock<usize>,
}

impl Packed {
    /// Enough for `Scan::paired`, which shares no work between pairs.
    pub fn none() -> Self {
        Self::on_demand(&Strings::default(), 1)
    }

    /// Packs `strings` into at least `pieces` blocks, if each can then still fill a vector.
    /// More blocks let a triangle skip more pairs; fewer give groups of more even length.
    pub fn new(strings: &Strings, pieces: usize, run: &Run) -> Result<Self> {
        let packed = Self::on_demand(strings, pieces);
        // Few strings may never need packing, and take little time if they do.
        if strings.count() <= few::MAX_TARGETS {
            return Ok(packed);
        }
        let (threads, blocks) =
            (run.threads_for(4.0 * strings.total_len() as f64), packed.blocks.len());
        run.each(threads, blocks, 0..blocks, |number, checkpoint| {
            packed.block(strings, number, checkpoint).map(drop)
        })?;
        Ok(packed)
    }

    /// Like `new`, but each block is packed only when a scan first reaches it.
    pub fn on_demand(strings: &Strings, pieces: usize) -> Self {
        let level = simd::level();
        let pieces = pieces.max(strings.count().div_ceil(MAX_BLOCK));
        let block_len =
            strings.count().div_ceil(pieces).max(1).next_multiple_of(packed::lanes(level));
        let blocks = blocks(0..strings.count(), block_len).map(|_| OnceLock::new()).collect();
        Self { level, block_len, blocks, gram_len: OnceLock::new() }
    }

    fn block(
        &self,
        strings: &Strings,
        number: usize,
        checkpoint: &mut Checkpoint,
    ) -> Result<&Block> {
        let rows = number * self.block_len..strings.count().min((number + 1) * self.block_len);
        made_once(&self.blocks[number], || Block::pack(self.level, strings, rows, checkpoint))
    }

    fn gram_len(&self, strings: &Strings) -> usize {
        *made_once(&self.gram_len, || Ok(grams::gram_len_for(strings))).expect("it cannot fail")
    }
}

/// The content of `cell`, made now if need be. Threads that race each make it and none waits, so a
/// thread that is interrupted, or lost in a fork, holds nobody up.
#[inline]
fn made_once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(made) => Ok(made),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

/// Missing strings are allowed only in a search.
pub struct Edit<'a> {
    pub queries: &'a Strings,
    pub targets: &'a Strings,
    pub packed: &'a Packed,
    pub costs: &'a Costs,
}

impl Edit<'_> {
    /// Runs `work` with a sink that takes distances before they are normalised.
    pub fn with_raw_sink(
        &self,
        sink: &mut dyn Sink,
        work: impl FnOnce(&mut dyn Sink) -> Result<()>,
    ) -> Result<()> {
        if !self.costs.is_reported_raw() {
            work(&mut Normalizer::new(self, sink))
        } else {
            work(sink)
        }
    }

    /// Measures any queries against the blocks that hold `targets`, without normalising.
    pub fn scan(
        &self,
        queries: &[usize],
        targets: Range<usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (Packed { level, block_len, .. }, strings) = (self.packed, self.targets);
        if let Some(steps) = self.costs.counted().filter(|_| few::suits(strings, queries, sink)) {
            return dispatch!(*level, simd => few::measure(simd, (self, steps), queries, targets, sink, checkpoint));
        }
        let numbers = targets.start / block_len..targets.end.div_ceil(*block_len);
        let blocks = numbers
            .map(|number| self.packed.block(strings, number, checkpoint))
            .collect::<Result<Vec<_>>>()?;
        dispatch!(*level, simd => Scanner::measure(simd, self, queries, &blocks, sink, checkpoint))
    }
}

impl Scan for Edit<'_> {
    fn plan(&self) -> Plan {
        let cells = self.queries.mean_len() * self.targets.mean_len();
        let is_sliced = self.costs.steps.is_some()
            && self
                .packed
                .blocks
                .iter()
                .filter_map(OnceLock::get)
                .any(|block| !block.groups.is_empty());
        let pair_cycles = match self.costs.counted() {
            _ if is_sliced => 2.0 + cells / 100.0,
            Some(_) => 30.0 + cells / 16.0,
            None => 30.0 + cells,
        };
        Plan {
            queries: self.queries.count(),
            targets: self.targets.count(),
            block: self.packed.block_len,
            chunk: 128,
            pair_cycles,
        }
    }

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, checkpoint: &mut Checkpoint) -> Result<()> {
        self.with_raw_sink(sink, |sink| {
            self.scan(&Vec::from_iter(tile.queries), tile.targets, sink, checkpoint)
        })
    }

    fn paired(
        &self,
        mut rows: Range<usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        self.with_raw_sink(sink, |sink| {
            if let Some(steps) = self.costs.counted() {
                return dispatch!(simd::level(), simd => paired::measure(simd, (self, steps), rows, sink, checkpoint));
            }
            let mut pairwise = Pairwise::new(self);
            rows.try_for_each(|row| pairwise.queue(row, row..row + 1, sink, checkpoint))?;
            pairwise.flush(sink)
        })
    }
}
