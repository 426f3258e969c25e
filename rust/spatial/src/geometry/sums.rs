//! The sums from a query to all the entries of a page, by the steps of the reference evaluation.
//!
//! For each axis: take the gap between the query's interval and each entry's (0 if they overlap),
//! and add its term, such as its square, to that entry's sum. Sixteen entries go side by side.

use fearless_simd::{dispatch, f64x8, prelude::*};
use patternkit_core::kernels::vector::Term;
use patternkit_core::runtime::simd;

use super::{Frame, Geometry, Probe};
use crate::tree::{Boxes, Corners, Page, Real, Row, Wide, load, store, with_corners};

/// The low and high corner of a query, on the axes that distances depend on.
pub type Span<'a> = (&'a [f64], &'a [f64]);

impl Geometry {
    /// A negative sum says nothing of its distance: some step left the range of float64.
    #[inline(always)]
    pub(crate) fn sums<S: Simd>(&self, simd: S, probe: &Probe, page: Page) -> Wide<S> {
        let (query, are_points) = (probe.corners(), page.holds_points && probe.is_point);
        if probe.is_plain {
            with_corners!(page.boxes, own => plain_sums(simd, sides(query), own, are_points))
        } else {
            load(simd, &self.general_sums(query, page.boxes, are_points))
        }
    }

    #[inline(never)]
    pub(super) fn general_sums(&self, query: Span, boxes: Boxes, are_points: bool) -> Row {
        dispatch!(simd::level(), simd => {
            // Naming the cheap terms leaves no `match` in their loops.
            let mut sums = match self.additive.term {
                Term::Absolute => self.weighted(simd, query, boxes, are_points, Term::Absolute),
                Term::Square => self.weighted(simd, query, boxes, are_points, Term::Square),
                Term::Largest => self.weighted(simd, query, boxes, are_points, Term::Largest),
                term => self.weighted(simd, query, boxes, are_points, term),
            };
            for sum in &mut sums {
                // The absolute value only clears the sign of a zero, left by a weight of -0.0.
                *sum = sum.simd_le(f64::MAX).select(sum.abs(), f64x8::splat(simd, -1.0));
            }
            store(sums)
        })
    }

    #[inline(always)]
    fn weighted<S: Simd>(
        &self,
        simd: S,
        query: Span,
        boxes: Boxes,
        are_points: bool,
        term: Term,
    ) -> Wide<S> {
        let weights = &self.weights;
        with_corners!(boxes, own => match &self.frame {
            Frame::Periodic(periods) => over_wrapped_gaps(simd, sides(query), own, periods, term, weights),
            _ => over_gaps(simd, sides(query), own, are_points, term, |axis| weights[axis]),
        })
    }
}

#[inline(always)]
fn sides((starts, ends): Span) -> impl Iterator<Item = (f64, f64)> {
    starts.iter().copied().zip(ends.iter().copied())
}

/// `query` gives its low and high coordinate on each axis.
#[inline(always)]
pub fn plain_sums<S: Simd, T: Real>(
    simd: S,
    query: impl Iterator<Item = (f64, f64)>,
    page: Corners<T>,
    are_points: bool,
) -> Wide<S> {
    over_gaps(simd, query, page, are_points, Term::Square, |_| 1.0)
}

#[inline(always)]
fn over_gaps<S: Simd, T: Real>(
    simd: S,
    query: impl Iterator<Item = (f64, f64)>,
    page: Corners<T>,
    are_points: bool,
    term: Term,
    weight: impl Fn(usize) -> f64,
) -> Wide<S> {
    let zero = f64x8::splat(simd, 0.0);
    let mut sums = [zero; 2];
    if are_points {
        for (axis, (row, (start, _))) in page.lows.iter().zip(query).enumerate() {
            let points = load(simd, row);
            for half in 0..2 {
                sums[half] = term.extend(sums[half], points[half] - start, zero, weight(axis));
            }
        }
    } else {
        let sides = page.lows.iter().zip(page.highs).zip(query);
        for (axis, ((lows, highs), (start, end))) in sides.enumerate() {
            let (lows, highs) = (load(simd, lows), load(simd, highs));
            for half in 0..2 {
                let gap = (lows[half] - end).max(f64x8::splat(simd, start) - highs[half]).max(zero);
                sums[half] = term.extend(sums[half], gap, zero, weight(axis));
            }
        }
    }
    sums
}

/// The gap is to an entry's near side directly, or to its far side the other way round.
#[inline(always)]
pub fn over_wrapped_gaps<S: Simd, T: Real>(
    simd: S,
    query: impl Iterator<Item = (f64, f64)>,
    page: Corners<T>,
    periods: &[f64],
    term: Term,
    weights: &[f64],
) -> Wide<S> {
    let zero = f64x8::splat(simd, 0.0);
    let mut sums = [zero; 2];
    let axes = query.zip(periods).zip(weights);
    for ((lows, highs), (((start, end), &period), &weight)) in
        page.lows.iter().zip(page.highs).zip(axes)
    {
        let (lows, highs) = (load(simd, lows), load(simd, highs));
        for half in 0..2 {
            let (below, above) = (lows[half] - end, f64x8::splat(simd, start) - highs[half]);
            let round = below.min(above).max(f64::MIN) + period;
            sums[half] =
                term.extend(sums[half], below.max(above).max(zero).min(round), zero, weight);
        }
    }
    sums
}
