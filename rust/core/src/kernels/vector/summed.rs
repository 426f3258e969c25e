//! A SIMD scan for any metric that is a few sums over the features, and a last step.
//!
//! Idea: eight targets lie side by side, and one query is broadcast against them. Each sum takes its
//! features in a fixed order, so every SIMD level gives the same bits.
//! Cost: the metric's terms once for each feature and each eight pairs.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::panel::{LANES, Line, Panels, block_len, pack};
use crate::data::Matrix;
use crate::error::Result;
use crate::kernels::{Plan, Scan, Segment, Sink, Tile, blocks};
use crate::runtime::{Checkpoint, memory, simd};

/// A metric of `N` sums. Mark its methods `#[inline(always)]`, and never fuse a multiply and an add.
pub trait Summed<const N: usize>: Sync {
    /// The rough cost in CPU cycles of one feature of one pair.
    const CYCLES: f64;

    /// What one feature of eight pairs adds to each sum, before it is weighted.
    fn terms<S: Simd>(&self, x: f64x8<S>, y: f64x8<S>, feature: usize) -> [f64x8<S>; N];

    /// The weighted terms of a feature and the next, added. A metric may know a faster way.
    #[inline(always)]
    fn two_terms<S: Simd>(&self, both: [Feature<S>; 2]) -> [f64x8<S>; N] {
        add(both[0].weighted(self), both[1].weighted(self))
    }

    /// The distance, which is never NaN.
    fn finish(&self, sums: [f64; N]) -> f64;
}

/// One feature of eight pairs.
#[derive(Clone, Copy)]
pub struct Feature<S: Simd> {
    pub x: f64x8<S>,
    pub y: f64x8<S>,
    pub weight: f64,
    number: usize,
}

impl<S: Simd> Feature<S> {
    #[inline(always)]
    fn new(number: usize, x: f64x8<S>, y: &Line, weight: f64) -> Self {
        Self { x, y: f64x8::load_array_ref(x.simd, y), weight, number }
    }

    #[inline(always)]
    pub fn weighted<const N: usize>(self, metric: &(impl Summed<N> + ?Sized)) -> [f64x8<S>; N] {
        let mut terms = metric.terms(self.x, self.y, self.number);
        for term in &mut terms {
            *term *= self.weight;
        }
        terms
    }
}

#[inline(always)]
fn add<S: Simd, const N: usize>(mut sums: [f64x8<S>; N], terms: [f64x8<S>; N]) -> [f64x8<S>; N] {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += term;
    }
    sums
}

pub struct SummedScan<'a, M, const N: usize> {
    pub metric: &'a M,
    pub weights: Option<&'a [f64]>,
    pub queries: Matrix<'a>,
    pub targets: Matrix<'a>,
}

impl<M: Summed<N>, const N: usize> SummedScan<'_, M, N> {
    fn pair_cycles(&self) -> f64 {
        2.0 + M::CYCLES * self.targets.columns as f64
    }

    /// `own` gives each feature of the queries.
    #[inline(always)]
    fn distances<S: Simd>(&self, simd: S, own: impl Fn(usize) -> f64x8<S>, panel: &[Line]) -> Line {
        let sums = match self.weights {
            None => self.sums(simd, own, |_| 1.0, panel),
            Some(weights) => self.sums(simd, own, |number| weights[number], panel),
        };
        let mut distances = [0.0; LANES];
        for (lane, distance) in distances.iter_mut().enumerate() {
            *distance = self.metric.finish(std::array::from_fn(|sum| sums[sum][lane]));
        }
        distances
    }

    #[inline(always)]
    fn sums<S: Simd>(
        &self,
        simd: S,
        own: impl Fn(usize) -> f64x8<S>,
        weight: impl Fn(usize) -> f64,
        panel: &[Line],
    ) -> [f64x8<S>; N] {
        let (mut sums, (twos, rest)) = ([f64x8::splat(simd, 0.0); N], panel.as_chunks());
        for (at, [y, next]) in (0..).step_by(2).zip(twos) {
            let first = Feature::new(at, own(at), y, weight(at));
            let second = Feature::new(at + 1, own(at + 1), next, weight(at + 1));
            sums = add(sums, self.metric.two_terms([first, second]));
        }
        if let [y] = rest {
            let at = panel.len() - 1;
            sums = add(sums, Feature::new(at, own(at), y, weight(at)).weighted(self.metric));
        }
        sums
    }
}

impl<M: Summed<N>, const N: usize> Scan for SummedScan<'_, M, N> {
    fn plan(&self) -> Plan {
        let (queries, targets) = (self.queries.rows, self.targets.rows);
        Plan { queries, targets, block: LANES, chunk: 128, pair_cycles: self.pair_cycles() }
    }

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, checkpoint: &mut Checkpoint) -> Result<()> {
        let features = self.targets.columns;
        memory::require(8 * features * (2 * LANES + 1))?;
        let (mut panels, mut row, mut lines) = (Panels::default(), Vec::new(), Vec::new());
        for targets in blocks(tile.targets, block_len(8 * features)) {
            pack(&self.targets, targets.clone(), 0..features, &mut panels);
            lines.resize(targets.len().div_ceil(LANES), [0.0; LANES]);
            for query in tile.queries.clone() {
                if sink.first_wanted(query) >= targets.end {
                    continue;
                }
                self.queries.read(query..query + 1, &mut row);
                let row = &row[..features];
                dispatch!(simd::level(), simd => {
                    for (line, panel) in lines.iter_mut().zip(panels.chunks_exact(features)) {
                        *line = self.distances(simd, #[inline(always)] |at| f64x8::splat(simd, row[at]), panel);
                    }
                });
                let distances = &lines.as_flattened()[..targets.len()];
                sink.put(query, targets.start, Segment::Real(distances))?;
                checkpoint.spend(targets.len() * self.pair_cycles() as usize)?;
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
        memory::require(8 * self.targets.columns * 2 * LANES)?;
        let (mut own, mut others) = (Panels::default(), Panels::default());
        for rows in blocks(rows, LANES) {
            pack(&self.queries, rows.clone(), 0..self.targets.columns, &mut own);
            pack(&self.targets, rows.clone(), 0..self.targets.columns, &mut others);
            let own = &own[..];
            let line = dispatch!(simd::level(), simd => {
                self.distances(simd, #[inline(always)] |at| f64x8::load_array(simd, own[at]), &others)
            });
            rows.zip(line).try_for_each(|(row, distance)| sink.put_one(row, row, distance))?;
            checkpoint.spend(LANES * self.pair_cycles() as usize)?;
        }
        Ok(())
    }
}
