//! Distances between sparse vectors, which are never made dense.
//!
//! Idea: call a sum over the columns that two vectors share their *overlap*. Cosine distance and the
//! Boolean metrics follow from the overlaps of x with y, x with x and y with y. So do Euclidean,
//! Manhattan and Hamming distance, as xx + yy − 2·xy; but that cancels for close pairs, so it is
//! only an estimate with an error bound, and doubtful pairs are merged entry by entry.
//! Source: term-at-a-time scoring over an inverted file (Zobel and Moffat, 2006).
//! Cost: one step for each shared entry, and one SIMD step for each eight pairs.

mod measure;
mod merge;
mod postings;
mod sort;

use std::ops::Range;

use fearless_simd::dispatch;
pub use measure::Measure;
use merge::Merged;
use postings::{BLOCK, Postings};
pub use sort::sort_rows;

use super::vector::cosine;
use super::vector::panel::{LANES, Panels};
use super::{Plan, SMALLEST_SAFE_SUM, Scan, Segment, Sink, Tile, blocks, report_pairs};
use crate::data::Sparse;
use crate::error::Result;
use crate::runtime::{Checkpoint, Run, memory, simd};

/// A matrix keeps an estimate whose relative error is below this.
const TOLERANCE: f64 = 5e-10;

/// A block of targets by column, and each one's overlap with itself and number of entries.
pub struct Block {
    postings: Postings,
    own_overlaps: Vec<f64>,
    lens: Vec<f64>,
}

/// Prepares targets for many queries. Without any blocks, a scan merges every pair.
pub fn invert(measure: Measure, targets: &Sparse, run: &Run) -> Result<Vec<Block>> {
    let Some(overlap) = measure.overlap() else { return Ok(Vec::new()) };
    let rows = blocks(0..targets.rows, BLOCK);
    let mut all: Vec<_> = rows.clone().map(|_| None).collect();
    let threads = run.threads_for(20.0 * targets.indices.len() as f64);
    run.each(threads, rows.len(), rows.zip(&mut all), |(rows, block), _| {
        let own_overlap = |row| measure.own_overlap(overlap, targets.entries(row));
        *block = Some(Block {
            own_overlaps: memory::collect(rows.clone().map(own_overlap))?,
            lens: memory::collect(rows.clone().map(|row| targets.span(row).len() as f64))?,
            postings: Postings::new(targets, rows)?,
        });
        Ok(())
    })?;
    Ok(all.into_iter().flatten().collect())
}

pub struct SparseScan<'a> {
    pub measure: Measure<'a>,
    pub queries: Sparse<'a>,
    pub targets: Sparse<'a>,
    pub blocks: &'a [Block],
}

impl SparseScan<'_> {
    fn merged(
        &self,
        [query, target]: [usize; 2],
        merged: &mut Merged,
        checkpoint: &mut Checkpoint,
    ) -> Result<f64> {
        let entries = self.queries.span(query).len() + self.targets.span(target).len();
        checkpoint.spend(50 + 20 * entries)?;
        Ok(merged.distance(self.measure, (&self.queries, query), (&self.targets, target)))
    }

    /// Turns overlaps into what `sink` needs, with NaN for the pairs that must be merged. `own` is
    /// the query's overlap with itself and its number of entries.
    fn finish(&self, [own, len]: [f64; 2], block: &Block, limit: f64, cells: &mut [f64]) {
        let targets = block.own_overlaps.iter().zip(&block.lens);
        match self.measure {
            Measure::Counts(metric) => {
                metric.finish(self.targets.columns as f64, own, &block.own_overlaps, cells);
            }
            Measure::Cosine(_) => dispatch!(simd::level(), _ => {
                for (cell, (&other, &other_len)) in cells.iter_mut().zip(targets) {
                    let distance = cosine::from_sums([*cell, own, other], len + other_len);
                    *cell = if len * other_len == 0.0 { 1.0 } else { distance };
                }
            }),
            Measure::Sum(_, additive) => {
                // Only the reference may decide which side of a cutoff a pair is on.
                let cutoff = additive.sum(limit).min(f64::MAX);
                dispatch!(simd::level(), _ => {
                    for (cell, (&other, &other_len)) in cells.iter_mut().zip(targets) {
                        let (sum, error) = estimate(*cell, own + other, len + other_len);
                        let is_sure = (error < TOLERANCE * sum) & ((sum - cutoff).abs() > 4.0 * error);
                        *cell = if is_sure { sum } else { f64::NAN };
                    }
                });
                let (lines, rest) = cells.as_chunks_mut::<LANES>();
                additive.finish(lines);
                rest.iter_mut().for_each(|sum| *sum = additive.distance(*sum));
            }
        }
    }
}

