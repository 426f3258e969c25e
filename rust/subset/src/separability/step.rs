//! The arithmetic of one elimination, on single numbers or on eight problems side by side.
//!
//! The *state* of a term is a row for the diagonal of what is left of M, and then a row for each
//! column of G. No multiply is fused with an add, so every SIMD level gives the same bits.

use std::ops::{Add, Div, Mul, Range, Sub};

use fearless_simd::{f64x8, prelude::*};

pub const LANES: usize = 8;

pub trait Number:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// How many of them fill a vector.
    const PER_VECTOR: usize;

    /// The vector that starts a slice, and the one that repeats a number.
    fn line(numbers: &[Self]) -> [f64; LANES];
    fn repeated(self) -> [f64; LANES];
    /// A number of the same kind that is `value` throughout.
    fn like(self, value: f64) -> Self;
    fn log(self) -> Self;
    /// A bit for each lane that is not below `threshold`, which includes NaN.
    fn reaches(self, threshold: f64) -> u8;
}

impl Number for f64 {
    const PER_VECTOR: usize = LANES;

    #[inline(always)]
    fn line(numbers: &[Self]) -> [f64; LANES] {
        numbers[..LANES].as_chunks().0[0]
    }

    #[inline(always)]
    fn repeated(self) -> [f64; LANES] {
        [self; LANES]
    }

    #[inline(always)]
    fn like(self, value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn log(self) -> Self {
        let (exponent, mantissa) = split(self);
        log_of_parts(exponent, mantissa)
    }

    #[inline(always)]
    fn reaches(self, threshold: f64) -> u8 {
        1 - u8::from(self < threshold)
    }
}

impl<S: Simd> Number for f64x8<S> {
    const PER_VECTOR: usize = 1;

    #[inline(always)]
    fn line(numbers: &[Self]) -> [f64; LANES] {
        numbers[0].to_array()
    }

    #[inline(always)]
    fn repeated(self) -> [f64; LANES] {
        self.to_array()
    }

    #[inline(always)]
    fn like(self, value: f64) -> Self {
        Self::splat(self.simd, value)
    }

    #[inline(always)]
    fn log(self) -> Self {
        let (mut exponent, mut mantissa) = (self, self);
        for lane in 0..LANES {
            (exponent[lane], mantissa[lane]) = split(self[lane]);
        }
        log_of_parts(exponent, mantissa)
    }

