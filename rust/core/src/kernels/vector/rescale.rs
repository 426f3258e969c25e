//! The reference for pairs at the edge of floating point, one pair at a time.
//!
//! Idea: divide by the largest value first, so that no power overflows or underflows (as `hypot`
//! does).

use super::cosine;
use super::formula::Formula;

/// The distance between `x` and `y`, which are overwritten. Infinite if it is too large for `f64`.
/// `weights` stand for the metric's own, so that a caller may leave features out.
pub fn distance(metric: &Formula, weights: Option<&[f64]>, x: &mut [f64], y: &mut [f64]) -> f64 {
    if let Formula::Cosine { .. } = metric {
        if !(normalise(x, weights) && normalise(y, weights)) {
            return 1.0;
        }
    } else if x == y {
        return 0.0;
    }
    x.iter_mut().zip(y).for_each(|(x, y)| *x -= *y);
    match metric {
        Formula::Minkowski { order, .. } => norm(x, weights, *order),
        Formula::SquaredEuclidean { .. } => norm(x, weights, 2.0).powi(2),
        Formula::Cosine { .. } => cosine::from_directions(sum_of_squares(x, weights)),
        Formula::Mahalanobis { factor } => {
            let largest = divide_by_largest(x, None);
            let dot = |row: &[f64]| row.iter().zip(&*x).map(|(a, b)| a * b).sum();
            let mut transformed: Vec<f64> = factor.chunks_exact(x.len()).map(dot).collect();
            if largest.is_finite() { largest * norm(&mut transformed, None, 2.0) } else { largest }
        }
        Formula::Hamming { .. } | Formula::KMedian { .. } => {
            unreachable!("these never leave the range of f64")
        }
    }
}

/// Overwrites `values`.
fn norm(values: &mut [f64], weights: Option<&[f64]>, order: f64) -> f64 {
    let largest = divide_by_largest(values, weights);
    if largest == 0.0 || largest.is_infinite() || order.is_infinite() {
        return largest;
    }
    largest * root_of_powers(values, weights, order)
}

fn weighted_sum(terms: impl Iterator<Item = f64>, weights: Option<&[f64]>) -> f64 {
    terms.enumerate().map(|(feature, term)| term * weights.map_or(1.0, |all| all[feature])).sum()
}

fn sum_of_squares(values: &[f64], weights: Option<&[f64]>) -> f64 {
    weighted_sum(values.iter().map(|value| value * value), weights)
}

fn root_of_powers(values: &[f64], weights: Option<&[f64]>, order: f64) -> f64 {
    if order == 2.0 {
        return sum_of_squares(values, weights).sqrt();
    }
    weighted_sum(values.iter().map(|value| value.abs().powf(order)), weights).powf(order.recip())
}

/// Returns false for a vector of zeros, which has no direction.
fn normalise(values: &mut [f64], weights: Option<&[f64]>) -> bool {
    let largest = divide_by_largest(values, weights);
    let length = root_of_powers(values, weights, 2.0);
    values.iter_mut().for_each(|value| *value /= length);
    largest > 0.0
}

/// Zeroes the values of zero weight, and divides by the largest of the rest, which it returns.
fn divide_by_largest(values: &mut [f64], weights: Option<&[f64]>) -> f64 {
    for (value, &weight) in values.iter_mut().zip(weights.unwrap_or_default()) {
        if weight == 0.0 {
            *value = 0.0;
        }
    }
    let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
    values.iter_mut().for_each(|value| *value /= largest);
    largest
}
