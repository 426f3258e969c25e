//! The log probability of each word in each class, for multinomial naive Bayes.
//!
//! Idea: a vocabulary times its classes is often larger than the text, so this is done in two passes
//! and with a logarithm that vectorises. Cost: some twenty operations for each word and class.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use fearless_simd::{dispatch, f64x8, prelude::*, u64x8};
use patternkit_core::error::Result;
use patternkit_core::kernels::vector::panel::LANES;
use patternkit_core::runtime::{Run, memory, simd};

use crate::arithmetic::total;

const WORDS_PER_TASK: usize = 512;

/// `means` has a row for each class, which times its count gives its tallies. `out` receives a row
/// for each word. Returns false if the tallies overflow.
pub fn log_shares(
    means: &[f64],
    counts: &[f64],
    alpha: f64,
    out: &mut [f64],
    run: &Run,
) -> Result<bool> {
    let (classes, words) = (counts.len(), means.len() / counts.len());
    let mut totals = memory::with_capacity(classes)?;
    dispatch!(simd::level(), simd => for (means, &count) in means.chunks_exact(words).zip(counts) {
        let mut sums = f64x8::splat(simd, 0.0);
        for means in means.chunks(LANES) {
            sums += tallies(simd, means, count);
        }
        totals.push(total(sums) + alpha * words as f64);
    });
    if !totals.iter().all(|total| total.is_finite()) {
        return Ok(false);
    }
    let threads = run.threads_for(3.0 * out.len() as f64);
    let tasks = out.chunks_mut(WORDS_PER_TASK * classes).enumerate();
    run.each(threads, tasks.len(), tasks, |(task, out), _| {
        let mut logs = [[0.0; LANES]; WORDS_PER_TASK / LANES];
        dispatch!(simd::level(), simd => for class in 0..classes {
            let own = &means[class * words + task * WORDS_PER_TASK..][..out.len() / classes];
            for (logs, means) in logs.iter_mut().zip(own.chunks(LANES)) {
                let shares = (tallies(simd, means, counts[class]) + alpha) / totals[class];
                *logs = logarithms(shares.max(f64::MIN_POSITIVE)).to_array();
            }
            for (row, &log) in out.chunks_exact_mut(classes).zip(logs.as_flattened()) {
                row[class] = log;
            }
        });
        Ok(())
    })?;
    Ok(true)
}

/// Of up to eight means, with zeros after them. Rounding can leave a mean just below 0.
#[inline(always)]
fn tallies<S: Simd>(simd: S, means: &[f64], count: f64) -> f64x8<S> {
    let line = match means.first_chunk() {
        Some(whole) => f64x8::load_array_ref(simd, whole),
        None => f64x8::from_fn(simd, |lane| means.get(lane).copied().unwrap_or(0.0)),
    };
    (line * count).max(0.0)
}

/// Of positive, normal numbers 2ᵏ·m with m near 1: k·ln 2 + 2·artanh((m − 1) / (m + 1)).
#[inline(always)]
fn logarithms<S: Simd>(values: f64x8<S>) -> f64x8<S> {
    // The low bits of this float count in ones.
    const WHOLE: f64 = (1_u64 << 52) as f64;
    let (bits, one): (u64x8<S>, _) = (values.bitcast(), 1.0_f64.to_bits());
    let biased = (bits + (one - FRAC_1_SQRT_2.to_bits())) >> 52;
    let mantissas: f64x8<S> = (bits + one - (biased << 52)).bitcast();
    let exponents = (biased | WHOLE.to_bits()).bitcast::<f64x8<S>>() - (WHOLE + 1023.0);
    let ratios = (mantissas - 1.0) / (mantissas + 1.0);
    let (squares, mut series) = (ratios * ratios, f64x8::splat(values.token(), 2.0 / 21.0));
    for odd in [19.0, 17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = series.mul_add(squares, 2.0 / odd);
    }
    exponents.mul_add(LN_2, ratios * series)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::assert_close;

    #[test]
    fn the_logarithm_is_right_but_for_rounding() {
        let spread = (-3000..3000).map(|step| 1.2589_f64.powi(step));
        for value in spread.chain([1.0, 1.0 - 1e-15, FRAC_1_SQRT_2, f64::MIN_POSITIVE]) {
            let found = dispatch!(simd::level(), simd => logarithms(f64x8::splat(simd, value))[0]);
            assert_close(found, value.ln(), 3.0 * f64::EPSILON * value.ln().abs());
        }
    }
}
