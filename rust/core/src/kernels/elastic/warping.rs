//! Which paths are allowed, and what a step of one costs.

use fearless_simd::prelude::*;

use super::rule::Lanes;
use crate::kernels::SMALLEST_SAFE_SUM;

#[derive(Clone, Copy)]
pub struct Warping {
    pub band: Band,
    pub cost: Cost,
}

/// The largest allowed |i − j|, before it is widened by the difference in lengths.
#[derive(Clone, Copy, PartialEq)]
pub enum Band {
    Steps(usize),
    /// A share of the longer length of each pair, rounded down.
    Fraction(f64),
}

impl Band {
    pub const NONE: Self = Self::Steps(usize::MAX);

    /// How many cells before and after the main diagonal of a table a path may use.
    #[inline]
    pub fn reach(self, height: usize, width: usize) -> (usize, usize) {
        let steps = match self {
            Self::Steps(steps) => steps,
            // Nudged up, because 0.29 × 100 is just under 29 in binary.
            Self::Fraction(share) => {
                (share * height.max(width) as f64 * (1.0 + 4.0 * f64::EPSILON)) as usize
            }
        };
        (
            steps.saturating_add(height.saturating_sub(width)).min(height),
            steps.saturating_add(width.saturating_sub(height)).min(width),
        )
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cost {
    /// The distance is the root of a sum of squared differences.
    Squared,
    /// The distance is a sum of absolute differences.
    Absolute,
}

impl Cost {
    #[inline(always)]
    pub fn of(self, difference: f64) -> f64 {
        if self == Self::Squared { difference * difference } else { difference.abs() }
    }

    #[inline(always)]
    pub fn of_each<S: Simd, V: Lanes<S>>(self, differences: V) -> V {
        if self == Self::Squared { differences * differences } else { differences.abs() }
    }

    pub fn distance(self, sum: f64) -> f64 {
        if self == Self::Squared { sum.sqrt() } else { sum }
    }

    /// The limit on sums for one on distances. It rounds outward, so that ties get through.
    #[inline]
    pub fn sum_limit(self, limit: f64) -> f64 {
        (self.of(limit) * (1.0 + 4.0 * f64::EPSILON)).max(SMALLEST_SAFE_SUM)
    }
}
