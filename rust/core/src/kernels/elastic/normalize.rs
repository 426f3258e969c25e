//! Z-normalisation: the reference evaluation, for one series or window.

use fearless_simd::dispatch;

use super::step::RESCALE;
use crate::kernels::SMALLEST_SAFE_SUM;
use crate::runtime::simd;

/// Gives each channel mean 0 and variance 1, or makes it all 0 if it is flat. The result depends
/// on nothing but the values, so equal windows tie exactly wherever they lie.
pub fn normalize(values: &mut [f64], channels: usize, spare: &mut Vec<f64>) {
    if channels == 1 {
        return normalize_channel(values);
    }
    for channel in 0..channels {
        spare.clear();
        spare.extend(values.chunks_exact(channels).map(|step| step[channel]));
        normalize_channel(spare);
        values.chunks_exact_mut(channels).zip(&*spare).for_each(|(step, &z)| step[channel] = z);
    }
}

fn normalize_channel(values: &mut [f64]) {
    dispatch!(simd::level(), _ => loop {
        // Taking out one value first keeps the mean accurate at any offset.
        let (anchor, len) = (values[0], values.len() as f64);
        let mean = sum_in_lanes(values, |value| value - anchor) / len;
        let squares = sum_in_lanes(values, |value| (value - anchor - mean).powi(2));
        if (SMALLEST_SAFE_SUM..f64::INFINITY).contains(&squares) {
            let scale = (len / squares).sqrt();
            return values.iter_mut().for_each(|value| *value = (*value - anchor - mean) * scale);
        }
        // Values that are not finite were refused or skipped, unless a mapped file has changed.
        let is_flat = values.iter().fold(true, |all, &value| all & (value == anchor));
        if is_flat || !values.iter().all(|value| value.is_finite()) {
            return values.fill(0.0);
        }
        let scale = if squares < 1.0 { RESCALE } else { RESCALE.recip() };
        values.iter_mut().for_each(|value| *value *= scale);
    });
}

/// Adds in the same order at every SIMD level.
#[inline(always)]
pub fn sum_in_lanes(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for chunk in chunks {
        for (sum, &value) in sums.iter_mut().zip(chunk) {
            *sum += term(value);
        }
    }
    sums.iter().sum::<f64>() + rest.iter().map(|&value| term(value)).sum::<f64>()
}
