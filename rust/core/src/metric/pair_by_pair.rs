//! The scan of a metric that has no tuned kernel: its `distance`, for one pair after another.
//!
//! The drivers give it threads, cutoffs, ties and cancellation, as they do for any scan.

use std::ops::Range;

use super::{Metric, Operands, Patterns, set_scratch_aside};
use crate::data::Symbol;
use crate::error::Result;
use crate::kernels::{Plan, Scan, Sink, Tile, blocks};
use crate::runtime::{Checkpoint, Run};

/// This many targets stay in cache while the queries of a tile go by.
const BLOCK: usize = 256;

/// A query and a target, neither of them missing, read into buffers on demand.
pub struct Pair<'a> {
    /// For a distance above this, any value above it will do.
    pub limit: f64,
    /// The queries and the targets, and the row of each.
    pub sides: [Patterns<'a>; 2],
    pub rows: [usize; 2],
    /// The rows that the buffers hold.
    loaded: [Option<usize>; 2],
    values: [Vec<f64>; 2],
    symbols: [Vec<Symbol>; 2],
}

impl<'a> Pair<'a> {
    fn new(sides: [Patterns<'a>; 2], rows: [usize; 2]) -> Self {
        let (values, symbols) = Default::default();
        Self { limit: f64::INFINITY, sides, rows, loaded: [None; 2], values, symbols }
    }

    /// The distance between two rows of one collection, with none of the set-up of a scan.
    pub fn measure_rows(
        metric: &dyn Metric,
        patterns: Patterns,
        rows: [usize; 2],
        run: &Run,
    ) -> Result<f64> {
        let _scratch = set_scratch_aside(&[patterns; 2], &Run::inline())?;
        let transformed = metric.transform(patterns, run)?;
        let patterns = transformed.as_ref().map_or(patterns, |own| own.view());
        run.alone(|checkpoint| metric.distance(&mut Pair::new([patterns; 2], rows), checkpoint))
    }

    /// The two vectors, dense however they are stored.
    pub fn vectors(&mut self) -> [&[f64]; 2] {
        self.load();
        self.values.each_ref().map(Vec::as_slice)
    }

    pub fn strings(&mut self) -> [&[Symbol]; 2] {
        self.load();
        self.symbols.each_ref().map(Vec::as_slice)
    }

    /// The two series, with channels varying fastest, and the number of channels.
    pub fn series(&mut self) -> ([&[f64]; 2], usize) {
        let channels = self.sides[0].width();
        (self.vectors(), channels)
    }

    fn load(&mut self) {
        for (side, row) in self.rows.into_iter().enumerate() {
            if self.loaded[side].replace(row) != Some(row) {
                match self.sides[side] {
                    Patterns::Strings(strings) => strings.read(row, &mut self.symbols[side]),
                    numbers => numbers.read(row, &mut self.values[side]),
                }
            }
        }
    }
}

pub struct PairByPair<'a, M: ?Sized> {
    metric: &'a M,
    sides: [Patterns<'a>; 2],
    pair_cycles: f64,
}

impl<'a, M: Metric + ?Sized> PairByPair<'a, M> {
    pub fn new(metric: &'a M, Operands { queries, targets, .. }: Operands<'a>) -> Self {
        Self::between(metric, queries, targets)
    }

    pub(super) fn between(metric: &'a M, queries: Patterns<'a>, targets: Patterns<'a>) -> Self {
        // Strings and series are taken to need a table of one against the other.
        let steps = match (queries, targets) {
            (Patterns::Strings(a), Patterns::Strings(b)) => a.mean_len() * b.mean_len() / 4.0,
            (Patterns::Series(a), Patterns::Series(b)) => a.mean_len() * b.mean_len(),
            _ => 1.0,
        };
        let pair_cycles = 30.0 + 3.0 * steps * targets.width() as f64;
        Self { metric, sides: [queries, targets], pair_cycles }
    }

    fn pair(&self) -> Pair<'a> {
        Pair::new(self.sides, [0; 2])
    }

    fn report(
        &self,
        [query, target]: [usize; 2],
        pair: &mut Pair,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        if self.sides[0].is_missing(query) || self.sides[1].is_missing(target) {
            return Ok(());
        }
        (pair.rows, pair.limit) = ([query, target], sink.limit(query));
        sink.put_one(query, target, self.metric.distance(pair, checkpoint)?)?;
        checkpoint.spend(self.pair_cycles as usize)
    }
}

impl<M: Metric + ?Sized> Scan for PairByPair<'_, M> {
    fn plan(&self) -> Plan {
        let [queries, targets] = self.sides.map(|side| side.count());
        Plan { queries, targets, block: 1, chunk: 64, pair_cycles: self.pair_cycles }
    }

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, checkpoint: &mut Checkpoint) -> Result<()> {
        let mut pair = self.pair();
        for targets in blocks(tile.targets, BLOCK) {
            for query in tile.queries.clone() {
                for target in targets.start.max(sink.first_wanted(query))..targets.end {
                    self.report([query, target], &mut pair, sink, checkpoint)?;
                }
            }
        }
        Ok(())
    }

    fn paired(
        &self,
        mut rows: Range<usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let mut pair = self.pair();
        rows.try_for_each(|row| self.report([row; 2], &mut pair, sink, checkpoint))
    }
}
