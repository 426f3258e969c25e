//! The contract between a distance and the drivers that build matrices and search with it.
//!
//! A driver asks for a whole tile of pairs, so that a kernel is free to spread many patterns
//! across SIMD lanes. The kernel hands its results to a sink, in any order.

use std::ops::Range;

use crate::error::Result;
use crate::runtime::Checkpoint;

/// Every pair of some consecutive queries and some consecutive targets.
#[derive(Clone)]
pub struct Tile {
    pub queries: Range<usize>,
    pub targets: Range<usize>,
}

/// The size of a scan, and the tiles that suit its kernel.
pub struct Plan {
    pub queries: usize,
    pub targets: usize,
    /// A tile's targets start at a multiple of this, and end at one or at the last target.
    pub block: usize,
    /// The number of queries in a tile that repays its set-up without outgrowing the caches.
    pub chunk: usize,
    /// A rough cost of one pair in CPU cycles.
    pub pair_cycles: f64,
}

/// Distances from one query to consecutive targets.
#[derive(Clone, Copy)]
pub enum Segment<'a> {
    Real(&'a [f64]),
    Counts(&'a [u16]),
}

/// Receives the distances of a tile.
pub trait Sink {
    /// For a distance above this limit a kernel may report any value above it.
    fn limit(&self, query: usize) -> f64;

    /// `Some(k)` for a search that keeps at most the `k` nearest targets of each query. A search
    /// needs reference values, but only of pairs that can be among those and within the limit.
    /// `None` for a matrix, which needs every pair, to within 1e-9 relative.
    fn keeps(&self) -> Option<usize>;

    /// The sink drops distances from `query` to targets before this one.
    fn first_wanted(&self, _query: usize) -> usize {
        0
    }

    /// False if the sink drops every distance to `target`. Only a kernel that skips no pair on the
    /// strength of `keeps` may leave such targets out.
    fn wants(&self, _target: usize) -> bool {
        true
    }

    fn put_one(&mut self, query: usize, target: usize, distance: f64) -> Result<()>;

    /// A matrix takes the last value put for a pair. A search must be given each pair only once.
    fn put(&mut self, query: usize, first_target: usize, distances: Segment) -> Result<()> {
        match distances {
            Segment::Real(reals) => (first_target..)
                .zip(reals)
                .try_for_each(|(target, &real)| self.put_one(query, target, real)),
            Segment::Counts(counts) => (first_target..)
                .zip(counts)
                .try_for_each(|(target, &count)| self.put_one(query, target, count.into())),
        }
    }
}

/// A distance, bound to a collection of queries and a collection of targets.
///
/// A distance too large for `f64` is reported as infinity. Missing patterns are never reported.
pub trait Scan: Sync {
    fn plan(&self) -> Plan;

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, checkpoint: &mut Checkpoint) -> Result<()>;

    /// Reports the reference distance from query `i` to target `i`, for each `i` in `rows`.
    fn paired(
        &self,
        rows: Range<usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()>;
}

/// [`Scan::paired`], for a kernel that takes one pair at a time. `distance` is given the row and
/// its limit, and gives `None` if a pattern is missing.
#[inline]
pub fn report_pairs(
    mut rows: Range<usize>,
    sink: &mut dyn Sink,
    mut distance: impl FnMut(usize, f64) -> Result<Option<f64>>,
) -> Result<()> {
    rows.try_for_each(|row| {
        distance(row, sink.limit(row))?.map_or(Ok(()), |found| sink.put_one(row, row, found))
    })
}

/// Cuts a range into consecutive pieces of `size`, the last of which may be shorter.
pub fn blocks(
    range: Range<usize>,
    size: usize,
) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
    let end = range.end;
    range.step_by(size).map(move |start| start..end.min(start + size))
}

/// The same pieces as `blocks`, in an order that jumps about. Rows that drift, as in time order,
/// would else bring a search a nearer target at every step.
pub fn scattered_blocks(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let count = range.len().div_ceil(size);
    // Counting with the bits reversed always goes next to the middle of one of the widest gaps.
    let slots = count.next_power_of_two();
    let reversed = move |step: usize| step.reverse_bits().rotate_left(slots.ilog2());
    let starts = (0..slots).map(reversed).filter(move |&piece| piece < count);
    starts
        .map(move |piece| range.start + piece * size)
        .map(move |start| start..range.end.min(start + size))
}
