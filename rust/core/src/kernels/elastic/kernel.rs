//! Compiles the loops for one recurrence, and hides its type, so that all else is compiled once.

use std::sync::Arc;

use fearless_simd::{Level, dispatch, f64x2, prelude::*};

use super::band::Band;
use super::narrow::{MAX_DIAGONALS, pad_columns};
use super::prune::{MARGIN, Pruner};
use super::recurrence::{Recurrence, Scoring, step_of};
use super::step::{Cost, Point};
use super::strip::Strip;
use super::table::{LANES, Rows, Table, Vector, load};
use super::warping::{Warped, Warping, form};
use super::wide::Descent;
use crate::error::Result;
use crate::runtime::{Checkpoint, simd};

/// An elastic distance and its band, for series of a given number of channels.
#[derive(Clone)]
pub struct Elastic {
    pub(super) kernel: Arc<dyn Kernel>,
    pub band: Band,
    pub channels: usize,
    /// The tables of a pair: one, or one for each channel.
    pub tables: usize,
}

impl Elastic {
    pub fn new<R: Recurrence>(recurrence: R, band: Band, channels: usize) -> Self {
        let (kernel, tables): (Arc<dyn Kernel>, _) = if R::SPLITS_CHANNELS {
            (Arc::new(Compiled::<R, true>(recurrence, 1)), channels)
        } else if channels == 1 {
            (Arc::new(Compiled::<R, true>(recurrence, 1)), 1)
        } else {
            (Arc::new(Compiled::<R, false>(recurrence, channels)), 1)
        };
        Self { kernel, band, channels, tables }
    }

    pub fn warping(warping: Warping, band: Band, channels: usize) -> Self {
        fn one_channel<const FORM: u8>(warping: Warping) -> Arc<dyn Kernel> {
            Arc::new(Compiled::<_, true>(Warped::<FORM> { warping, scale: 1.0 }, 1))
        }
        let kernel = match (channels, warping.cost, warping.penalty > 0.0) {
            (1, Cost::Squared, false) => one_channel::<{ form::SQUARED }>(warping),
            (1, Cost::Squared, true) => one_channel::<{ form::SQUARED_WITH_PENALTY }>(warping),
            (1, Cost::Absolute, false) => one_channel::<{ form::ABSOLUTE }>(warping),
            _ => general_warping(warping, 1.0, channels),
        };
        Self { kernel, band, channels, tables: 1 }
    }

    #[inline]
    pub fn scoring(&self) -> &dyn Scoring {
        self.kernel.scoring()
    }

    /// Whether the last cell is a sum of squares, which leaves `f64` sooner than the distance.
    pub fn is_squared(&self) -> bool {
        self.scoring().warping_cost() == Some(Cost::Squared)
    }

    /// Squared DTW, as if both series were `scale` times as large.
    pub fn rescaled(&self, scale: f64) -> Self {
        let penalty = self.scoring().detour_cost() * scale * scale;
        let warping = Warping { cost: Cost::Squared, penalty };
        Self { kernel: general_warping(warping, scale, self.channels), ..*self }
    }

    /// The channels in each table.
    #[inline]
    pub fn table_channels(&self) -> usize {
        if self.tables == 1 { self.channels } else { 1 }
    }

    /// The values of a series that one of the tables compares.
    #[inline]
    pub fn part<'a>(&self, values: &'a [f64], table: usize, spare: &'a mut Vec<f64>) -> &'a [f64] {
        if self.tables == 1 {
            return values;
        }
        spare.clear();
        spare.extend(values[table..].iter().step_by(self.channels));
        spare
    }
}

fn general_warping(warping: Warping, scale: f64, channels: usize) -> Arc<dyn Kernel> {
    Arc::new(Compiled::<_, false>(Warped::<{ form::GENERAL }> { warping, scale }, channels))
}

/// The last cell of each lane, and the distance that it stands for.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Totals {
    pub sums: Vector,
    pub distances: Vector,
}

/// Rows to measure against the columns of a [`Table`].
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub rows: Rows<'a>,
    /// A greater distance may be given as any value above this.
    pub limit: f64,
}

/// Jobs come in batches, since a short one takes little longer than a call.
pub struct Batch<'a> {
    pub band: Band,
    pub jobs: &'a [Job<'a>],
    pub totals: &'a mut [Totals],
    pub pruner: Option<&'a mut Pruner>,
}

pub trait Kernel: Send + Sync {
    fn scoring(&self) -> &dyn Scoring;

    fn fill_lanes(&self, table: &mut Table, batch: Batch, at: &mut Checkpoint) -> Result<()>;

    fn fill_strip(&self, level: Level, strip: Strip);

    /// `Recurrence::arrivals`, for the cell at `[row, column]` of two series.
    fn arrivals(&self, series: [&[f64]; 2], cell: [usize; 2], from: [f64; 3]) -> [f64; 3];
}

