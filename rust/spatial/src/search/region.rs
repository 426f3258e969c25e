//! Which entries of a page a query's box selects.

use fearless_simd::{mask64x8, prelude::*};

use crate::geometry::{Frame, periodic, sphere};
use crate::tree::{Corners, FANOUT, Page, Real, load, with_corners};

/// How an item must relate to a query's box. All boxes are closed.
#[derive(Clone, Copy, PartialEq)]
pub enum Predicate {
    Intersects,
    /// The item lies within the box.
    Within,
    /// The item contains the box.
    Contains,
}

impl Predicate {
    /// What an entry at a level must satisfy if it, or an item beneath it, is to satisfy this.
    #[inline(always)]
    pub fn at(self, level: usize) -> Self {
        if self == Self::Within && level > 0 { Self::Intersects } else { self }
    }
}

/// The low and high corner of a query's box, in the caller's coordinates.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub starts: &'a [f64],
    pub ends: &'a [f64],
    pub frame: &'a Frame,
}

impl Region<'_> {
    /// A bit for each entry that is selected.
    #[inline(always)]
    pub fn selects<S: Simd>(self, simd: S, page: Page, predicate: Predicate) -> u64 {
        let Self { starts, ends, .. } = self;
        page.occupied()
            & with_corners!(page.boxes, Corners { lows, highs } => {
                // The caller's coordinates come last.
                let first = lows.len() - starts.len();
                let (lows, highs) = (&lows[first..], &highs[first..]);
                match (self.frame, predicate) {
                    (Frame::Sphere, _) => self.on_sphere(simd, Corners { lows, highs }),
                    // A periodic tree holds points, which contain only a box that is a point.
                    (Frame::Periodic(_), Predicate::Contains) if starts != ends => 0,
                    (Frame::Periodic(periods), _) => self.wrapped(simd, Corners { lows, highs }, periods),
                    (_, Predicate::Intersects) => straddle(simd, lows, ends, highs, starts),
                    (_, Predicate::Within) => straddle(simd, highs, ends, lows, starts),
                    (_, Predicate::Contains) => straddle(simd, lows, starts, highs, ends),
                }
            })
    }

    #[inline(always)]
    fn wrapped<S: Simd, T: Real>(self, simd: S, page: Corners<T>, periods: &[f64]) -> u64 {
        let mut lanes = u64::MAX;
        for (axis, &period) in periods.iter().enumerate() {
            let (start, end) = (self.starts[axis], self.ends[axis]);
            if end - start < period || period == f64::INFINITY {
                let ends = [start, end].map(|value| periodic::wrap(value, period));
                lanes &= overlap_round(simd, page, axis, ends);
            }
        }
        lanes
    }

    /// The box lies between two parallels, and runs eastwards from one meridian to another.
    #[inline(always)]
    fn on_sphere<S: Simd, T: Real>(self, simd: S, page: Corners<T>) -> u64 {
        let (latitude, longitude) = (0, 1);
        let (south, north) = (self.starts[latitude], self.ends[latitude]);
        let (west, east) = (self.starts[longitude], self.ends[longitude]);
        let mut meridians = if east - west >= 360.0 {
            u64::MAX
        } else {
            overlap_round(simd, page, longitude, [west, east].map(sphere::wrap))
        };
        // Every meridian passes through the poles.
        for pole in [south, north] {
            if pole.abs() == 90.0 {
                meridians |= overlap(simd, page, latitude, [pole, pole]);
            }
        }
        meridians & overlap(simd, page, latitude, [south, north])
    }
}

/// The lanes in which, on every axis, `below` is at most `ceilings` and `above` at least `floors`.
#[inline(always)]
fn straddle<S: Simd, T: Real>(
    simd: S,
    below: &[[T; FANOUT]],
    ceilings: &[f64],
    above: &[[T; FANOUT]],
    floors: &[f64],
) -> u64 {
    let mut holds = [mask64x8::splat(simd, true); 2];
    for ((below, &ceiling), (above, &floor)) in
        below.iter().zip(ceilings).zip(above.iter().zip(floors))
    {
        let (below, above) = (load(simd, below), load(simd, above));
        for half in 0..2 {
            holds[half] &= below[half].simd_le(ceiling) & above[half].simd_ge(floor);
        }
    }
    holds[0].to_bitmask() | holds[1].to_bitmask() << 8
}

#[inline(always)]
fn overlap<S: Simd, T: Real>(
    simd: S,
    page: Corners<T>,
    axis: usize,
    [start, end]: [f64; 2],
) -> u64 {
    straddle(simd, &page.lows[axis..], &[end], &page.highs[axis..], &[start])
}

/// Like `overlap`, on a circle: an interval that ends before it starts crosses the seam.
#[inline(always)]
fn overlap_round<S: Simd, T: Real>(
    simd: S,
    page: Corners<T>,
    axis: usize,
    [start, end]: [f64; 2],
) -> u64 {
    if start <= end {
        return overlap(simd, page, axis, [start, end]);
    }
    overlap(simd, page, axis, [start, f64::INFINITY])
        | overlap(simd, page, axis, [f64::NEG_INFINITY, end])
}
