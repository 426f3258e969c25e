//! Lower bounds on a pair's sum from envelopes, kept in pieces that also bound the rest of a path.
//!
//! Idea: a path crosses every column, and pays there at least the gap between the target and the
//! range of the query within the band. It crosses every row too, and pays at least the gap between
//! the query and the range of the target once that is moved into the query's envelope. No cell
//! costs less than its two gaps together, so the sums add. The first and last cells are known.
//! That is so for DTW. Another distance has only the columns, and says what each gap must cost.
//! Source: Keogh and Ratanamahatana (2005) for the columns, Lemire (2009) for the rows; as in Webb
//! and Petitjean (2021), the envelope of the query's envelope stands in for moving the target.
//! Cost: one pass for the columns, and log₂(band) for the rows, eight values at a time.

use std::cell::Cell;
use std::ops::RangeInclusive;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::band::Band;
use super::kernel::Elastic;
use super::pair::Pair;
use super::prune::Terms;
use super::step::Cost;
use super::table::LANES;
use crate::data::Lines;
use crate::error::Result;
use crate::runtime::{memory, simd};

/// Three envelopes of two sides, each with margins as wide as its band, the terms and a candidate.
pub const BOUND_BYTES_PER_VALUE: usize = 20 * size_of::<f64>();
/// If the columns give less than this share of the limit, the rows seldom make up the rest.
const PROMISING_SHARE: f64 = 0.25;

/// The least and greatest value in a window about each position, with channels varying fastest.
#[derive(Default)]
pub struct Envelope {
    low: Lines<f64, LANES>,
    high: Lines<f64, LANES>,
    values: usize,
}

impl Envelope {
    #[inline]
    pub fn low(&self) -> &[f64] {
        &self.low.as_flattened()[..self.values]
    }

    #[inline]
    pub fn high(&self) -> &[f64] {
        &self.high.as_flattened()[..self.values]
    }

    /// Sums the costs of reaching the envelope or, given another, the hull of the two.
    #[inline]
    fn gaps(
        &self,
        other: Option<&Self>,
        values: &[f64],
        pair: &Pair,
        terms: &mut Lines<f64, LANES>,
    ) -> f64 {
        let (channels, cost) = (pair.elastic.channels, gap_cost(pair.elastic));
        dispatch!(simd::level(), simd => match other {
            // A call of its own, so that the envelope is read only once.
            None => gaps(simd, values, [self, self], channels, cost, terms),
            Some(other) => gaps(simd, values, [self, other], channels, cost, terms),
        })
    }

    /// Takes the least of `lows` and the greatest of `highs`, for `len` positions.
    fn set(
        &mut self,
        [lows, highs]: [&[f64]; 2],
        channels: usize,
        (behind, ahead): (usize, usize),
        len: usize,
    ) {
        self.values = len * channels;
        dispatch!(simd::level(), simd => {
            let window = (behind.min(len - 1), ahead.min(lows.len() / channels - 1));
            extremes::<_, false>(simd, lows, channels, window, len, &mut self.low);
            extremes::<_, true>(simd, highs, channels, window, len, &mut self.high);
        });
    }
}

/// Doubles the window of every position until it is wide enough.
#[inline(always)]
fn extremes<S: Simd, const IS_HIGH: bool>(
    simd: S,
    values: &[f64],
    channels: usize,
    (mut behind, ahead): (usize, usize),
    len: usize,
    into: &mut Lines<f64, LANES>,
) {
    let neutral = if IS_HIGH { f64::NEG_INFINITY } else { f64::INFINITY };
    // Without a band every window holds everything, so one of them will do.
    let is_constant = behind == len - 1 && (ahead + 1) * channels == values.len();
    behind = if is_constant { 0 } else { behind };
    let (width, windows) = (behind + 1 + ahead, if is_constant { 1 } else { len });
    into.resize(((windows + width).max(len) * channels).div_ceil(LANES) + 1);
    let into = into.as_flattened_mut();
    let (before, rest) = into.split_at_mut(behind * channels);
    let (middle, after) = rest.split_at_mut(values.len().min(rest.len()));
    before.fill(neutral);
    middle.copy_from_slice(&values[..middle.len()]);
    after.fill(neutral);
    let mut span = 1;
    while span < width {
        let step = span.min(width - span);
        span += step;
        let cells = Cell::from_mut(&mut *into).as_slice_of_cells();
        let count = ((windows + width - span) * channels).div_ceil(LANES);
        let ahead = cells[step * channels..].as_chunks::<LANES>().0;
        for (here, there) in cells.as_chunks::<LANES>().0[..count].iter().zip(ahead) {
            let own = f64x8::from_fn(
                simd,
                #[inline(always)]
                |lane| here[lane].get(),
            );
            let other = f64x8::from_fn(
                simd,
                #[inline(always)]
                |lane| there[lane].get(),
            );
            let both = if IS_HIGH { own.max(other) } else { own.min(other) };
            for (cell, value) in here.iter().zip(both.to_array()) {
                cell.set(value);
            }
        }
    }
    let mut filled = windows * channels;
    while filled < len * channels {
        into.copy_within(..filled.min(len * channels - filled), filled);
        filled *= 2;
    }
}

