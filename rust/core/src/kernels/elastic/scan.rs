//! Offers an elastic distance to the drivers, and chooses between the lanes and a bounded search.

use std::ops::Range;

use super::operands::ElasticScan;
use super::search;
use super::table::LANES;
use crate::error::Result;
use crate::kernels::{Plan, Scan, Segment, Sink, Tile, blocks};
use crate::runtime::Checkpoint;

/// About how many values the queries of a tile may hold.
const CHUNK_VALUES: f64 = 250_000.0;
/// A cheaper pair takes less time in the lanes than its bounds would.
const MIN_BOUNDED_CYCLES: f64 = 120.0;
/// Roughly how many times faster bounds make a search.
const PRUNING_GAIN: f64 = 16.0;
/// With fewer queries than this, threads share out the targets.
const FEW_QUERIES: usize = 8;
/// How many queries go without bounds, the first time that they do not pay.
const FIRST_UNBOUNDED_RUN: usize = 15;

impl Scan for ElasticScan<'_> {
    fn plan(&self) -> Plan {
        let (queries, targets) = (self.queries.count(), self.targets.count());
        let pair_cycles = self.pair_cycles();
        let query_values = self.queries.mean_len() * self.elastic.channels as f64;
        let chunk = ((CHUNK_VALUES / (query_values + 1.0)) as usize).clamp(1, 64);
        if self.summaries.is_none() || pair_cycles < MIN_BOUNDED_CYCLES {
            return Plan { queries, targets, block: LANES, chunk, pair_cycles };
        }
        // Each share of the targets must find its own near neighbours before it can prune, so they
        // are shared out only if the queries are too few to keep threads busy.
        let block =
            if queries < FEW_QUERIES { (targets / 2).min(256) } else { targets.min(search::BLOCK) };
        let block = block.max(1).next_multiple_of(LANES);
        Plan { queries, targets, block, chunk, pair_cycles: pair_cycles / PRUNING_GAIN }
    }

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, checkpoint: &mut Checkpoint) -> Result<()> {
        let is_limited = sink.keeps().is_some() || sink.limit(tile.queries.start) < f64::INFINITY;
        if !is_limited || self.pair_cycles() < MIN_BOUNDED_CYCLES {
            return self.measure_all(tile, sink, checkpoint);
        }
        for targets in blocks(tile.targets, search::BLOCK) {
            let tile = Tile { queries: tile.queries.clone(), targets };
            if sink.keeps().is_none() {
                put_beyond_limit(&tile, sink)?;
            }
            self.search_where_it_pays(tile, sink, checkpoint)?;
        }
        Ok(())
    }

    fn paired(
        &self,
        rows: Range<usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        self.measure_rows(rows, sink, checkpoint)
    }
}

/// A search reports only the pairs within the limit, and a matrix needs them all.
fn put_beyond_limit(tile: &Tile, sink: &mut dyn Sink) -> Result<()> {
    let beyond = vec![f64::INFINITY; tile.targets.len()];
    for query in tile.queries.clone() {
        if sink.first_wanted(query) < tile.targets.end {
            sink.put(query, tile.targets.start, Segment::Real(&beyond))?;
        }
    }
    Ok(())
}

impl ElasticScan<'_> {
    /// Where bounds do not pay, as on noise, ever longer runs of queries go without them.
    fn search_where_it_pays(
        &self,
        tile: Tile,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let Tile { mut queries, targets } = tile;
        let mut run = FIRST_UNBOUNDED_RUN;
        while !queries.is_empty() {
            let next = self.search(queries.clone(), targets.clone().collect(), sink, checkpoint)?;
            let unbounded = next..queries.end.min(next + run);
            (queries.start, run) = (unbounded.end, 4 * run);
            if !unbounded.is_empty() {
                let tile = Tile { queries: unbounded, targets: targets.clone() };
                self.measure_all(tile, sink, checkpoint)?;
            }
        }
        Ok(())
    }
}
