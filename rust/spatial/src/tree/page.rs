//! One node: up to sixteen boxes or points, each with a link.

use fearless_simd::{dispatch, f64x8, mask64x8, prelude::*};
use patternkit_core::runtime::simd;

use super::lanes::{FANOUT, Real, each_lane, load};

/// A link is stored as its low bits and, only where some id needs them, the rest.
pub const LOW_BITS: u32 = 31;

/// A row for each coordinate of the entries' low corners, and the same for their high corners.
#[derive(Clone, Copy)]
pub struct Corners<'a, T> {
    pub lows: &'a [[T; FANOUT]],
    pub highs: &'a [[T; FANOUT]],
}

impl<'a, T: Real> Corners<'a, T> {
    /// The low and high coordinate of one entry on each axis.
    #[inline(always)]
    pub fn sides(self, lane: usize) -> impl Iterator<Item = (f64, f64)> + use<'a, T> {
        let rows = self.lows.iter().zip(self.highs);
        rows.map(move |(lows, highs)| (lows[lane].into(), highs[lane].into()))
    }
}

#[derive(Clone, Copy)]
pub enum Boxes<'a> {
    Single(Corners<'a, f32>),
    Double(Corners<'a, f64>),
}

/// Evaluates `$body` with `$corners` bound to the corners of a page, in their own precision.
macro_rules! with_corners {
    ($boxes:expr, $corners:pat => $body:expr) => {
        match $boxes {
            $crate::tree::Boxes::Single($corners) => $body,
            $crate::tree::Boxes::Double($corners) => $body,
        }
    };
}
pub(crate) use with_corners;

#[derive(Clone, Copy)]
pub struct Page<'a> {
    pub boxes: Boxes<'a>,
    pub links: Links<'a>,
    pub len: usize,
    pub holds_points: bool,
}

/// Ids in a leaf, and the numbers of pages in a branch.
#[derive(Clone, Copy)]
pub struct Links<'a> {
    pub low: &'a [i32; FANOUT],
    pub upper: Option<&'a [u32; FANOUT]>,
}

impl Links<'_> {
    #[inline(always)]
    pub fn get(self, lane: usize) -> i64 {
        i64::from(self.low[lane]) | self.upper.map_or(0, |upper| i64::from(upper[lane]) << LOW_BITS)
    }
}

impl<'a> Page<'a> {
    #[inline(always)]
    pub fn link(self, lane: usize) -> i64 {
        self.links.get(lane)
    }

    #[inline(always)]
    pub fn links(self) -> impl Iterator<Item = i64> + use<'a> {
        (0..self.len).map(move |lane| self.link(lane))
    }

    /// A bit for each lane in use.
    #[inline(always)]
    pub fn occupied(self) -> u64 {
        (1 << self.len) - 1
    }

    /// The lanes in use, as masks for the two halves of a row.
    #[inline(always)]
    pub fn used<S: Simd>(self, simd: S) -> [mask64x8<S>; 2] {
        [
            mask64x8::from_bitmask(simd, self.occupied()),
            mask64x8::from_bitmask(simd, self.occupied() >> 8),
        ]
    }

    #[inline(always)]
    pub fn lane_of(self, link: i64) -> Option<usize> {
        // Looking at every lane is faster than a loop whose end cannot be predicted.
        let low = (link & i64::from(i32::MAX)) as i32;
        let bits =
            (0..FANOUT).fold(0, |bits, at| bits | u64::from(self.links.low[at] == low) << at);
        each_lane(bits & self.occupied()).find(|&lane| self.link(lane) == link)
    }

    /// The low and high coordinate of one entry on one axis.
    #[inline(always)]
    pub fn side(self, axis: usize, lane: usize) -> (f64, f64) {
        match self.boxes {
            Boxes::Single(own) => (own.lows[axis][lane].into(), own.highs[axis][lane].into()),
            Boxes::Double(own) => (own.lows[axis][lane], own.highs[axis][lane]),
        }
    }

    #[inline(always)]
    fn dim(self) -> usize {
        with_corners!(self.boxes, corners => corners.lows.len())
    }

    /// The box of one entry.
    #[inline]
    pub fn entry(self, lane: usize) -> impl Iterator<Item = f64> + use<'a> {
        let dim = self.dim();
        (0..2 * dim).map(move |at| match at.checked_sub(dim) {
            None => self.side(at, lane).0,
            Some(axis) => self.side(axis, lane).1,
        })
    }

    /// The least and greatest coordinate on an axis.
    #[inline(always)]
    pub fn extent<S: Simd>(self, simd: S, axis: usize) -> (f64, f64) {
        let used = self.used(simd);
        let (lows, highs) = with_corners!(self.boxes, own => (load(simd, &own.lows[axis]), load(simd, &own.highs[axis])));
        let far = f64x8::splat(simd, f64::INFINITY);
        let low = used[0].select(lows[0], far).min(used[1].select(lows[1], far));
        let high = used[0].select(highs[0], -far).max(used[1].select(highs[1], -far));
        (low.reduce_min(), high.reduce_max())
    }

    /// The tightest box round all entries.
    pub fn bounds(self) -> Vec<f64> {
        let dim = self.dim();
        let mut bounds = vec![0.0; 2 * dim];
        dispatch!(simd::level(), simd => for axis in 0..dim {
            (bounds[axis], bounds[dim + axis]) = self.extent(simd, axis);
        });
        bounds
    }
}