/// How a gap between two values is first priced, in bounds and in guesses.
pub fn gap_cost(elastic: &Elastic) -> Cost {
    elastic.scoring().warping_cost().unwrap_or(Cost::Absolute)
}

/// One query's envelopes, for targets of some lengths.
#[derive(Default)]
pub struct Bounds {
    reach: (usize, usize),
    /// The range of the query that each column can meet.
    pub outer: Envelope,
    /// For each row, the range that any target has once it is moved into `outer`.
    inner: Envelope,
    target: Envelope,
}

impl Bounds {
    pub fn prepare(
        &mut self,
        query: &[f64],
        channels: usize,
        band: Band,
        lens: &RangeInclusive<usize>,
    ) -> Result<()> {
        memory::require(BOUND_BYTES_PER_VALUE * query.len().max(lens.end() * channels))?;
        let height = query.len() / channels;
        let (shortest, longest) =
            (band.reach(height, *lens.start()), band.reach(height, *lens.end()));
        self.reach = (shortest.0.max(longest.0), shortest.1.max(longest.1));
        self.outer.set([query; 2], channels, (self.reach.1, self.reach.0), *lens.end());
        self.inner.set([self.outer.high(), self.outer.low()], channels, self.reach, height);
        Ok(())
    }

    /// A lower bound on the sum of the query and a target. Its effort depends on `limit`.
    pub fn of(&mut self, pair: &Pair, limit: f64, terms: &mut Terms) -> f64 {
        let Pair { rows, columns, elastic } = *pair;
        let (channels, scoring) = (elastic.channels, elastic.scoring());
        terms.rows.resize(0);
        let Some(cost) = scoring.warping_cost() else {
            terms.columns.resize(0);
            if channels == 1 && self.outer.gaps(None, columns, pair, &mut terms.columns) > 0.0 {
                scoring.bound_columns(terms.columns.as_flattened_mut(), columns);
                return terms.columns.iter().map(|terms| terms.iter().sum::<f64>()).sum();
            }
            return 0.0;
        };
        let cell = |x: &[f64], y: &[f64]| -> f64 {
            x.iter().zip(y).take(channels).map(|(x, y)| cost.of(x - y)).sum()
        };
        terms.last_cell =
            cell(&rows[rows.len() - channels..], &columns[columns.len() - channels..]);
        let is_one_cell = rows.len() + columns.len() == 2 * channels;
        let mut sum = terms.last_cell + if is_one_cell { 0.0 } else { cell(rows, columns) };
        sum += self.outer.gaps(None, columns, pair, &mut terms.columns);
        if PROMISING_SHARE * limit < sum && sum <= limit {
            self.target.set([columns; 2], channels, self.reach, rows.len() / channels);
            sum += self.target.gaps(Some(&self.inner), rows, pair, &mut terms.rows);
        }
        sum
    }
}

/// The first step and a last few values are left out.
#[inline(always)]
fn gaps<S: Simd>(
    simd: S,
    values: &[f64],
    [one, other]: [&Envelope; 2],
    channels: usize,
    cost: Cost,
    terms: &mut Lines<f64, LANES>,
) -> f64 {
    let count = values.len().saturating_sub(2 * channels) / LANES;
    terms.resize(count);
    let (terms, values) = (&mut terms[..count], &values[channels..].as_chunks().0[..count]);
    let lows = (
        &one.low()[channels..].as_chunks().0[..count],
        &other.low()[channels..].as_chunks().0[..count],
    );
    let highs = (
        &one.high()[channels..].as_chunks().0[..count],
        &other.high()[channels..].as_chunks().0[..count],
    );
    let mut sum = f64x8::splat(simd, 0.0);
    for at in 0..count {
        let value = f64x8::load_array(simd, values[at]);
        let low = f64x8::load_array(simd, lows.0[at]).min(lows.1[at]);
        let high = f64x8::load_array(simd, highs.0[at]).max(highs.1[at]);
        let term = cost.of_each(value - value.max(low).min(high));
        term.store_array(&mut terms[at]);
        sum += term;
    }
    sum.reduce_sum()
}
