//! Lower bounds on a pair's sum from envelopes, kept in pieces that also bound the rest of a path.
//!
//! Idea: a path crosses every column, and pays there at least the gap between the target and the
//! range of the query within the band. It crosses every row too, and pays at least the gap between
//! the query and the range of the target once that is moved into the query's envelope. No cell
//! costs less than its two gaps together, so the sums add. The first and last cells are known.
//! Source: Keogh and Ratanamahatana (2005) for the columns, Lemire (2009) for the rows; as in Webb
//! and Petitjean (2021), the envelope of the query's envelope stands in for moving the target.
//! Cost: one pass for the columns, and log₂(band) for the rows, eight values at a time.

use std::ops::RangeInclusive;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::lanes::LANES;
use super::pair::Pair;
use super::warping::{Band, Cost};
use crate::runtime::simd;

/// A bound adds its terms in another order than the table, so it must pass a limit by this factor.
pub const MARGIN: f64 = 1.0 + 1e-6;
/// If the columns give less than this share of the limit, the rows seldom make up the rest.
const PROMISING_SHARE: f64 = 0.25;

/// The least and greatest value in a window about each position, with channels varying fastest.
#[derive(Default)]
pub struct Envelope {
    pub low: Vec<f64>,
    pub high: Vec<f64>,
}

impl Envelope {
    /// Takes the least of `lows` and the greatest of `highs`, for `len` positions.
    fn set(
        &mut self,
        [lows, highs]: [&[f64]; 2],
        channels: usize,
        (behind, ahead): (usize, usize),
        len: usize,
    ) {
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
    into: &mut Vec<f64>,
) {
    let neutral = if IS_HIGH { f64::NEG_INFINITY } else { f64::INFINITY };
    // Without a band every window holds everything, so one of them will do.
    let is_constant = behind == len - 1 && (ahead + 1) * channels == values.len();
    behind = if is_constant { 0 } else { behind };
    let (width, windows) = (behind + 1 + ahead, if is_constant { 1 } else { len });
    into.clear();
    into.resize(behind * channels, neutral);
    into.extend_from_slice(values);
    into.resize((windows + width) * channels + LANES, neutral);
    let mut span = 1;
    while span < width {
        let step = span.min(width - span);
        span += step;
        let cells = into.as_mut_slice();
        for start in (0..(windows + width - span) * channels).step_by(LANES) {
            let both = &mut cells[start..][..step * channels + LANES];
            let here = f64x8::from_slice(simd, &both[..LANES]);
            let there = f64x8::from_slice(simd, &both[step * channels..]);
            if IS_HIGH { here.max(there) } else { here.min(there) }.store_slice(&mut both[..LANES]);
        }
    }
    into.truncate(windows * channels);
    while into.len() < len * channels {
        into.extend_from_within(..into.len().min(len * channels - into.len()));
    }
}

/// The terms of a bound, each for eight values, from the second step to the last but one.
#[derive(Default)]
pub struct Terms {
    pub columns: Vec<f64>,
    pub rows: Vec<f64>,
    pub last_cell: f64,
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
    ) {
        let height = query.len() / channels;
        let (shortest, longest) =
            (band.reach(height, *lens.start()), band.reach(height, *lens.end()));
        self.reach = (shortest.0.max(longest.0), shortest.1.max(longest.1));
        self.outer.set([query; 2], channels, (self.reach.1, self.reach.0), *lens.end());
        self.inner.set([&self.outer.high, &self.outer.low], channels, self.reach, height);
    }

    /// A lower bound on the sum of the query and a target. It stops once it passes `limit`.
    pub fn of(&mut self, pair: &Pair, limit: f64, terms: &mut Terms) -> f64 {
        let Pair { rows, columns, channels, warping } = *pair;
        let cell = |x: &[f64], y: &[f64]| -> f64 {
            x.iter().zip(y).take(channels).map(|(x, y)| warping.cost.of(x - y)).sum()
        };
        terms.rows.clear();
        terms.last_cell =
            cell(&rows[rows.len() - channels..], &columns[columns.len() - channels..]);
        let is_one_cell = rows.len() + columns.len() == 2 * channels;
        let mut sum = terms.last_cell + if is_one_cell { 0.0 } else { cell(rows, columns) };
        let gaps = |values, envelope: &Envelope, room, terms: &mut Vec<f64>| dispatch!(simd::level(), simd => gaps(simd, values, envelope, channels, warping.cost, room, terms));
        sum += gaps(columns, &self.outer, limit - sum, &mut terms.columns);
        if PROMISING_SHARE * limit < sum && sum <= limit {
            self.target.set([columns; 2], channels, self.reach, rows.len() / channels);
            dispatch!(simd::level(), _ => {
                for (low, &inner) in self.target.low.iter_mut().zip(&self.inner.low) {
                    *low = if inner < *low { inner } else { *low };
                }
                for (high, &inner) in self.target.high.iter_mut().zip(&self.inner.high) {
                    *high = if inner > *high { inner } else { *high };
                }
            });
            sum += gaps(rows, &self.target, limit - sum, &mut terms.rows);
        }
        sum
    }
}

/// Sums the costs of reaching an envelope, until they pass `room`. A last few values are left out.
#[inline(always)]
fn gaps<S: Simd>(
    simd: S,
    values: &[f64],
    envelope: &Envelope,
    channels: usize,
    cost: Cost,
    room: f64,
    terms: &mut Vec<f64>,
) -> f64 {
    let inside = values.get(channels..values.len() - channels).unwrap_or_default();
    let [values, lows, highs] = [inside, &envelope.low[channels..], &envelope.high[channels..]]
        .map(|all| all.as_chunks::<LANES>().0);
    terms.resize(values.len(), 0.0);
    let mut sum = 0.0;
    for (term, (&value, (&low, &high))) in
        terms.iter_mut().zip(values.iter().zip(lows.iter().zip(highs)))
    {
        let value = f64x8::load_array(simd, value);
        *term = cost.of_each(value - value.max(low).min(high)).reduce_sum();
        sum += *term;
        if sum > room {
            break;
        }
    }
    sum
}
