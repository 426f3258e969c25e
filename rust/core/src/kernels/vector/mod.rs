//! Distances between vectors. This file chooses the kernel for a tile.
//!
//! `reference` defines each metric. `tiles` evaluates whole tiles for matrices, and `filter` spares
//! a search most of its pairs.

mod additive;
mod embedding;
mod estimate;
mod filter;
pub mod fold;
mod integer_dot;
mod median;
mod metric;
pub mod panel;
pub mod power;
mod prepare;
pub mod product;
mod reference;
mod rescale;
mod shortlist;
mod sketch;
mod space;
mod tiles;

use std::ops::Range;

pub use additive::Additive;
use filter::Filter;
pub use fold::Term;
pub use metric::Metric;
pub use reference::Buffers;
use reference::Reference;
pub use space::Space;

use super::{Plan, Scan, Sink, Tile};
use crate::data::Matrix;
use crate::error::Result;
use crate::runtime::Checkpoint;

/// With fewer features or queries than these, the dot form saves nothing over the reference.
const MIN_FEATURES_FOR_DOTS: usize = 12;
const MIN_QUERIES_FOR_DOTS: usize = 8;
/// The filter pays only when a search keeps less than one target in this many.
const MIN_TARGETS_PER_KEPT: usize = 16;
/// The filter's rough costs for each query, and for each target that it keeps.
const FILTER_CYCLES: f64 = 600.0;
const KEPT_CYCLES: f64 = 200.0;
/// A chunk of queries should stay in cache, but must be long enough to repay packing the targets.
const CHUNK_BYTES: usize = 2 << 20;
const MAX_CHUNK_BYTES: usize = 12 << 20;

/// `space` was made for `targets`, and `queries` has as many features.
pub struct Vectors<'a> {
    pub space: &'a Space,
    pub queries: Matrix<'a>,
    pub targets: Matrix<'a>,
}

impl Vectors<'_> {
    /// Whether a query has enough targets to make up for what the filter spends on it.
    fn repays_filter(&self, k: usize, tile: &Tile) -> bool {
        let (space, targets) = (self.space, tile.targets.len());
        let overhead = FILTER_CYCLES + k as f64 * (KEPT_CYCLES + space.reference_cycles());
        k == usize::MAX
            || k <= targets / MIN_TARGETS_PER_KEPT
                && overhead < targets as f64 * space.tile_cycles()
    }
}

impl Scan for Vectors<'_> {
    fn plan(&self) -> Plan {
        let space = self.space;
        let rows_in = |bytes| bytes / (8 * space.features);
        let has_tiles = space.embedding.is_some() || space.direct().is_some();
        Plan {
            queries: self.queries.rows,
            targets: self.targets.rows,
            block: space
                .sketches
                .first()
                .map_or(panel::LANES, |kept| kept.precision.block_len(space.features)),
            chunk: rows_in(CHUNK_BYTES)
                .clamp(128, 512)
                .min(rows_in(MAX_CHUNK_BYTES))
                .max(1)
                .next_multiple_of(sketch::SKETCH_LANES),
            // Packing the targets is shared by all queries, so it matters when those are few.
            pair_cycles: if has_tiles {
                space.tile_cycles() + space.features as f64 / self.queries.rows.max(1) as f64
            } else {
                space.reference_cycles()
            },
        }
    }

    fn measure(
        &self,
        mut tile: Tile,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let space = self.space;
        if let Some(embedding) = &space.embedding {
            let is_small =
                space.features < MIN_FEATURES_FOR_DOTS || self.queries.rows < MIN_QUERIES_FOR_DOTS;
            match sink.keeps() {
                None if is_small && space.direct().is_some() => {}
                None => return tiles::by_dots(self, embedding, tile, sink, checkpoint),
                Some(k) if space.direct().is_some() && !self.repays_filter(k, &tile) => {}
                Some(k) => {
                    let precision = space.precision(k, self.targets.rows);
                    let mut filter =
                        Filter::new(self, embedding, precision, k, tile.queries.clone(), sink);
                    tile.targets = filter.search(tile.targets, sink, checkpoint)?;
                }
            }
        }
        match space.direct() {
            _ if tile.targets.is_empty() => Ok(()),
            Some(additive) => tiles::direct(self, additive, tile, sink, checkpoint),
            None => {
                let mut reference = Reference::new(self);
                tile.queries.try_for_each(|query| {
                    let targets =
                        tile.targets.start.max(sink.first_wanted(query))..tile.targets.end;
                    reference.report(targets.map(|target| (query, target)), sink, checkpoint)
                })
            }
        }
    }

    fn paired(
        &self,
        rows: Range<usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        Reference::new(self).report(rows.map(|row| (row, row)), sink, checkpoint)
    }
}
