//! The k-median distance: the k-th smallest of the absolute differences.
//!
//! Idea: a sorting network has no branches, so it orders eight pairs' differences at once.
//! Comparisons that cannot affect the wanted rank are dropped.
//! Source: Batcher's odd-even merge sort (1968).
//! Cost: d·log²d / 4 vector steps for eight pairs. Quickselect is cheaper for very long vectors.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::panel::Line;
use crate::runtime::simd;

pub const MAX_NETWORK_FEATURES: usize = 512;

pub struct Network {
    comparisons: Vec<[u16; 2]>,
    rank: usize,
}

impl Network {
    pub fn new(features: usize, rank: usize) -> Self {
        let mut comparisons = Vec::new();
        let levels = features.next_power_of_two().ilog2();
        for (run, gap) in
            (0..levels).flat_map(|level| (0..=level).rev().map(move |gap| (1 << level, 1 << gap)))
        {
            for low in (gap % run..features - gap).filter(|low| (low - gap % run) % (2 * gap) < gap)
            {
                if low / (2 * run) == (low + gap) / (2 * run) {
                    comparisons.push([low as u16, (low + gap) as u16]);
                }
            }
        }
        let mut matters = vec![false; features];
        matters[rank] = true;
        comparisons.reverse();
        comparisons.retain(|&[low, high]| {
            let is_needed = matters[usize::from(low)] || matters[usize::from(high)];
            (matters[usize::from(low)], matters[usize::from(high)]) = (is_needed, is_needed);
            is_needed
        });
        comparisons.reverse();
        Self { comparisons, rank }
    }

    /// The distances between two panels, lane by lane. `left` is overwritten.
    pub fn select(&self, left: &mut [Line], right: &[Line]) -> Line {
        dispatch!(simd::level(), simd => {
            for (x, &y) in left.iter_mut().zip(right) {
                *x = (f64x8::load_array(simd, *x) - f64x8::load_array(simd, y)).abs().to_array();
            }
            for &[low, high] in &self.comparisons {
                let (low, high) = (usize::from(low), usize::from(high));
                let (a, b) = (f64x8::load_array(simd, left[low]), f64x8::load_array(simd, left[high]));
                (left[low], left[high]) = (a.min(b).to_array(), a.max(b).to_array());
            }
            left[self.rank]
        })
    }
}

/// The distance between two long vectors. `x` is overwritten.
pub fn quickselect(x: &mut [f64], y: &[f64], rank: usize) -> f64 {
    x.iter_mut().zip(y).for_each(|(x, y)| *x = (*x - y).abs());
    // Non-negative numbers are ordered as their bits are.
    *x.select_nth_unstable_by_key(rank, |size| size.to_bits()).1
}
