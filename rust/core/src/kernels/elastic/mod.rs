//! Dynamic time warping: the least total cost along a warping path. This file chooses the kernel.
//!
//! Idea: each cell adds its own cost to the cheapest of its three neighbours. Matrices put one pair
//! in each SIMD lane (`lanes`), a single pair is a `wavefront`, and a `search` bounds pairs first.
//! Source: Sakoe and Chiba (1978), in the symmetric form without slope weights.
//! Cost: length × band width steps for a pair, eight cells at a time, in linear memory.

mod bounds;
mod cascade;
mod lanes;
mod narrow;
mod pair;
mod path;
mod prune;
mod roots;
mod rule;
mod search;
mod strip;
mod summary;
mod sweep;
mod tiles;
mod warping;
mod wavefront;

use std::ops::Range;

pub use bounds::MARGIN;
pub use cascade::{Candidates, Cascade};
use lanes::{Grid, LANES};
pub use pair::{Pair, RESCALE};
pub use path::Path;
use roots::Roots;
use rule::{Channels, OneChannel, Rule};
pub use summary::{FEATURES, GUESS_WEIGHT, Outline, Summary, feature_span, summarize};
pub use warping::{Band, Cost, Warping};

use super::{Plan, Scan, Segment, Sink, Tile, blocks};
use crate::data::Series;
use crate::error::Result;
use crate::runtime::Checkpoint;

/// About how many values the queries of a tile may hold.
const CHUNK_VALUES: f64 = 250_000.0;
/// A cheaper pair takes less time in the lanes than its bounds would.
const MIN_BOUNDED_CYCLES: f64 = 120.0;
/// Roughly how many times faster bounds make a search.
const PRUNING_GAIN: f64 = 16.0;
const FEW_QUERIES: usize = 8;
const FIRST_UNBOUNDED_RUN: usize = 15;

/// Series are never empty, and both collections have the same number of channels.
#[derive(Clone, Copy)]
pub struct Dtw<'a> {
    pub queries: Series<'a>,
    pub targets: Series<'a>,
    /// One for each channel of each target, if the targets were prepared for searching.
    pub summaries: Option<&'a [Summary]>,
    pub warping: Warping,
}

enum Pairs {
    Tile(Tile),
    Rows(Range<usize>),
}

impl Scan for Dtw<'_> {
    fn plan(&self) -> Plan {
        let (queries, targets) = (self.queries.count(), self.targets.count());
        let pair_cycles = self.pair_cycles();
        let query_values = self.queries.mean_len() * self.channels() as f64;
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
            return self.distances(Pairs::Tile(tile), sink, checkpoint);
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
        self.distances(Pairs::Rows(rows), sink, checkpoint)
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

impl Dtw<'_> {
    fn channels(&self) -> usize {
        self.targets.steps.columns
    }

    /// A rough cost of the whole band of one pair.
    pub fn pair_cycles(&self) -> f64 {
        self.cycles_at(self.queries.mean_len())
    }

    fn cycles_at(&self, height: f64) -> f64 {
        let width = self.targets.mean_len();
        let (before, after) = self.warping.band.reach(height as usize, width as usize);
        20.0 + height
            * width.min((before + after + 2) as f64)
            * (0.25 + 0.25 * self.channels() as f64)
    }

    fn pair<'v>(&self, query: usize, target: usize, values: &'v mut [Vec<f64>; 2]) -> Pair<'v> {
        let [rows, columns] = values;
        self.queries.read(query, rows);
        self.targets.read(target, columns);
        Pair { rows, columns, channels: self.channels(), warping: self.warping }
    }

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
                self.distances(Pairs::Tile(tile), sink, checkpoint)?;
            }
        }
        Ok(())
    }

    /// Measures every pair, without bounds.
    fn distances(
        &self,
        pairs: Pairs,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        if self.warping.cost == Cost::Absolute {
            return self.sums(pairs, sink, checkpoint);
        }
        let mut roots = Roots::new(self, sink);
        self.sums(pairs, &mut roots, checkpoint)?;
        let mut values = Default::default();
        for (query, target) in roots.out_of_range {
            let distance =
                self.pair(query, target, &mut values).distance(f64::INFINITY, checkpoint)?;
            sink.put_one(query, target, distance)?;
        }
        Ok(())
    }

    fn sums(&self, pairs: Pairs, sink: &mut dyn Sink, checkpoint: &mut Checkpoint) -> Result<()> {
        match (self.channels(), self.warping.cost, self.warping.band) {
            (1, Cost::Squared, Band::NONE) => {
                self.sums_by(OneChannel::<false, true>, pairs, sink, checkpoint)
            }
            (1, Cost::Squared, _) => {
                self.sums_by(OneChannel::<true, true>, pairs, sink, checkpoint)
            }
            (1, Cost::Absolute, _) => {
                self.sums_by(OneChannel::<true, false>, pairs, sink, checkpoint)
            }
            (channels, cost, _) => {
                self.sums_by(Channels { channels, cost }, pairs, sink, checkpoint)
            }
        }
    }

    fn sums_by(
        &self,
        rule: impl Rule,
        pairs: Pairs,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let grid =
            Grid { rule, warping: self.warping, queries: self.queries, targets: self.targets };
        match pairs {
            Pairs::Tile(tile) => grid.measure(tile, sink, checkpoint),
            Pairs::Rows(rows) => grid.paired(rows, sink, checkpoint),
        }
    }
}
