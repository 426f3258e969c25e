//! The sums from a query to all the entries of a page, by the steps of the reference evaluation.

use fearless_simd::{dispatch, f64x8, prelude::*};
use patternkit_core::kernels::vector::Term;
use patternkit_core::runtime::simd;

use super::Geometry;
use super::Probe;
use crate::tree::{Page, Row, Wide, load, store};

impl Geometry {
    /// A negative sum says nothing of its distance: some step left the range of float64.
    #[inline(always)]
    pub(crate) fn sums<S: Simd>(&self, simd: S, probe: &Probe, page: Page) -> Wide<S> {
        match &self.weights {
            None => over_gaps(simd, probe, page, Term::Square, |_| 1.0),
            Some(weights) => load(simd, &weighted_sums(probe, page, self.additive.term, weights)),
        }
    }
}

#[inline(never)]
fn weighted_sums(probe: &Probe, page: Page, term: Term, weights: &[f64]) -> Row {
    let weight = |axis: usize| weights[axis];
    dispatch!(simd::level(), simd => {
        // Naming the cheap terms leaves no `match` in their loops.
        let mut sums = match term {
            Term::Absolute => over_gaps(simd, probe, page, Term::Absolute, weight),
            Term::Square => over_gaps(simd, probe, page, Term::Square, weight),
            Term::Largest => over_gaps(simd, probe, page, Term::Largest, weight),
            _ => over_gaps(simd, probe, page, term, weight),
        };
        for sum in &mut sums {
            // The absolute value only clears the sign of a zero, left by a weight of -0.0.
            *sum = sum.simd_le(f64::MAX).select(sum.abs(), f64x8::splat(simd, -1.0));
        }
        store(sums)
    })
}

#[inline(always)]
fn over_gaps<S: Simd>(
    simd: S,
    probe: &Probe,
    page: Page,
    term: Term,
    weight: impl Fn(usize) -> f64,
) -> Wide<S> {
    let zero = f64x8::splat(simd, 0.0);
    let (starts, ends) = probe.corners();
    let mut sums = [zero; 2];
    if page.holds_points && probe.is_point {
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