/// A recurrence and the number of channels in its table.
struct Compiled<R, const ONE_CHANNEL: bool>(R, usize);

impl<R: Recurrence, const ONE_CHANNEL: bool> Compiled<R, ONE_CHANNEL> {
    #[inline(always)]
    fn channels(&self) -> usize {
        if ONE_CHANNEL { 1 } else { self.1 }
    }

    #[inline(always)]
    fn fill_lanes_at<S: Simd>(
        &self,
        simd: S,
        table: &mut Table,
        Job { rows, limit }: Job,
        band: Band,
        pruner: Option<&mut Pruner>,
        checkpoint: &mut Checkpoint,
    ) -> Result<Totals> {
        let (recurrence, channels) = (self.0, self.channels());
        let (height, lens) = (rows.height(channels), table.columns.lens);
        if table.fitted_height.replace(height) != Some(height) {
            table.fit_band(simd, band, height);
            if ONE_CHANNEL && table.diagonals() <= MAX_DIAGONALS {
                pad_columns(simd, recurrence, table, height);
            }
        }
        let mut limits = None;
        if limit < f64::INFINITY {
            let margin = if pruner.is_some() { MARGIN } else { 1.0 };
            let mut each = [0.0; LANES];
            for (own, len) in each.iter_mut().zip(lens) {
                *own = if len > 0 {
                    recurrence.sum_limit(limit, [height, len]) * margin
                } else {
                    -1.0
                };
            }
            limits = Some(load(simd, each));
        }
        let descent = Descent { recurrence, channels, rows, limits, pruner };
        let sums = 'filled: {
            if ONE_CHANNEL
                && table.diagonals() <= MAX_DIAGONALS
                && let Rows::Shared(values, _) = rows
            {
                break 'filled descent.fill_narrow(simd, table, values, checkpoint)?;
            }
            // As many rows at once as the level's registers hold.
            if const { S::f64s::LEN == 8 } {
                descent.fill_wide::<4>(simd, table, checkpoint)?
            } else if const { S::f64s::LEN == 4 } {
                descent.fill_wide::<2>(simd, table, checkpoint)?
            } else {
                descent.fill_wide::<1>(simd, table, checkpoint)?
            }
        };
        if recurrence.warping_cost() == Some(Cost::Squared) {
            return Ok(Totals { sums, distances: load(simd, sums).sqrt().to_array() });
        }
        let mut distances = sums;
        for (distance, len) in distances.iter_mut().zip(lens) {
            *distance = recurrence.distance(*distance, [height, len]);
        }
        Ok(Totals { sums, distances })
    }

    #[inline(always)]
    fn arrivals_at<S: Simd>(
        &self,
        simd: S,
        series: [&[f64]; 2],
        [row, column]: [usize; 2],
        from: [f64; 3],
    ) -> [f64; 3] {
        let channels = self.channels();
        let splat = |value: f64| f64x2::splat(simd, value);
        // The row and the column, each before and now.
        let places = [(0, row), (0, row + 1), (1, column), (1, column + 1)];
        let value = |(side, end): (usize, usize), channel: usize| {
            end.checked_sub(1).map_or(0.0, |step| series[side][step * channels + channel])
        };
        let others = places.map(|place| -> Vec<f64> {
            (1..channels).flat_map(|channel| [value(place, channel); 2]).collect()
        });
        let point = |at: usize| Point { first: splat(value(places[at], 0)), others: &others[at] };
        let (x, y) = (step_of(self.0, point(1), point(0)), step_of(self.0, point(3), point(2)));
        let lag = splat(column as f64 - row as f64);
        self.0.arrivals(x, y, lag, from.map(splat)).map(|way| way[0])
    }
}

impl<R: Recurrence, const ONE_CHANNEL: bool> Kernel for Compiled<R, ONE_CHANNEL> {
    fn scoring(&self) -> &dyn Scoring {
        &self.0
    }

    fn fill_lanes(&self, table: &mut Table, batch: Batch, at: &mut Checkpoint) -> Result<()> {
        let Batch { band, jobs, totals, mut pruner } = batch;
        dispatch!(simd::level(), simd => {
            for (&job, totals) in jobs.iter().zip(totals) {
                *totals = self.fill_lanes_at(simd, table, job, band, pruner.as_deref_mut(), at)?;
            }
            Ok(())
        })
    }

    fn fill_strip(&self, level: Level, strip: Strip) {
        dispatch!(level, simd => strip.fill::<_, R, ONE_CHANNEL>(simd, self.0, self.channels()));
    }

    fn arrivals(&self, series: [&[f64]; 2], cell: [usize; 2], from: [f64; 3]) -> [f64; 3] {
        dispatch!(simd::level(), simd => self.arrivals_at(simd, series, cell, from))
    }
}
