//! The reference arithmetic of cosine distance.
//!
//! It is 1 − x·y / (|x|·|y|) wherever that is accurate. For nearly parallel vectors it cancels, and
//! for huge or tiny ones it leaves the range of `f64`. Those take the same quantity in another form:
//! half the squared distance between their *directions*, the vectors scaled to length 1.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::panel::Line;
use crate::runtime::simd;

/// Below this, rounding in sums of so many terms could cost `from_sums` 4e-10 of its value.
#[inline(always)]
pub fn least_accurate(terms: f64) -> f64 {
    (terms + 4.0) * (f64::EPSILON / 4e-10)
}

/// The distance from Σ w·x·y, Σ w·x² and Σ w·y², or NaN if it must come from the directions.
#[inline(always)]
#[expect(clippy::manual_range_contains, reason = "without a branch, loops of this vectorise")]
pub fn from_sums([xy, xx, yy]: [f64; 3], terms: f64) -> f64 {
    let distance = 1.0 - xy / (xx * yy).sqrt();
    let is_in_range = |square: f64| (square >= 1e-140) & (square < 1e140);
    let is_sure = is_in_range(xx) & is_in_range(yy) & (distance > least_accurate(terms));
    if is_sure { distance.min(2.0) } else { f64::NAN }
}

/// The distance from the weighted sum of squared differences of two directions.
#[inline(always)]
pub fn from_directions(sum: f64) -> f64 {
    // A vector of zeros has no direction, and is at distance 1 from all.
    if sum.is_nan() { 1.0 } else { (sum / 2.0).min(2.0) }
}

/// Replaces the vectors of a panel by their directions, and any vector of zeros by NaN. Dividing by
/// the largest value first keeps the squares in range.
pub fn to_directions(panel: &mut [Line], weights: Option<&[f64]>) {
    let weight = |feature: usize| weights.map_or(1.0, |weights| weights[feature]);
    dispatch!(simd::level(), simd => {
        let zero = f64x8::splat(simd, 0.0);
        let (mut largest, mut square) = (zero, zero);
        for (feature, line) in panel.iter_mut().enumerate() {
            if weight(feature) == 0.0 {
                *line = zero.to_array();
            }
            largest = largest.max(f64x8::load_array(simd, *line).abs());
        }
        for (feature, line) in panel.iter_mut().enumerate() {
            let value = f64x8::load_array(simd, *line) / largest;
            square += value * value * weight(feature);
            *line = value.to_array();
        }
        let length = square.sqrt();
        for line in panel {
            *line = (f64x8::load_array(simd, *line) / length).to_array();
        }
    });
}
