//! Distances between Boolean vectors, from their packed bits.
//!
//! Idea: given how many bits each vector has set, the number set in both settles all four cells of
//! their 2 × 2 table. So one AND and one population count serve every Boolean metric. Sixteen
//! targets lie side by side, a 32-bit word of each, in the loop of a matrix product.
//! Cost: three vector operations for each 512 bits of a pair, and no memory but one block.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*, u32x16};

use super::vector::panel::block_len;
use super::vector::product::{Crossed, Step};
use super::{Plan, Scan, Segment, Sink, Tile, blocks, report_pairs};
use crate::data::{Bits, Lines};
use crate::error::Result;
use crate::runtime::{Checkpoint, memory, simd};

const LANES: usize = 16;
/// Fewer queries than this do not repay laying the targets side by side.
const MIN_QUERIES_FOR_PANELS: usize = 6;

type Panels = Lines<u32, LANES>;

/// How many features are true in both of two vectors, in only one, and in neither.
#[derive(Clone, Copy)]
pub struct Counts {
    pub both: f64,
    pub only_query: f64,
    pub only_target: f64,
    pub neither: f64,
}

impl Counts {
    #[inline(always)]
    pub fn unequal(self) -> f64 {
        self.only_query + self.only_target
    }

    #[inline(always)]
    pub fn total(self) -> f64 {
        self.both + self.unequal() + self.neither
    }
}

/// A distance that depends only on the [`Counts`].
pub trait FromCounts: Sync {
    /// Turns the numbers of features that a query shares with some targets into distances.
    /// `query` and `targets` are the numbers of true features of each.
    fn finish(&self, features: f64, query: f64, targets: &[f64], shared: &mut [f64]);
}

impl<F: Fn(Counts) -> f64 + Sync> FromCounts for F {
    fn finish(&self, features: f64, query: f64, targets: &[f64], shared: &mut [f64]) {
        dispatch!(simd::level(), _ => for (cell, &target) in shared.iter_mut().zip(targets) {
            let (both, only_target) = (*cell, target - *cell);
            let neither = features - query - only_target;
            *cell = self(Counts { both, only_query: query - both, only_target, neither });
        });
    }
}

pub struct BitScan<'a> {
    pub metric: &'a dyn FromCounts,
    pub queries: Bits<'a>,
    pub targets: Bits<'a>,
}

#[derive(Clone, Copy)]
struct CountShared;

impl<S: Simd> Step<S, u32x16<S>> for CountShared {
    #[inline(always)]
    fn step(self, sum: u32x16<S>, x: u32x16<S>, y: u32x16<S>, _: usize) -> u32x16<S> {
        sum + (x & y).count_ones()
    }
}

/// The number of bits that are set in both rows.
#[inline(always)]
fn shared(x: &[u8], y: &[u8]) -> f64 {
    let ((xs, x_rest), (ys, y_rest)) = (x.as_chunks(), y.as_chunks());
    let mut count = 0;
    for (&x, &y) in xs.iter().zip(ys) {
        count += u64::from((u64::from_ne_bytes(x) & u64::from_ne_bytes(y)).count_ones());
    }
    for (x, y) in x_rest.iter().zip(y_rest) {
        count += u64::from((x & y).count_ones());
    }
    count as f64
}

/// For each of some rows, the number of bits that it shares with `other`, or else with itself.
fn count_rows(bits: Bits, rows: Range<usize>, other: Option<&[u8]>, into: &mut Vec<f64>) {
    into.resize(rows.len(), 0.0);
    dispatch!(simd::level(), _ => for (count, row) in into.iter_mut().zip(rows) {
        *count = shared(bits.row(row), other.unwrap_or(bits.row(row)));
    });
}

/// Lays some rows side by side. Spare lanes hold anything.
fn pack(bits: Bits, rows: Range<usize>, into: &mut Panels) {
    let depth = bits.columns.div_ceil(32);
    into.resize(rows.len().div_ceil(LANES) * depth);
    for (panel, rows) in into.chunks_exact_mut(depth).zip(blocks(rows, LANES)) {
        for (lane, row) in (0..LANES).zip(rows) {
            let (words, rest) = bits.row(row).as_chunks();
            for (line, &word) in panel.iter_mut().zip(words) {
                line[lane] = u32::from_ne_bytes(word);
            }
            if let Some(line) = panel.get_mut(words.len()) {
                line[lane] = rest.iter().fold(0, |word, &byte| word << 8 | u32::from(byte));
            }
        }
    }
}

impl Scan for BitScan<'_> {
    fn plan(&self) -> Plan {
        let (queries, targets) = (self.queries.rows, self.targets.rows);
        // Reading the targets is shared by all queries, so it matters when those are few.
        let lines = self.targets.columns as f64 / 512.0;
        let pair_cycles = 2.0 + lines * (1.0 + 16.0 / queries as f64);
        Plan { queries, targets, block: LANES, chunk: 256, pair_cycles }
    }

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, checkpoint: &mut Checkpoint) -> Result<()> {
        let (features, depth) = (self.targets.columns as f64, self.targets.columns.div_ceil(32));
        // A lane counts in 32 bits, which must not overflow.
        let has_panels = tile.queries.len() >= MIN_QUERIES_FOR_PANELS && depth < 1 << 26;
        let [mut own, mut others, mut sums]: [Panels; 3] = Default::default();
        let [mut own_counts, mut counts, mut row]: [Vec<f64>; 3] = Default::default();
        count_rows(self.queries, tile.queries.clone(), None, &mut own_counts);
        if has_panels {
            memory::require(4 * depth * (tile.queries.len() + 2 * LANES))?;
            pack(self.queries, tile.queries.clone(), &mut own);
        }
        for targets in blocks(tile.targets, block_len(4 * depth)) {
            let panels = targets.len().div_ceil(LANES);
            count_rows(self.targets, targets.clone(), None, &mut counts);
            if has_panels {
                pack(self.targets, targets.clone(), &mut others);
                sums.resize(LANES * panels);
            }
            for (panel, queries) in blocks(tile.queries.clone(), LANES).enumerate() {
                if sink.first_wanted(queries.start) >= targets.end {
                    break;
                }
                if has_panels {
                    let (own, rows) = (&own[panel * depth..][..depth], queries.len());
                    let crossed = Crossed { own, rows, others: &others, sums: &mut sums };
                    dispatch!(simd::level(), simd => crossed.multiply(simd, CountShared, |sum, _, _| sum));
                }
                for (number, query) in queries.enumerate() {
                    if has_panels {
                        row.resize(targets.len(), 0.0);
                        let sums = sums[number * panels..].as_flattened();
                        dispatch!(simd::level(), _ => for (cell, &sum) in row.iter_mut().zip(sums) {
                            *cell = f64::from(sum as i32);
                        });
                    } else {
                        let other = Some(self.queries.row(query));
                        count_rows(self.targets, targets.clone(), other, &mut row);
                    }
                    let own_count = own_counts[query - tile.queries.start];
                    self.metric.finish(features, own_count, &counts, &mut row);
                    sink.put(query, targets.start, Segment::Real(&row))?;
                    checkpoint.spend(targets.len() * (2 + depth / 8))?;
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
        report_pairs(rows, sink, |row, _| {
            let (x, y) = (self.queries.row(row), self.targets.row(row));
            let (query, target, mut cell) =
                dispatch!(simd::level(), _ => (shared(x, x), shared(y, y), [shared(x, y)]));
            self.metric.finish(self.targets.columns as f64, query, &[target], &mut cell);
            checkpoint.spend(30 + x.len())?;
            Ok(Some(cell[0]))
        })
    }
}
