//! Sixteen numbers that stand for one channel of a series, and bound its distance from a query.
//!
//! Idea: they are its two ends and the means of fourteen segments. Costs are convex, so the gap
//! between a segment's mean and the mean of the query's envelope there bounds the segment's gaps.
//! Source: Keogh and Ratanamahatana (2005); Zhu and Shasha (2003) for the means of the envelope.
//! Cost: two vectors for a pair, whatever its length.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::bounds::Envelope;
use super::read::read_series;
use super::step::Cost;
use crate::data::Series;
use crate::error::Result;
use crate::kernels::blocks;
use crate::runtime::{Run, memory, simd};

pub const FEATURES: usize = 16;
const SEGMENTS: usize = FEATURES - 2;

pub type Summary = [f64; FEATURES];

/// The shortest length with the same five leading bits. Such lengths share their segments.
pub fn length_class(len: usize) -> usize {
    let dropped = len.ilog2().saturating_sub(4);
    len >> dropped << dropped
}

/// The steps behind a feature. All segments have one width, which is zero in a very short series.
#[inline]
pub fn feature_span(feature: usize, len: usize) -> Range<usize> {
    let inside = length_class(len).saturating_sub(2);
    match feature {
        0 => 0..1,
        1..=SEGMENTS => {
            let start = 1 + (feature - 1) * inside / SEGMENTS;
            start..start + inside / SEGMENTS
        }
        _ => len - 1..len,
    }
}

/// The features of one channel of the first `len` steps. Steps that `values` lacks count as zero.
#[inline(always)]
fn features(values: &[f64], channels: usize, channel: usize, len: usize) -> Summary {
    std::array::from_fn(|feature| {
        let span = feature_span(feature, len);
        // Divided first, so that no sum overflows.
        let share = (span.len() as f64).recip();
        let mut mean = 0.0;
        for step in span {
            mean += values.get(step * channels + channel).map_or(0.0, |value| value * share);
        }
        mean
    })
}

/// One summary for each channel of each series.
pub fn summarize(series: &Series, run: &Run) -> Result<Vec<Summary>> {
    const ROWS_PER_TASK: usize = 256;
    let channels = series.steps.columns;
    let mut all = memory::filled([0.0; FEATURES], series.count() * channels)?;
    let tasks =
        blocks(0..series.count(), ROWS_PER_TASK).zip(all.chunks_mut(ROWS_PER_TASK * channels));
    let threads = run.threads_for((series.steps.rows * channels) as f64);
    run.each(threads, tasks.len(), tasks, |(rows, into), checkpoint| {
        let mut values = Vec::new();
        for (row, summaries) in rows.zip(into.chunks_mut(channels)) {
            read_series(series, row, &mut values)?;
            for (channel, summary) in summaries.iter_mut().enumerate() {
                *summary = features(&values, channels, channel, series.len_of(row));
            }
            checkpoint.spend(2 * values.len())?;
        }
        Ok(())
    })?;
    Ok(all)
}

/// One channel of a query, as the summaries of one class of lengths meet it.
pub struct Outline {
    pub low: Summary,
    pub high: Summary,
    /// The query's own features, by which the most promising targets are tried first.
    pub center: Summary,
    pub weights: Summary,
}

impl Outline {
    /// `len` is the shortest length of the targets.
    pub(super) fn new(
        query: &[f64],
        envelope: &Envelope,
        channels: usize,
        channel: usize,
        len: usize,
    ) -> Self {
        let center = features(query, channels, channel, query.len() / channels);
        let mut low = features(envelope.low(), channels, channel, len);
        let mut high = features(envelope.high(), channels, channel, len);
        let mut weights: Summary = std::array::from_fn(|at| feature_span(at, len).len() as f64);
        // Widened by the most that the means on both sides can have been rounded.
        let largest = query[channel..]
            .iter()
            .step_by(channels)
            .fold(0.0, |all: f64, value| all.max(value.abs()));
        let rounding = 8.0 * (weights[1] + 1.0) * f64::EPSILON * largest;
        for feature in 1..=SEGMENTS {
            low[feature] -= rounding;
            high[feature] += rounding;
        }
        for end in [0, FEATURES - 1] {
            (low[end], high[end]) = (center[end], center[end]);
        }
        // The two ends of a single step are one cell.
        weights[0] = f64::from(len > 1);
        Self { low, high, center, weights }
    }
}

/// A target with a lower bound on its sum, and a guess at that sum.
#[derive(Clone, Copy)]
pub struct Prospect {
    pub target: usize,
    pub bound: f64,
    pub guess: f64,
}

/// Adds those targets to `into` whose summaries leave them a chance of being within `limit`.
pub fn shortlist(
    outlines: &[Outline],
    summaries: &[Summary],
    targets: &[usize],
    cost: Cost,
    limit: f64,
    into: &mut Vec<Prospect>,
) {
    dispatch!(simd::level(), simd => for &target in targets {
        let (mut bound, mut guess) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
        for (outline, summary) in outlines.iter().zip(&summaries[target * outlines.len()..]) {
            for half in 0..2 {
                let part = |all: &Summary| all.as_chunks::<8>().0[half];
                let value = f64x8::load_array(simd, part(summary));
                let weights = f64x8::load_array(simd, part(&outline.weights));
                let nearest = value.max(part(&outline.low)).min(part(&outline.high));
                bound += cost.of_each(value - nearest) * weights;
                let center = f64x8::load_array(simd, part(&outline.center));
                guess += cost.of_each(value - center) * weights;
            }
        }
        // Zero times an overflow is NaN, which bounds nothing.
        let bound = bound.reduce_sum().max(0.0);
        if bound <= limit {
            into.push(Prospect { target, bound, guess: bound + GUESS_WEIGHT * guess.reduce_sum() });
        }
    });
}

/// How much a gap within the envelope, which warping may close, counts in a guess.
pub const GUESS_WEIGHT: f64 = 0.1;
