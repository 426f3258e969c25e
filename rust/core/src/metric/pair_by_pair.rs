//! The scan of a metric that has no tuned kernel: its `distance`, for one pair after another.
//!
//! The drivers give it threads, cutoffs, ties and cancellation, as they do for any scan.

use std::ops::Range;

use crate::data::{Patterns, Symbol};
use crate::error::Result;
use crate::kernels::{Plan, Scan, Sink, Tile, blocks, report_pairs};
use crate::runtime::Checkpoint;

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
    pub(super) fn new(sides: [Patterns<'a>; 2], rows: [usize; 2]) -> Self {
        let (values, symbols) = Default::default();
        Self { limit: f64::INFINITY, sides, rows, loaded: [None; 2], values, symbols }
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

pub struct PairByPair<'a, D> {
    distance: D,
    sides: [Patterns<'a>; 2],
    pair_cycles: f64,
}

impl<'a, D: Fn(&mut Pair, &mut Checkpoint) -> Result<f64>> PairByPair<'a, D> {
    pub fn new(queries: Patterns<'a>, targets: Patterns<'a>, distance: D) -> Self {
        // Strings and series are taken to need a table of one against the other.
        let steps = match (queries, targets) {
            (Patterns::Strings(a), Patterns::Strings(b)) => a.mean_len() * b.mean_len() / 4.0,
            (Patterns::Series(a), Patterns::Series(b)) => a.mean_len() * b.mean_len(),
            _ => 1.0,
        };
        let pair_cycles = 30.0 + 3.0 * steps * targets.width() as f64;
        Self { distance, sides: [queries, targets], pair_cycles }
    }

    fn pair(&self) -> Pair<'a> {
        Pair::new(self.sides, [0; 2])
    }

    /// `None` if either pattern is missing.
    fn measure_pair(
        &self,
        rows: [usize; 2],
        limit: f64,
        pair: &mut Pair,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<f64>> {
        if self.sides[0].is_missing(rows[0]) || self.sides[1].is_missing(rows[1]) {
            return Ok(None);
        }
        (pair.rows, pair.limit) = (rows, limit);
        checkpoint.spend(self.pair_cycles as usize)?;
        (self.distance)(pair, checkpoint).map(Some)
    }
}

impl<D: Fn(&mut Pair, &mut Checkpoint) -> Result<f64> + Sync> Scan for PairByPair<'_, D> {
    fn plan(&self) -> Plan {
        let [queries, targets] = self.sides.map(|side| side.count());
        Plan { queries, targets, block: 1, chunk: 64, pair_cycles: self.pair_cycles }
    }

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, checkpoint: &mut Checkpoint) -> Result<()> {
        let mut pair = self.pair();
        for targets in blocks(tile.targets, BLOCK) {
            for query in tile.queries.clone() {
                for target in targets.start.max(sink.first_wanted(query))..targets.end {
                    let (rows, limit) = ([query, target], sink.limit(query));
                    if let Some(distance) = self.measure_pair(rows, limit, &mut pair, checkpoint)? {
                        sink.put_one(query, target, distance)?;
                    }
                }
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
        let mut pair = self.pair();
        report_pairs(rows, sink, |row, limit| {
            self.measure_pair([row; 2], limit, &mut pair, checkpoint)
        })
    }
}
