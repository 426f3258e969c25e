//! Which entries of a page a query's box selects.

use fearless_simd::{mask64x8, prelude::*};

use crate::geometry::sphere;
use crate::tree::{Page, Row, load};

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

/// The low and high corner of a query's box.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub starts: &'a [f64],
    pub ends: &'a [f64],
    pub is_on_sphere: bool,
}

impl Region<'_> {
    /// A bit for each entry that is selected.
    #[inline(always)]
    pub fn selects<S: Simd>(self, simd: S, page: Page, predicate: Predicate) -> u64 {
        let (Self { starts, ends, .. }, Page { lows, highs, .. }) = (self, page);
        page.occupied()
            & match predicate {
                _ if self.is_on_sphere => Sector::new(starts, ends).meets(simd, page),
                Predicate::Intersects => straddle(simd, lows, ends, highs, starts),
                Predicate::Within => straddle(simd, highs, ends, lows, starts),
                Predicate::Contains => straddle(simd, lows, starts, highs, ends),
            }
    }
}

/// The lanes in which, on every axis, `below` is at most `ceilings` and `above` at least `floors`.
#[inline(always)]
fn straddle<S: Simd>(
    simd: S,
    below: &[Row],
    ceilings: &[f64],
    above: &[Row],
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

/// The part of the sphere between two parallels, eastwards from one meridian to another.
struct Sector {
    south: f64,
    west: f64,
    north: f64,
    east: f64,
}

impl Sector {
    fn new(starts: &[f64], ends: &[f64]) -> Self {
        let goes_round = ends[1] - starts[1] >= 360.0;
        let (west, east) = if goes_round {
            (-180.0, 180.0)
        } else {
            (sphere::wrap(starts[1]), sphere::wrap(ends[1]))
        };
        Self { south: starts[0], west, north: ends[0], east }
    }

    #[inline(always)]
    fn meets<S: Simd>(&self, simd: S, page: Page) -> u64 {
        let (latitude, longitude) = (sphere::LATITUDE, sphere::LONGITUDE);
        let mut meridians = if self.west <= self.east {
            overlap(simd, page, longitude, self.west, self.east)
        } else {
            overlap(simd, page, longitude, self.west, 180.0)
                | overlap(simd, page, longitude, -180.0, self.east)
        };
        // Every meridian passes through the poles.
        for pole in [self.south, self.north] {
            if pole.abs() == 90.0 {
                meridians |= overlap(simd, page, latitude, pole, pole);
            }
        }
        meridians & overlap(simd, page, latitude, self.south, self.north)
    }
}

#[inline(always)]
fn overlap<S: Simd>(simd: S, page: Page, axis: usize, start: f64, end: f64) -> u64 {
    straddle(simd, &page.lows[axis..], &[end], &page.highs[axis..], &[start])
}
