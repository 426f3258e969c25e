//! The statistics of every window of a series. No sum is ever subtracted from, so no error builds
//! up along the series, and a spike or a NaN touches only the windows that hold it.

use fearless_simd::{f64x8, prelude::*};

use crate::data::Lines;

pub const LANES: usize = 8;

/// The mean of each window, and its sum of squared deviations: NaN exactly if the window holds one,
/// and infinite if it overflowed. Both outputs need room for `width` more than there are windows.
///
/// A run of `width` consecutive windows all hold one same value. Each is summed outward from it,
/// as differences from it, which bounds the cancellation whatever the offset.
#[inline(always)]
pub fn moments<S: Simd>(
    simd: S,
    values: &[f64],
    width: usize,
    means: &mut [f64],
    spreads: &mut [f64],
) {
    let (windows, share) = (values.len() + 1 - width, (width as f64).recip());
    for first in (0..windows).step_by(width) {
        let (anchor, count) = (values[first + width - 1], width.min(windows - first));
        let (means, spreads) = (&mut means[first..][..width], &mut spreads[first..][..width]);
        sum_outward::<S, false>(simd, &values[first..][..width], anchor, means, spreads);
        sum_outward::<S, true>(simd, &values[first + width - 1..][..count], anchor, means, spreads);
        for (mean, spread) in means.iter_mut().zip(spreads) {
            let offset = *mean * share;
            *spread -= if *spread < f64::INFINITY { offset * *mean } else { 0.0 };
            *mean = anchor + offset;
        }
    }
}

/// Running sums of differences and of their squares: stored going back, and added going ahead.
#[inline(always)]
fn sum_outward<S: Simd, const IS_AHEAD: bool>(
    simd: S,
    values: &[f64],
    anchor: f64,
    sums: &mut [f64],
    squares: &mut [f64],
) {
    let (len, zero) = (values.len(), f64x8::splat(simd, 0.0));
    let mut totals = [zero; 2];
    let outputs = [&mut sums[..len], &mut squares[..len]];
    for done in (0..len / LANES).map(|vector| vector * LANES) {
        let at = if IS_AHEAD { done } else { len - done - LANES };
        let difference = f64x8::from_slice(simd, &values[at..][..LANES]) - anchor;
        for (which, mut part) in [difference, difference * difference].into_iter().enumerate() {
            part += if IS_AHEAD { zero.slide::<7>(part) } else { part.slide::<1>(zero) };
            part += if IS_AHEAD { zero.slide::<6>(part) } else { part.slide::<2>(zero) };
            part += if IS_AHEAD { zero.slide::<4>(part) } else { part.slide::<4>(zero) };
            let output = &mut outputs[which][at..][..LANES];
            let running = part + totals[which];
            if IS_AHEAD { running + f64x8::from_slice(simd, output) } else { running }
                .store_slice(output);
            totals[which] += part[if IS_AHEAD { LANES - 1 } else { 0 }];
        }
    }
    let mut totals = [totals[0][0], totals[1][0]];
    for done in len - len % LANES..len {
        let at = if IS_AHEAD { done } else { len - done - 1 };
        let difference = values[at] - anchor;
        for (which, part) in [difference, difference * difference].into_iter().enumerate() {
            totals[which] += part;
            outputs[which][at] = totals[which] + if IS_AHEAD { outputs[which][at] } else { 0.0 };
        }
    }
}

/// The mean of each window, from windows that grow by the binary digits of `width`.
#[inline(always)]
pub fn means(
    values: &[f64],
    width: usize,
    into: &mut Lines<f64, LANES>,
    spare: &mut Lines<f64, LANES>,
) {
    // Divided first, so that no sum overflows.
    let share = (width as f64).recip();
    into.resize(values.len() / LANES + 1);
    spare.resize(into.len());
    for (mean, value) in into.as_flattened_mut().iter_mut().zip(values) {
        *mean = value * share;
    }
    for digit in (0..width.ilog2()).rev() {
        let (span, half) = (width >> digit, width >> digit >> 1);
        let known = into.as_flattened();
        let halves = spare.as_flattened_mut().iter_mut().zip(known.iter().zip(&known[half..]));
        if span % 2 == 0 {
            for (mean, (first, second)) in halves {
                *mean = first + second;
            }
        } else {
            for ((mean, (first, second)), last) in halves.zip(&values[span - 1..]) {
                *mean = first + second + last * share;
            }
        }
        std::mem::swap(into, spare);
    }
}