    #[inline(always)]
    fn reaches(self, threshold: f64) -> u8 {
        !self.simd_lt(threshold).to_bitmask() as u8
    }
}

/// A positive number as 2^exponent times a mantissa between √½ and √2.
#[inline(always)]
fn split(value: f64) -> (f64, f64) {
    const LEAST: u64 = std::f64::consts::FRAC_1_SQRT_2.to_bits();
    const WHOLE: f64 = (1u64 << 52) as f64;
    let bits = value.to_bits().wrapping_add(1f64.to_bits() - LEAST);
    let exponent = f64::from_bits(WHOLE.to_bits() | bits >> 52) - (WHOLE + 1023.0);
    (exponent, f64::from_bits((bits & ((1 << 52) - 1)) + LEAST))
}

/// The series of the inverse hyperbolic tangent, to within 1e-15.
#[inline(always)]
fn log_of_parts<T: Number>(exponent: T, mantissa: T) -> T {
    let one = mantissa.like(1.0);
    let ratio = (mantissa - one) / (mantissa + one);
    let mut sum = one.like(2.0 / 17.0);
    for odd in [15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        sum = sum * (ratio * ratio) + one.like(2.0 / odd);
    }
    exponent * one.like(std::f64::consts::LN_2) + sum * ratio
}

/// Some columns of a state whose rows are `stride` apart.
#[derive(Clone)]
pub struct Window {
    pub stride: usize,
    pub columns: Range<usize>,
}

impl Window {
    #[inline(always)]
    pub fn of(&self, row: usize) -> Range<usize> {
        let start = row * self.stride + self.columns.start;
        start..start + self.columns.len()
    }
}

/// Adds to `values` what the term would gain by eliminating each feature of the window.
#[inline(always)]
pub fn add_gains<T: Number>(
    (rank, log_weight): (usize, f64),
    sign: f64,
    state: &[T],
    window: &Window,
    values: &mut [T],
    squares: &mut [T],
) {
    let diagonal = &state[window.of(0)];
    if log_weight != 0.0 {
        for (value, &pivot) in values.iter_mut().zip(diagonal) {
            *value = *value + pivot.log() * pivot.like(log_weight);
        }
    }
    if rank == 1 {
        for ((value, &pivot), &gap) in values.iter_mut().zip(diagonal).zip(&state[window.of(1)]) {
            *value = *value + gap * gap * gap.like(sign) / pivot;
        }
    } else if rank > 1 {
        for (square, &gap) in squares.iter_mut().zip(&state[window.of(1)]) {
            *square = gap * gap;
        }
        for row in 2..=rank {
            for (square, &gap) in squares.iter_mut().zip(&state[window.of(row)]) {
                *square = *square + gap * gap;
            }
        }
        for ((value, &pivot), &square) in values.iter_mut().zip(diagonal).zip(&*squares) {
            *value = *value + square * square.like(sign) / pivot;
        }
    }
}

/// Writes to `next` the window of the state after eliminating `pivot`, whose row of M is `row`.
#[inline(always)]
pub fn eliminate<T: Number>(
    rank: usize,
    state: &[T],
    pivot: usize,
    inverse: T,
    row: &[T],
    window: &Window,
    next: &mut [T],
) {
    for ((new, &old), &link) in next[window.of(0)].iter_mut().zip(&state[window.of(0)]).zip(row) {
        *new = old - link * link * inverse;
    }
    for gap in 1..=rank {
        let factor = state[gap * window.stride + pivot] * inverse;
        subtract(&mut next[window.of(gap)], &state[window.of(gap)], factor, row);
    }
}

#[inline(always)]
pub fn subtract<T: Number>(new: &mut [T], old: &[T], factor: T, row: &[T]) {
    for ((new, &old), &link) in new.iter_mut().zip(old).zip(row) {
        *new = old - factor * link;
    }
}

/// Adds `sign · row[pivot] · row[first..]` to `target` for each of `rows`. The target is whole
/// vectors long.
#[inline(always)]
pub fn add_products<S: Simd>(
    simd: S,
    target: &mut [f64],
    sign: f64,
    (rows, stride): (&[f64], usize),
    pivot: usize,
    first: usize,
) {
    #[inline(always)]
    fn some<S: Simd, const N: usize>(
        simd: S,
        target: &mut [[f64; LANES]; N],
        sign: f64,
        (rows, stride): (&[f64], usize),
        pivot: usize,
        first: usize,
    ) {
        let mut sums = [f64x8::splat(simd, 0.0); N];
        let mut rest = rows;
        while let Some((row, later)) = rest.split_at_checked(stride) {
            let lines = row[first..first + N * LANES].as_chunks().0;
            for (sum, line) in sums.iter_mut().zip(lines) {
                *sum += f64x8::load_array_ref(simd, line) * row[pivot];
            }
            rest = later;
        }
        for (line, sum) in target.iter_mut().zip(sums) {
            *line = (f64x8::load_array_ref(simd, line) + sum * sign).to_array();
        }
    }

    let (groups, rest) = target.as_chunks_mut::<LANES>().0.as_chunks_mut::<4>();
    let (rows, end) = ((rows, stride), first + groups.len() * 4 * LANES);
    for (group, first) in groups.iter_mut().zip((first..).step_by(4 * LANES)) {
        some(simd, group, sign, rows, pivot, first);
    }
    let (pairs, last) = rest.as_chunks_mut::<2>();
    let last_start = end + pairs.len() * 2 * LANES;
    if let [pair] = pairs {
        some(simd, pair, sign, rows, pivot, end);
    }
    if let [line] = last {
        some(simd, std::array::from_mut(line), sign, rows, pivot, last_start);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_logarithm_is_accurate_at_every_scale() {
        for power in -3000..3000 {
            let value = 1.25f64.powi(power);
            assert!((Number::log(value) - value.ln()).abs() <= 2e-15 * (1.0 + value.ln().abs()));
        }
    }
}
