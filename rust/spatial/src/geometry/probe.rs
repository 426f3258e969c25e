//! One query, and its reference distance to single entries.

use fearless_simd::{dispatch, prelude::*};
use patternkit_core::data::Matrix;
use patternkit_core::kernels::vector::Buffers;
use patternkit_core::runtime::simd;

use super::{Frame, Geometry, periodic, sphere};
use crate::tree::{Keys, Page, Row, key, load};

/// In keys, this is more than one part in 2¹⁶, even after a lane's number replaces the last bits.
const MARGIN: i32 = 64;

pub struct Probe {
    /// Which of the queries it is.
    pub number: usize,
    /// The query as it was given.
    row: Vec<f64>,
    /// The query as a box of the tree.
    bounds: Vec<f64>,
    axes: usize,
    pub is_point: bool,
    /// Whether its sums are plain sums of squares.
    pub is_plain: bool,
    pub(super) floor: i32,
    closest: [Vec<f64>; 2],
    buffers: Buffers,
}

impl Probe {
    pub fn new(geometry: &Geometry) -> Self {
        Self {
            number: 0,
            row: Vec::new(),
            bounds: vec![0.0; 2 * geometry.tree_dim()],
            axes: geometry.scales.len(),
            is_point: true,
            is_plain: geometry.is_plain,
            floor: 0,
            closest: Default::default(),
            buffers: Buffers::default(),
        }
    }

    #[inline]
    pub fn aim(&mut self, geometry: &Geometry, queries: &Matrix, row: usize) {
        self.number = row;
        self.row.clear();
        self.row.extend((0..queries.columns).map(|column| queries.get(row, column)));
        self.is_point = queries.columns == geometry.dim;
        let error = geometry.embed(&self.row, &mut self.bounds);
        self.floor = key(match &geometry.frame {
            Frame::Whitened(whitening) => {
                whitening.floor(self.corners().0, error).max(geometry.floor)
            }
            _ => geometry.floor,
        });
    }

    /// Becomes the tightest box round sixteen points, given axis by axis. It then serves only to prune.
    #[inline]
    pub(super) fn enclose(&mut self, points: &[Row], floor: i32) {
        let half = self.bounds.len() / 2;
        let (starts, ends) = self.bounds.split_at_mut(half);
        dispatch!(simd::level(), simd => for ((start, end), row) in starts.iter_mut().zip(ends).zip(points) {
            let [first, second] = load(simd, row);
            (*start, *end) = (first.min(second).reduce_min(), first.max(second).reduce_max());
        });
        (self.is_point, self.floor) = (false, floor);
    }

    /// Says that nothing beyond `radius` matters. Space is then flat to a query far from its seams.
    #[inline]
    pub fn confine(&mut self, geometry: &Geometry, radius: f64) {
        if let Frame::Periodic(periods) = &geometry.frame {
            // The margin is far more than the rounding of any gap.
            let is_inside = |((&start, &end), &period): ((&f64, &f64), &f64)| {
                period == f64::INFINITY || start.min(period - end) > radius + 1e-9 * period
            };
            let (starts, ends) = self.corners();
            self.is_plain =
                geometry.is_euclidean && starts.iter().zip(ends).zip(periods).all(is_inside);
        }
    }

    /// The low and high corner, on the axes that distances depend on.
    #[inline(always)]
    pub fn corners(&self) -> (&[f64], &[f64]) {
        (&self.bounds[..self.axes], &self.bounds[self.bounds.len() / 2..][..self.axes])
    }

    /// Any key above the result is of something farther than everything with this key.
    #[inline(always)]
    pub fn reach(&self, key_of_sum: i32) -> i32 {
        key_of_sum.max(self.floor).min(key(f64::INFINITY)) + MARGIN
    }

    /// `reach`, in each lane.
    #[inline(always)]
    pub fn reaches<S: Simd>(&self, keys: Keys<S>) -> Keys<S> {
        keys.max(self.floor).min(key(f64::INFINITY)) + MARGIN
    }

    /// Any key from 0 up to but not including the result is of something nearer than this key.
    #[inline(always)]
    pub fn surely_short_of(&self, key_of_sum: i32) -> i32 {
        Some(key_of_sum - 2 * MARGIN).filter(|&short| short > self.floor).unwrap_or(0)
    }

    /// The reference distance to an entry of a leaf, whose sum is known.
    #[inline(always)]
    pub fn distance(&mut self, geometry: &Geometry, leaf: Page, lane: usize, sum: f64) -> f64 {
        match (geometry.distance_at(sum), &geometry.frame) {
            (Some(distance), _) => distance,
            (_, Frame::Sphere) => sphere::metres_between(sum, &self.bounds, leaf.entry(lane)),
            _ => self.measure_afresh(geometry, leaf, lane),
        }
    }

    /// Measures between the closest points of the query and an entry, without the sum.
    #[inline(never)]
    fn measure_afresh(&mut self, geometry: &Geometry, page: Page, lane: usize) -> f64 {
        let [own, other] = &mut self.closest;
        own.clear();
        other.clear();
        for axis in 0..self.axes {
            let (start, end) = (self.bounds[axis], self.bounds[self.bounds.len() / 2 + axis]);
            let (low, high) = page.side(axis, lane);
            let (ours, theirs) = match &geometry.frame {
                Frame::Whitened(_) => (self.row[axis], page.side(self.axes + axis, lane).0),
                Frame::Periodic(periods) => (0.0, periodic::gap(start, low, periods[axis])),
                _ => {
                    let theirs = start.max(low).min(high);
                    (theirs.max(start).min(end), theirs)
                }
            };
            own.push(ours);
            other.push(theirs);
        }
        if own == other { 0.0 } else { geometry.space.distance(own, other, &mut self.buffers) }
    }

    /// A distance that nothing behind an entry of a branch is nearer than. It is exact
    /// for a heap of duplicates, of which a search then opens only those with the first ids.
    pub fn bound(&mut self, geometry: &Geometry, page: Page, lane: usize, sum: f64) -> f64 {
        let additive = geometry.additive;
        // Distinct points may be whitened to one, so there the originals decide.
        let first = if let Frame::Whitened(_) = geometry.frame { self.axes } else { 0 };
        let mut sides = (first..first + self.axes).map(|axis| page.side(axis, lane));
        let lowered = sum.min(f64::MAX) * (1.0 - 1.0 / f64::from(1 << 14));
        let is_sure = sum > 0.0 && key(lowered) > self.floor;
        match &geometry.frame {
            _ if sides.all(|(low, high)| low == high) => self.distance(geometry, page, lane, sum),
            _ if !is_sure => 0.0,
            Frame::Unchanged if geometry.is_plain && sum < 1e300 => additive.distance(sum),
            Frame::Sphere => sphere::metres(lowered),
            _ => additive.distance(lowered),
        }
    }
}
