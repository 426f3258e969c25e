//! The sums from a query to all the entries of a page, by the steps of the reference evaluation.
//!
//! For each axis: take the gap between the query's interval and each entry's (0 if they overlap),
//! and add its term, such as its square, to that entry's sum. Sixteen entries go side by side.

use fearless_simd::{dispatch, f64x8, prelude::*};
use patternkit_core::kernels::vector::Term;
use patternkit_core::runtime::simd;

use super::{Frame, Geometry, Probe};
use crate::tree::{Corners, Page, Real, Row, Wide, load, store, with_corners};

impl Geometry {
    /// A negative sum says nothing of its distance: some step left the range of float64.
    #[inline(always)]
    pub(crate) fn sums<S: Simd>(&self, simd: S, probe: &Probe, page: Page) -> Wide<S> {
        if probe.is_plain {
            let are_points = page.holds_points && probe.is_point;
            with_corners!(page, own => over_gaps(simd, probe, own, are_points, Term::Square, |_| 1.0))
        } else {
            load(simd, &self.general_sums(probe, page))
        }
    }

    #[inline(never)]
    fn general_sums(&self, probe: &Probe, page: Page) -> Row {
        dispatch!(simd::level(), simd => {
            // Naming the cheap terms leaves no `match` in their loops.
            let mut sums = match self.additive.term {
                Term::Absolute => self.weighted(simd, probe, page, Term::Absolute),
                Term::Square => self.weighted(simd, probe, page, Term::Square),
                Term::Largest => self.weighted(simd, probe, page, Term::Largest),
                term => self.weighted(simd, probe, page, term),
            };
            for sum in &mut sums {
                // The absolute value only clears the sign of a zero, left by a weight of -0.0.
                *sum = sum.simd_le(f64::MAX).select(sum.abs(), f64x8::splat(simd, -1.0));
            }
            store(sums)
        })
    }

    #[inline(always)]
    fn weighted<S: Simd>(&self, simd: S, probe: &Probe, page: Page, term: Term) -> Wide<S> {
        let (are_points, weights) = (page.holds_points && probe.is_point, &self.weights);
        with_corners!(page, own => match &self.frame {
            Frame::Periodic(periods) => over_wrapped_gaps(simd, probe, own, periods, term, weights),
            _ => over_gaps(simd, probe, own, are_points, term, |axis| weights[axis]),
        })
    }
}

#[inline(always)]
fn over_gaps<S: Simd, T: Real>(
    simd: S,
    probe: &Probe,
    page: Corners<T>,
    are_points: bool,
    term: Term,
    weight: impl Fn(usize) -> f64,
) -> Wide<S> {
    let zero = f64x8::splat(simd, 0.0);
    let (starts, ends) = probe.corners();
    let mut sums = [zero; 2];
    if are_points {
        for (axis, (row, &start)) in page.lows.iter().zip(starts).enumerate() {
            let points = load(simd, row);
            for half in 0..2 {
                sums[half] = term.extend(sums[half], points[half] - start, zero, weight(axis));
            }
        }
    } else {
        let sides = page.lows.iter().zip(page.highs).zip(starts.iter().zip(ends));
        for (axis, ((lows, highs), (&start, &end))) in sides.enumerate() {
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
fn over_wrapped_gaps<S: Simd, T: Real>(
    simd: S,
    probe: &Probe,
    page: Corners<T>,
    periods: &[f64],
    term: Term,
    weights: &[f64],
) -> Wide<S> {
    let zero = f64x8::splat(simd, 0.0);
    let mut sums = [zero; 2];
    let axes = probe.corners().0.iter().zip(periods).zip(weights);
    for ((lows, highs), ((&own, &period), &weight)) in page.lows.iter().zip(page.highs).zip(axes) {
        let (lows, highs) = (load(simd, lows), load(simd, highs));
        for half in 0..2 {
            let (below, above) = (lows[half] - own, f64x8::splat(simd, own) - highs[half]);
            let round = below.min(above).max(f64::MIN) + period;
            sums[half] =
                term.extend(sums[half], below.max(above).max(zero).min(round), zero, weight);
        }
    }
    sums
}
