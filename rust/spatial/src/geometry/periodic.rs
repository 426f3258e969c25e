//! Space that wraps round, as in a simulation's box. An axis that does not has an infinite period.

/// The same coordinate in [0, `period`).
#[inline]
pub fn wrap(value: f64, period: f64) -> f64 {
    if is_wrapped(value, period) {
        return value;
    }
    // Just below zero, the remainder rounds up to the period.
    Some(value.rem_euclid(period)).filter(|&wrapped| wrapped < period).unwrap_or(0.0)
}

#[inline]
pub fn is_wrapped(value: f64, period: f64) -> bool {
    (0.0..period).contains(&value) || period == f64::INFINITY
}

/// The shorter way round between two wrapped coordinates.
#[inline]
pub fn gap(a: f64, b: f64, period: f64) -> f64 {
    let direct = (a - b).abs();
    direct.min(period - direct)
}
