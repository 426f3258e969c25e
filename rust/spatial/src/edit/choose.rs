//! Chooses the child that a new box goes into.
//!
//! Idea: the smallest child that already covers it. Failing that, of the children whose perimeters
//! would grow least, the one that would add least overlap with its siblings. Perimeters still tell
//! boxes apart when flat data leaves them all without volume.
//! Source: Beckmann and Seeger, the revised R*-tree (2009).
//! Cost: O(d) vector steps.

use fearless_simd::{dispatch, f64x8, prelude::*};
use patternkit_core::runtime::simd;

use crate::tree::{Corners, Page, Real, keys, lane_of, load, numbered, with_corners, without};

const CANDIDATES: usize = 4;

/// `starts` has one number for each axis that counts.
pub fn choose_child(page: Page, starts: &[f64], ends: &[f64]) -> usize {
    dispatch!(simd::level(), simd => with_corners!(page.boxes, children => {
        let zero = f64x8::splat(simd, 0.0);
        let (mut growths, mut sizes) = ([zero; 2], [zero; 2]);
        let sides = children.lows.iter().zip(children.highs).zip(starts.iter().zip(ends));
        for ((lows, highs), (&start, &end)) in sides {
            let (lows, highs) = (load(simd, lows), load(simd, highs));
            for half in 0..2 {
                let (below, above) = (lows[half] - start, f64x8::splat(simd, end) - highs[half]);
                growths[half] += below.max(zero) + above.max(zero);
                sizes[half] += highs[half] - lows[half];
            }
        }
        let (growths, sizes) = (keys(simd, growths, page.len), keys(simd, sizes, page.len));
        // The sign bit puts the children that cover the box before all others.
        let mut ranks = numbered(simd, growths.simd_eq(0).select(sizes | i32::MIN, growths));
        let first = ranks.reduce_min();
        if first < 0 {
            return lane_of(first);
        }
        let (mut chosen, mut least) = (lane_of(first), f64::INFINITY);
        for _ in 0..CANDIDATES.min(page.len) {
            let next = ranks.reduce_min();
            let added = added_overlap(simd, page, children, lane_of(next), starts, ends);
            if added < least {
                (chosen, least) = (lane_of(next), added);
            }
            if least <= 0.0 {
                break;
            }
            ranks = without(simd, ranks, next);
        }
        chosen
    }))
}

/// How much more volume a child would share with its siblings if it took in the box.
#[inline(always)]
fn added_overlap<S: Simd, T: Real>(
    simd: S,
    page: Page,
    children: Corners<T>,
    lane: usize,
    starts: &[f64],
    ends: &[f64],
) -> f64 {
    let zero = f64x8::splat(simd, 0.0);
    let [mut before, mut after] = [[f64x8::splat(simd, 1.0); 2]; 2];
    for ((lows, highs), (&start, &end)) in
        children.lows.iter().zip(children.highs).zip(starts.iter().zip(ends))
    {
        let (low, high): (f64, f64) = (lows[lane].into(), highs[lane].into());
        let (lows, highs) = (load(simd, lows), load(simd, highs));
        for half in 0..2 {
            before[half] *= (highs[half].min(high) - lows[half].max(low)).max(zero);
            after[half] *=
                (highs[half].min(high.max(end)) - lows[half].max(low.min(start))).max(zero);
        }
    }
    // Against itself, the child adds exactly nothing.
    let used = page.used(simd);
    (used[0].select(after[0] - before[0], zero) + used[1].select(after[1] - before[1], zero))
        .reduce_sum()
}
