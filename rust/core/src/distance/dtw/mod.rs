//! Dynamic time warping: the root of the least sum of squared differences along a warping path.
//!
//! Idea: each cell adds its own squared difference to the cheapest of its three neighbours.
//! Source: Sakoe and Chiba (1978), in the symmetric form without slope weights.
//! Cost: length × band width steps for a pair, eight pairs at a time, in linear memory.

mod lanes;
mod narrow;
mod sweep;

use std::ops::Range;

use fearless_simd::{Simd, dispatch};

use lanes::Grid;
use sweep::{Lanes, Rule};

use super::{Plan, Scan, Segment, Sink, Tile};
use crate::data::Series;
use crate::error::Result;
use crate::runtime::{Pulse, simd};

/// A smaller sum may have lost terms to underflow.
const SMALLEST_SAFE_SUM: f64 = 1e-280;
/// Two values that are zero or above this have a difference whose square cannot underflow.
const SMALLEST_SAFE_VALUE: f64 = 1e-130;
/// 2^600: scaling by it is exact, and brings any sum that left the range of `f64` back inside.
const RESCALE: f64 = f64::from_bits((1023 + 600) << 52);

/// Series are never empty, and both collections have the same number of channels.
#[derive(Clone, Copy)]
pub struct Dtw<'a> {
    pub queries: Series<'a>,
    pub targets: Series<'a>,
    /// The largest allowed |i − j|, before it is widened by the difference in lengths.
    pub band: Option<usize>,
}

enum Pairs {
    Tile(Tile),
    Rows(Range<usize>),
}

impl Scan for Dtw<'_> {
    fn plan(&self) -> Plan {
        lanes::plan(
            &self.queries,
            &self.targets,
            self.band.unwrap_or(usize::MAX),
            self.targets.steps.columns,
        )
    }

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, pulse: &mut Pulse) -> Result<()> {
        self.distances(Pairs::Tile(tile), sink, pulse)
    }

    fn paired(&self, rows: Range<usize>, sink: &mut dyn Sink, pulse: &mut Pulse) -> Result<()> {
        self.distances(Pairs::Rows(rows), sink, pulse)
    }
}

impl Dtw<'_> {
    fn distances(&self, pairs: Pairs, sink: &mut dyn Sink, pulse: &mut Pulse) -> Result<()> {
        let mut roots =
            Roots { dtw: self, sink, scale: 1.0, roots: Vec::new(), out_of_range: Vec::new() };
        match (self.targets.steps.columns, self.band) {
            (1, None) => self.sums(OneChannel::<false>, pairs, &mut roots, pulse),
            (1, Some(_)) => self.sums(OneChannel::<true>, pairs, &mut roots, pulse),
            (channels, _) => self.sums(Channels { channels, scale: 1.0 }, pairs, &mut roots, pulse),
        }?;
        for (query, target, scale) in std::mem::take(&mut roots.out_of_range) {
            roots.scale = scale;
            let pair = Pairs::Tile(Tile { queries: query..query + 1, targets: target..target + 1 });
            self.sums(
                Channels { channels: self.targets.steps.columns, scale },
                pair,
                &mut roots,
                pulse,
            )?;
        }
        Ok(())
    }

    fn sums(
        &self,
        rule: impl Rule,
        pairs: Pairs,
        sink: &mut dyn Sink,
        pulse: &mut Pulse,
    ) -> Result<()> {
        let band = self.band.unwrap_or(usize::MAX);
        let grid = Grid { rule, band, queries: self.queries, targets: self.targets };
        match pairs {
            Pairs::Tile(tile) => grid.measure(tile, sink, pulse),
            Pairs::Rows(rows) => grid.paired(rows, sink, pulse),
        }
    }
}

/// Turns sums of squares into distances, and sets aside those that need another scale.
struct Roots<'a> {
    dtw: &'a Dtw<'a>,
    sink: &'a mut dyn Sink,
    /// Not 1 only while a single pair is measured again.
    scale: f64,
    roots: Vec<f64>,
    out_of_range: Vec<(usize, usize, f64)>,
}

