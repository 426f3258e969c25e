//! The reference for pairs at the edge of floating point, one pair at a time.
//!
//! Idea: divide by the largest value first, so that no power overflows or underflows (as `hypot`
//! does). The cosine of nearly parallel vectors comes from the distance between their directions,
//! because 1 − cos would cancel.

use super::metric::Metric;

/// The distance between `x` and `y`, which are overwritten. Infinite if it is too large for `f64`.
pub fn distance(metric: &Metric, x: &mut [f64], y: &mut [f64]) -> f64 {
    let weights = metric.weights();
    if matches!(metric, Metric::Cosine { .. }) && !(normalise(x, weights) && normalise(y, weights))
    {
        return 1.0;
    }
    if x == y {
        return 0.0;
    }
    x.iter_mut().zip(y).for_each(|(x, y)| *x -= *y);
    match metric {
        Metric::Minkowski { order, .. } => norm(x, weights, *order),
        Metric::SquaredEuclidean { .. } => norm(x, weights, 2.0).powi(2),
        Metric::Cosine { .. } => (norm(x, weights, 2.0).powi(2) / 2.0).min(2.0),
        Metric::Mahalanobis { factor } => {
            let largest = divide_by_largest(x, None);
            let dot = |row: &[f64]| row.iter().zip(&*x).map(|(a, b)| a * b).sum();
            let mut transformed: Vec<f64> = factor.chunks_exact(x.len()).map(dot).collect();
            if largest.is_finite() { largest * norm(&mut transformed, None, 2.0) } else { largest }
        }
        Metric::Hamming { .. } | Metric::KMedian { .. } => {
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

fn root_of_powers(values: &[f64], weights: Option<&[f64]>, order: f64) -> f64 {
    let weight = |feature: usize| weights.map_or(1.0, |weights| weights[feature]);
    let terms = values.iter().enumerate();
    if order == 2.0 {
        terms.map(|(feature, value)| weight(feature) * (value * value)).sum::<f64>().sqrt()
    } else {
        terms
            .map(|(feature, value)| weight(feature) * value.abs().powf(order))
            .sum::<f64>()
            .powf(order.recip())
    }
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
