//! The bound from a summary, for every window of a stretch of series, eight windows at a time.
//!
//! The running statistics here only filter: each gap is narrowed by the most that they can be off.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::running::{self, LANES};
use crate::data::{Lines, Matrix};
use crate::kernels::SMALLEST_SAFE_SUM;
use crate::kernels::elastic::{Cost, FEATURES, GUESS_WEIGHT, Outline, feature_span};
use crate::runtime::simd;

/// Features are tried four at a time, far apart, and a bound that is past its room ends early.
const GROUPS: usize = FEATURES / 4;

/// A query, as the windows of its length meet it.
pub struct Screen {
    /// One for each channel.
    pub outlines: Vec<Outline>,
    pub len: usize,
    pub cost: Cost,
    pub normalizes: bool,
}

/// The results for some windows, and the memory that they are worked out in.
#[derive(Default)]
pub struct Screened {
    /// A lower bound on each window's sum, and a guess at it. Both are NaN if it spans a gap.
    pub bounds: Lines<f64, LANES>,
    pub guesses: Lines<f64, LANES>,
    steps: Vec<f64>,
    values: Vec<f64>,
    means: Vec<f64>,
    spreads: Vec<f64>,
    segment_means: Lines<f64, LANES>,
    spare: Lines<f64, LANES>,
}

impl Screen {
    /// A bound may stop growing once it is past `room`.
    pub fn apply(&self, series: &Matrix, starts: Range<usize>, room: f64, out: &mut Screened) {
        let (steps, padded) =
            (starts.start..starts.end + self.len - 1, starts.len().next_multiple_of(LANES));
        for sums in [&mut out.bounds, &mut out.guesses] {
            sums.resize(padded / LANES);
            sums.fill([0.0; LANES]);
        }
        for statistics in [&mut out.means, &mut out.spreads] {
            statistics.resize(padded + 2 * self.len, 0.0);
        }
        series.read(steps, if series.columns == 1 { &mut out.values } else { &mut out.steps });
        for (channel, outline) in self.outlines.iter().enumerate() {
            if series.columns > 1 {
                out.values.clear();
                out.values.extend(out.steps.chunks_exact(series.columns).map(|step| step[channel]));
            }
            out.values.resize(padded + self.len - 1, 0.0);
            dispatch!(simd::level(), simd => match self.cost {
                Cost::Squared => self.add_channel(simd, Cost::Squared, outline, room, out),
                Cost::Absolute => self.add_channel(simd, Cost::Absolute, outline, room, out),
            });
        }
    }

    #[inline(always)]
    fn add_channel<S: Simd>(
        &self,
        simd: S,
        cost: Cost,
        outline: &Outline,
        room: f64,
        out: &mut Screened,
    ) {
        running::moments(simd, &out.values, self.len, &mut out.means, &mut out.spreads);
        let segment = feature_span(1, self.len).len().max(1);
        running::means(&out.values, segment, &mut out.segment_means, &mut out.spare);
        let count = out.bounds.len() * LANES;
        let features: [&[[f64; LANES]]; FEATURES] = std::array::from_fn(|feature| {
            let is_end = feature == 0 || feature == FEATURES - 1;
            let all = if is_end { &out.values } else { out.segment_means.as_flattened() };
            all[feature_span(feature, self.len).start..][..count].as_chunks().0
        });
        let (zero, len) = (f64x8::splat(simd, 0.0), self.len as f64);
        let sums = out.bounds.iter_mut().zip(out.guesses.iter_mut());
        for (at, (bounds, guesses)) in sums.enumerate() {
            let spread = f64x8::from_slice(simd, &out.spreads[at * LANES..][..LANES]);
            let mut is_trusted = spread.simd_lt(f64::INFINITY);
            let (mut mean, mut scale, mut error) = (zero, zero + 1.0, zero);
            if self.normalizes {
                is_trusted &= spread.simd_ge(SMALLEST_SAFE_SUM);
                mean = f64x8::from_slice(simd, &out.means[at * LANES..][..LANES]);
                scale = (f64x8::splat(simd, len) / spread).sqrt();
                // A spread is off by up to len² roundings, and a z-score is at most √len.
                error = (mean.abs() * scale + len * len * len.sqrt()) * (32.0 * f64::EPSILON);
            }
            let (mut bound, mut guess) = (zero, zero);
            for group in 0..GROUPS {
                for place in 0..4 {
                    let feature = GROUPS * place + (group + 1 + place / 2) % GROUPS;
                    let value = (f64x8::load_array(simd, features[feature][at]) - mean) * scale;
                    let gap =
                        (value - value.max(outline.low[feature]).min(outline.high[feature])).abs();
                    let weight = f64x8::splat(simd, outline.weights[feature]);
                    bound = cost.of_each(gap.max(error) - error).mul_add(weight, bound);
                    guess = cost.of_each(value - outline.center[feature]).mul_add(weight, guess);
                }
                if bound.simd_gt(room).all_true() {
                    break;
                }
            }
            // Zero times an overflow is NaN, which must not pass for a gap in the series.
            is_trusted &= bound.simd_ge(0.0);
            let unknown = spread.is_nan().select(spread, zero);
            (is_trusted.select(bound, unknown) + f64x8::load_array(simd, *bounds))
                .store_array(bounds);
            let guess =
                bound.simd_gt(room).select(zero + f64::INFINITY, guess * GUESS_WEIGHT + bound);
            let guess = is_trusted.select(guess, unknown + len);
            (guess + f64x8::load_array(simd, *guesses)).store_array(guesses);
        }
    }
}