impl Sink for Roots<'_> {
    /// Rounds outward, so that a pair at exactly the limit is never abandoned.
    fn limit(&self, query: usize) -> f64 {
        let limit = self.sink.limit(query) * self.scale;
        (limit * limit * (1.0 + 4.0 * f64::EPSILON)).max(SMALLEST_SAFE_SUM)
    }

    fn keeps(&self) -> Option<usize> {
        self.sink.keeps()
    }

    fn first_wanted(&self, query: usize) -> usize {
        self.sink.first_wanted(query)
    }

    fn put(&mut self, query: usize, first_target: usize, sums: Segment) -> Result<()> {
        let Segment::Real(sums) = sums else { unreachable!("a grid reports real numbers") };
        if self.scale != 1.0 {
            return self.put_one(query, first_target, sums[0]);
        }
        let largest = if self.limit(query) == f64::INFINITY { f64::MAX } else { f64::INFINITY };
        let is_ordinary = |sum: f64| (SMALLEST_SAFE_SUM <= sum) & (sum <= largest);
        let roots = &mut self.roots;
        let are_ordinary = dispatch!(simd::level(), _ => {
            // An overflow is capped here, and replaced below.
            roots.resize(sums.len(), 0.0);
            for (root, &sum) in roots.as_mut_slice().iter_mut().zip(sums) {
                *root = if sum < largest { sum } else { largest }.sqrt();
            }
            sums.iter().fold(true, |all, &sum| all & is_ordinary(sum))
        });
        self.sink.put(query, first_target, Segment::Real(roots))?;
        if are_ordinary {
            return Ok(());
        }
        let mut others = (first_target..).zip(sums).filter(|(_, sum)| !is_ordinary(**sum));
        others.try_for_each(|(target, &sum)| self.put_one(query, target, sum))
    }

    fn put_one(&mut self, query: usize, target: usize, sum: f64) -> Result<()> {
        let Dtw { queries, targets, .. } = self.dtw;
        let has_overflowed = || sum == f64::INFINITY && self.limit(query) == f64::INFINITY;
        let may_have_underflowed = || {
            sum < SMALLEST_SAFE_SUM
                && (has_tiny_values(queries, query) || has_tiny_values(targets, target))
        };
        if self.scale == 1.0 && (has_overflowed() || may_have_underflowed()) {
            self.out_of_range.push((
                query,
                target,
                if sum < 1.0 { RESCALE } else { RESCALE.recip() },
            ));
            return Ok(());
        }
        self.sink.put_one(query, target, sum.sqrt() / self.scale)
    }
}

fn has_tiny_values(series: &Series, row: usize) -> bool {
    let mut values = Vec::new();
    series.read(row, &mut values);
    values.iter().any(|&value| value != 0.0 && value.abs() < SMALLEST_SAFE_VALUE)
}

#[derive(Clone, Copy)]
struct OneChannel<const IS_BANDED: bool>;

impl<const IS_BANDED: bool> Rule for OneChannel<IS_BANDED> {
    const IS_BANDED: bool = IS_BANDED;
    const CAN_SLIDE: bool = IS_BANDED;

    #[inline(always)]
    fn channels(self) -> usize {
        1
    }

    #[inline(always)]
    fn cell<S: Simd, V: Lanes<S>>(
        self,
        x: &[V],
        y: &[V],
        barrier: V,
        diagonal: V,
        up: V,
        left: V,
    ) -> V {
        let difference = x[0] - y[0];
        // A barrier is zero or infinite, so fusing the addition changes no rounding.
        let cost = if IS_BANDED {
            difference.mul_add(difference, barrier)
        } else {
            difference * difference
        };
        warp(cost, diagonal, up, left)
    }
}

#[derive(Clone, Copy)]
struct Channels {
    channels: usize,
    scale: f64,
}

impl Rule for Channels {
    const IS_BANDED: bool = true;

    #[inline(always)]
    fn channels(self) -> usize {
        self.channels
    }

    #[inline(always)]
    fn cell<S: Simd, V: Lanes<S>>(
        self,
        x: &[V],
        y: &[V],
        barrier: V,
        diagonal: V,
        up: V,
        left: V,
    ) -> V {
        let mut cost = barrier;
        for (&x, &y) in x.iter().zip(y) {
            let difference = (x - y) * self.scale;
            cost += difference * difference;
        }
        warp(cost, diagonal, up, left)
    }
}

#[inline(always)]
fn warp<S: Simd, V: Lanes<S>>(cost: V, diagonal: V, up: V, left: V) -> V {
    cost + diagonal.min(left).min(up)
}