/// A sum over the columns of either vector, from their overlap and the total of their own overlaps;
/// and a bound on how far it is from the reference's.
#[inline(always)]
fn estimate(overlap: f64, total: f64, entries: f64) -> (f64, f64) {
    (total - 2.0 * overlap, total * (entries + 4.0) * 4.0 * f64::EPSILON + SMALLEST_SAFE_SUM)
}

impl Scan for SparseScan<'_> {
    fn plan(&self) -> Plan {
        let (queries, targets) = (self.queries.rows, self.targets.rows);
        let entries = self.queries.indices.len() / queries + self.targets.indices.len() / targets;
        let (block, pair_cycles) = match self.blocks {
            [] => (1, 50.0 + 20.0 * entries as f64),
            _ => (BLOCK, 3.0 + entries as f64 / 20.0),
        };
        Plan { queries, targets, block, chunk: 128, pair_cycles }
    }

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, checkpoint: &mut Checkpoint) -> Result<()> {
        let (mut merged, mut lines, mut visits) =
            (Merged::default(), Panels::default(), Vec::new());
        let weights = self.measure.weights();
        let own_overlap = |query| {
            self.measure.overlap().map_or(0.0, |overlap| {
                self.measure.own_overlap(overlap, self.queries.entries(query))
            })
        };
        let own_overlaps: Vec<_> = tile.queries.clone().map(own_overlap).collect();
        for targets in blocks(tile.targets, BLOCK) {
            for (query, &own) in tile.queries.clone().zip(&own_overlaps) {
                let wanted = targets.start.max(sink.first_wanted(query))..targets.end;
                let block = self.blocks.get(targets.start / BLOCK).filter(|_| !wanted.is_empty());
                let Some((block, overlap)) = block.zip(self.measure.overlap()) else {
                    for target in wanted {
                        let distance = self.merged([query, target], &mut merged, checkpoint)?;
                        sink.put_one(query, target, distance)?;
                    }
                    continue;
                };
                let entries = self.queries.span(query).len();
                lines.resize(targets.len().div_ceil(LANES));
                block.postings.find(&self.queries, query, weights, &mut visits)?;
                let visited = block.postings.overlaps(overlap, &visits, &mut lines);
                checkpoint.spend(visited + 3 * targets.len() + 20 * entries)?;
                let cells = &mut lines.as_flattened_mut()[..targets.len()];
                self.finish([own, entries as f64], block, sink.limit(query), cells);
                let cells = &mut cells[wanted.start - targets.start..];
                if sink.keeps().is_some() && matches!(self.measure, Measure::Sum(..)) {
                    // A search needs the reference, of every pair that may be within its limit.
                    let reach = |sink: &dyn Sink| sink.limit(query) * (1.0 + 4.0 * TOLERANCE);
                    let mut limit = reach(sink);
                    for (target, &cell) in wanted.zip(&*cells) {
                        if cell <= limit || cell.is_nan() {
                            let distance = self.merged([query, target], &mut merged, checkpoint)?;
                            sink.put_one(query, target, distance)?;
                            limit = reach(sink);
                        }
                    }
                    continue;
                }
                if dispatch!(simd::level(), _ => cells.iter().fold(false, |any, cell| any | cell.is_nan()))
                {
                    for (target, cell) in wanted.clone().zip(&mut *cells) {
                        if cell.is_nan() {
                            *cell = self.merged([query, target], &mut merged, checkpoint)?;
                        }
                    }
                }
                sink.put(query, wanted.start, Segment::Real(cells))?;
            }
        }
        Ok(())
    }

    fn paired(
        &self,
        rows: Range<usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let mut merged = Merged::default();
        report_pairs(rows, sink, |row, _| self.merged([row; 2], &mut merged, checkpoint).map(Some))
    }
}
