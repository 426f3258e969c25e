//! One query, and its reference distance to single entries.

use patternkit_core::data::Matrix;
use patternkit_core::error::{Error, Result};
use patternkit_core::kernels::vector::Buffers;
use patternkit_core::search::Match;

use super::{Frame, Geometry, sphere};
use crate::tree::{Page, Tree, key};

/// In keys, this is more than one part in 2¹⁶, even after a lane's number replaces the last bits.
const MARGIN: i32 = 64;

pub struct Probe {
    /// Which of the queries it is.
    number: usize,
    /// The query as it was given.
    row: Vec<f64>,
    /// The query as a box of the tree.
    bounds: Vec<f64>,
    axes: usize,
    pub is_point: bool,
    floor: i32,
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
            Frame::Whitened(whitening) => whitening.floor(error).max(geometry.floor),
            _ => geometry.floor,
        });
    }

    /// Refuses a result whose farthest match is too far for float64.
    #[inline]
    pub fn require_finite(&self, farthest: Option<&Match>) -> Result<()> {
        match farthest {
            Some(&Match { distance: f64::INFINITY, id }) => {
                Err(Error::Overflow { query: self.number, target: id })
            }
            _ => Ok(()),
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

    /// Any key from 0 up to but not including the result is of something nearer than this key.
    #[inline(always)]
    pub fn surely_short_of(&self, key_of_sum: i32) -> i32 {
        Some(key_of_sum - 2 * MARGIN).filter(|&short| short > self.floor).unwrap_or(0)
    }

    /// The reference distance to an entry of a leaf, whose sum is known.
    #[inline(always)]
    pub fn distance(&mut self, geometry: &Geometry, leaf: Page, lane: usize, sum: f64) -> f64 {
        match &geometry.frame {
            Frame::Unchanged if geometry.additive.is_in_range(sum) => {
                geometry.additive.distance(sum)
            }
            Frame::Unchanged => self.distance_out_of_range(geometry, leaf, lane),
            Frame::Sphere => sphere::metres_between(sum, &self.bounds, leaf.entry(lane)),
            Frame::Whitened(whitening) => geometry.space.distance(
                &self.row,
                whitening.point(leaf.links[lane]),
                &mut self.buffers,
            ),
        }
    }

    /// Measures between the closest points of the two boxes.
    #[inline(never)]
    fn distance_out_of_range(&mut self, geometry: &Geometry, page: Page, lane: usize) -> f64 {
        let (starts, ends) = self.bounds.split_at(self.axes);
        let meets = |axis: usize| {
            page.lows[axis][lane] <= ends[axis] && page.highs[axis][lane] >= starts[axis]
        };
        if (0..self.axes).all(meets) {
            return 0.0;
        }
        let [own, other] = &mut self.closest;
        own.clear();
        other.clear();
        for axis in 0..self.axes {
            other.push(starts[axis].max(page.lows[axis][lane]).min(page.highs[axis][lane]));
            own.push(other[axis].max(starts[axis]).min(ends[axis]));
        }
        geometry.space.distance(own, other, &mut self.buffers)
    }

    /// A distance that nothing behind an entry of a branch at `level` is nearer than. It is exact
    /// for a heap of duplicates, of which a search then opens only those with the first ids.
    pub fn bound(
        &mut self,
        geometry: &Geometry,
        tree: &Tree,
        level: usize,
        page: Page,
        lane: usize,
        sum: f64,
    ) -> f64 {
        let (additive, link) = (geometry.additive, page.links[lane]);
        let is_one_point =
            || (0..self.axes).all(|axis| page.lows[axis][lane] == page.highs[axis][lane]);
        let lowered = sum.min(f64::MAX) * (1.0 - 1.0 / f64::from(1 << 14));
        let is_sure = sum > 0.0 && key(lowered) > self.floor;
        match &geometry.frame {
            Frame::Whitened(whitening) if whitening.is_one_point(level - 1, link as usize) => {
                let point = whitening.point(tree.least_behind(level, link));
                geometry.space.distance(&self.row, point, &mut self.buffers)
            }
            Frame::Unchanged | Frame::Sphere if is_one_point() => {
                self.distance(geometry, page, lane, sum)
            }
            _ if !is_sure => 0.0,
            Frame::Unchanged
                if additive.is_monotone() && geometry.weights.is_none() && sum < 1e300 =>
            {
                additive.distance(sum)
            }
            Frame::Sphere => sphere::metres(lowered),
            _ => additive.distance(lowered),
        }
    }
}
