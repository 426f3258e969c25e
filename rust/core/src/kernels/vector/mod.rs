//! Distances between dense vectors. This file chooses the kernel for a tile.
//!
//! | Kernel | Gives | For |
//! | --- | --- | --- |
//! | `reference` | The bits that searches rank by, for any list of pairs | Every formula |
//! | `exact` | The same bits, for a whole tile | Sums and cosine distance |
//! | `dots` | A tile to within 1e-9, in half the time | Euclidean-like matrices |
//! | `filter` | The few pairs that need the reference | Euclidean-like searches |
//! | `summed` | A whole scan | Metrics that bring their own terms |

mod additive;
pub mod cosine;
mod dots;
mod embedding;
mod estimate;
mod exact;
mod filter;
pub mod fold;
mod formula;
mod integer_dot;
mod median;
pub mod panel;
pub mod power;
mod prepare;
pub mod product;
mod reference;
pub mod rescale;
mod shortlist;
mod sketch;
mod space;
mod summed;
#[cfg(test)]
pub(crate) mod tests;
mod whitening;

use std::ops::Range;

pub use additive::Additive;
use dots::Dots;
use exact::{Exact, Method};
use filter::Filter;
pub use fold::Term;
pub use formula::Formula;
use panel::{LANES, Panels};
pub use reference::Buffers;
use reference::Reference;
pub use space::{Space, Vectors};
pub use summed::{Feature, Summed, SummedScan};

use super::{Plan, Scan, Segment, Sink, Tile, blocks, scattered_blocks};
use crate::error::Result;
use crate::runtime::Checkpoint;

/// With fewer features or queries than these, the dot form saves nothing over the reference.
const MIN_FEATURES_FOR_DOTS: usize = 12;
const MIN_QUERIES_FOR_DOTS: usize = 8;
/// A matrix of so few terms is exact, and so the same whether or not it had an embedding.
pub const TINY_TERMS: usize = 1 << 16;
/// The filter pays only when a search keeps less than one target in this many.
const MIN_TARGETS_PER_KEPT: usize = 16;
/// The filter's rough costs for each query, and for each target that it keeps.
const FILTER_CYCLES: f64 = 600.0;
const KEPT_CYCLES: f64 = 200.0;
/// The cost of each when they are too many for a quick first guess at the reach.
const MANY_KEPT_CYCLES: f64 = 900.0;
/// A chunk of queries should stay in cache, but must be long enough to repay packing the targets.
const CHUNK_BYTES: usize = 2 << 20;
const MAX_CHUNK_BYTES: usize = 12 << 20;

impl Vectors<'_> {
    /// Whether a query has enough targets to make up for what the filter spends on it.
    fn repays_filter(&self, k: usize, tile: &Tile) -> bool {
        let (space, targets) = (self.space, tile.targets.len());
        let each = if k <= sketch::SKETCH_LANES { KEPT_CYCLES } else { MANY_KEPT_CYCLES };
        let overhead = FILTER_CYCLES + k as f64 * (each + space.reference_cycles());
        k == usize::MAX
            || k <= targets / MIN_TARGETS_PER_KEPT
                && overhead < targets as f64 * space.tile_cycles()
    }

    /// Reports every distance from some queries to some runs of targets, a block at a time.
    fn fill(
        &self,
        mut method: impl Method,
        queries: Range<usize>,
        runs: Vec<Range<usize>>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (mut reference, mut cells) = (Reference::new(self), Panels::default());
        let block_len = panel::block_len(8 * self.space.features);
        for targets in runs.into_iter().flat_map(|run| blocks(run, block_len)) {
            method.load_targets(targets.clone());
            let panels = targets.len().div_ceil(LANES);
            cells.resize(LANES * panels);
            for (panel, queries) in blocks(queries.clone(), LANES).enumerate() {
                if sink.first_wanted(queries.start) >= targets.end {
                    break;
                }
                let has_gaps =
                    method.distances(panel, queries.len(), &mut cells[..queries.len() * panels]);
                checkpoint.spend(LANES * targets.len() * self.space.tile_cycles() as usize)?;
                for (query, row) in queries.zip(cells.chunks_exact_mut(panels)) {
                    let row = &mut row.as_flattened_mut()[..targets.len()];
                    if has_gaps {
                        reference.mend(query, targets.start, row, checkpoint)?;
                    }
                    sink.put(query, targets.start, Segment::Real(row))?;
                }
            }
        }
        Ok(())
    }
}

impl Scan for Vectors<'_> {
    fn plan(&self) -> Plan {
        let space = self.space;
        let rows_in = |bytes| bytes / (8 * space.features);
        let has_tiles = space.embedding.is_some() || space.has_exact_tiles();
        Plan {
            queries: self.queries.rows,
            targets: self.targets.rows,
            block: space
                .sketches
                .first()
                .map_or(LANES, |kept| kept.precision.block_len(space.features)),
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

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, checkpoint: &mut Checkpoint) -> Result<()> {
        let (space, Tile { queries, targets }) = (self.space, tile.clone());
        let is_small = self.queries.rows < MIN_QUERIES_FOR_DOTS
            || space.additive.is_some() && space.features < MIN_FEATURES_FOR_DOTS;
        let is_tiny =
            (self.queries.rows * space.features).saturating_mul(self.targets.rows) <= TINY_TERMS;
        let left = match (&space.embedding, sink.keeps()) {
            (Some(embedding), None) if !(is_tiny || is_small && space.has_exact_tiles()) => {
                let dots = Dots::new(self, embedding, queries.clone(), sink.limit(queries.start));
                return self.fill(dots, queries, vec![targets], sink, checkpoint);
            }
            (Some(embedding), Some(k))
                if !space.has_exact_tiles() || self.repays_filter(k, &tile) =>
            {
                let precision = space.precision(k, self.targets.rows);
                Filter::new(self, embedding, precision, k, queries.clone(), sink)
                    .search(targets, sink, checkpoint)?
            }
            (_, Some(_)) => {
                scattered_blocks(targets, panel::block_len(8 * space.features)).collect()
            }
            (_, None) => vec![targets],
        };
        if left.is_empty() {
            return Ok(());
        }
        if space.has_exact_tiles() {
            return self.fill(Exact::new(self, queries.clone()), queries, left, sink, checkpoint);
        }
        let mut reference = Reference::new(self);
        left.into_iter().try_for_each(|run| {
            queries.clone().try_for_each(|query| {
                let targets = run.start.max(sink.first_wanted(query))..run.end;
                reference.report(targets.map(|target| (query, target)), sink, checkpoint)
            })
        })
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
