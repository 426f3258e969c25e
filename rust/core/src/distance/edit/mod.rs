//! Levenshtein distance. This file chooses the kernel for a pair of collections.
//!
//! When every edit costs the same whole number, edits are counted: bit-sliced across many strings
//! (`sliced`), or by Myers' method for strings without enough company (`pair`). Other costs take
//! the plain recurrence across lanes (`costs`).

mod band;
mod bits;
mod costs;
mod counter;
mod myers;
mod packed;
mod pair;
mod sliced;

use std::ops::Range;

use fearless_simd::{Level, dispatch};

pub use costs::Costs;
use counter::Pairwise;
use packed::{Block, MAX_BLOCK};
pub use pair::{PairCounter, count_short};

use super::grid::{self, Grid, Sequences};
use super::{Plan, Scan, Sink, Tile, blocks};
use crate::data::Strings;
use crate::error::Result;
use crate::runtime::{Pulse, Run, simd};

/// Target strings laid out for many queries.
pub struct Packed {
    level: Level,
    block_len: usize,
    blocks: Vec<Block>,
}

impl Packed {
    /// Enough for `Scan::paired`, which shares no work between pairs.
    pub fn none() -> Self {
        Self { level: simd::level(), block_len: 1, blocks: Vec::new() }
    }

    /// Packs `strings` into at least `pieces` blocks, if each can then still fill a vector.
    /// More blocks let a triangle skip more pairs; fewer give groups of more even length.
    pub fn new(strings: &Strings, costs: Costs, pieces: usize, run: &Run) -> Result<Self> {
        if costs.common().is_none() {
            return Ok(Self::none());
        }
        let level = simd::level();
        let pieces = pieces.max(strings.count().div_ceil(MAX_BLOCK));
        let block_len =
            strings.count().div_ceil(pieces).max(1).next_multiple_of(packed::lanes(level));
        let rows = blocks(0..strings.count(), block_len);
        let mut blocks: Vec<_> = rows.clone().map(|_| None).collect();
        let threads = run.threads_for(4.0 * strings.total_len() as f64);
        run.each(threads, rows.len(), rows.zip(&mut blocks), |(rows, block), pulse| {
            *block = Some(Block::pack(level, strings, rows, pulse)?);
            Ok(())
        })?;
        Ok(Self { level, block_len, blocks: blocks.into_iter().flatten().collect() })
    }
}

/// Missing strings are allowed only in a search.
pub struct Edit<'a> {
    pub queries: &'a Strings,
    pub targets: &'a Strings,
    pub packed: &'a Packed,
    pub costs: Costs,
}

impl Edit<'_> {
    fn grid(&self) -> Grid<'_, Costs> {
        Grid { rule: self.costs, band: usize::MAX, queries: self.queries, targets: self.targets }
    }
}

impl Scan for Edit<'_> {
    fn plan(&self) -> Plan {
        let plan = grid::plan(self.queries, self.targets, usize::MAX, 1);
        if self.costs.common().is_none() {
            return plan;
        }
        let cells = self.queries.mean_len() * self.targets.mean_len();
        let is_sliced = self.packed.blocks.iter().any(|block| !block.groups.is_empty());
        let pair_cycles = if is_sliced { 2.0 + cells / 100.0 } else { 20.0 + cells / 12.0 };
        Plan { block: self.packed.block_len, chunk: 128, pair_cycles, ..plan }
    }

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, pulse: &mut Pulse) -> Result<()> {
        let Some(unit) = self.costs.common() else { return self.grid().measure(tile, sink, pulse) };
        let Packed { level, block_len, blocks } = self.packed;
        let blocks = &blocks[tile.targets.start / block_len..tile.targets.end.div_ceil(*block_len)];
        let pairwise = Pairwise::new(self.queries, self.targets, unit);
        dispatch!(*level, simd => counter::measure(simd, pairwise, tile.queries, blocks, sink, pulse))
    }

    fn paired(&self, mut rows: Range<usize>, sink: &mut dyn Sink, pulse: &mut Pulse) -> Result<()> {
        let Some(unit) = self.costs.common() else { return self.grid().paired(rows, sink, pulse) };
        let mut pairwise = Pairwise::new(self.queries, self.targets, unit);
        rows.try_for_each(|row| pairwise.measure(row, row..row + 1, sink, pulse))
    }
}
