//! Powers of non-negative numbers in SIMD lanes, with the same bits at every level.
//!
//! Idea: x^p is 2^(p·log₂x). The logarithm comes from the series of artanh about 1, and the
//! exponential from its Taylor series, each after removing the binary exponent. Nothing is fused,
//! because not every level can fuse.
//! Cost: about 55 operations. The relative error is a few ulp times 1 + |p·ln x|.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::{f64x8, prelude::*};

/// Adding this rounds a small number to an integer, and leaves that in the low bits.
pub const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;

/// log₂((1 + s)/(1 − s))/s as a polynomial in s².
const LOG_SERIES: [f64; 10] = {
    let (mut series, mut k) = ([0.0; 10], 0);
    while k < series.len() {
        series[k] = 2.0 * LOG2_E / (2 * k + 1) as f64;
        k += 1;
    }
    series
};

/// 2^r as a polynomial in r.
const EXP_SERIES: [f64; 14] = {
    let (mut series, mut k) = ([1.0; 14], 1);
    while k < series.len() {
        series[k] = series[k - 1] * LN_2 / k as f64;
        k += 1;
    }
    series
};

/// `x` to a positive power. Results below the normal range are 0. A subnormal `x` gives NaN.
#[inline(always)]
pub fn real<S: Simd>(x: f64x8<S>, order: f64) -> f64x8<S> {
    let (zero, power) = (f64x8::splat(x.simd, 0.0), of_two(log2(x) * order));
    let is_ordinary = x.simd_ge(f64::MIN_POSITIVE) & x.simd_le(f64::MAX);
    is_ordinary.select(power, x.simd_eq(zero).select(zero, f64x8::splat(x.simd, f64::NAN)))
}

/// The logarithm of a positive, normal `x`.
#[inline(always)]
pub fn log2<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let bias = 1023_u64 << 52;
    // Splits x into 2^exponent times a mantissa between √½ and √2.
    let biased = (x.to_bits() + (bias - FRAC_1_SQRT_2.to_bits())) >> 52;
    let mantissa = f64x8::from_bits(x.to_bits() - (biased << 52) + bias);
    let exponent = f64x8::from_bits(biased + ROUNDER.to_bits()) - (ROUNDER + 1023.0);
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    exponent + s * polynomial(s * s, LOG_SERIES)
}

/// 2 to a power. Results below the normal range are 0.
#[inline(always)]
pub fn of_two<S: Simd>(logarithm: f64x8<S>) -> f64x8<S> {
    // At the clamped ends, the scale is exactly 0 or infinity.
    let logarithm = logarithm.max(-1023.0).min(1024.0);
    let rounded = logarithm + ROUNDER;
    let scale = f64x8::from_bits((rounded.to_bits() << 52) + (1023_u64 << 52));
    polynomial(logarithm - (rounded - ROUNDER), EXP_SERIES) * scale
}

/// `x` to the power `halves / 2`, by a square root and repeated squaring.
#[inline(always)]
pub fn in_halves<S: Simd>(x: f64x8<S>, halves: u32) -> f64x8<S> {
    let mut power = if halves % 2 == 1 { x.sqrt() } else { f64x8::splat(x.simd, 1.0) };
    let (mut square, mut whole) = (x, halves / 2);
    while whole > 0 {
        if whole % 2 == 1 {
            power *= square;
        }
        square *= square;
        whole /= 2;
    }
    power
}

/// Estrin's scheme, whose chain of dependent operations is logarithmic in the degree.
#[inline(always)]
pub fn polynomial<S: Simd, const N: usize>(mut x: f64x8<S>, coefficients: [f64; N]) -> f64x8<S> {
    let mut terms = [x; N];
    for (term, coefficient) in terms.iter_mut().zip(coefficients) {
        *term = f64x8::splat(x.simd, coefficient);
    }
    for level in 0..4 {
        let gap = 1 << level;
        for low in 0..N {
            if low % (2 * gap) == 0 && low + gap < N {
                terms[low] += terms[low + gap] * x;
            }
        }
        x *= x;
    }
    terms[0]
}
