//! A block of the alignment table of one pair, with SIMD along its anti-diagonals.
//!
//! Idea: each lane holds one row of a strip, and runs one column behind the row above it. A cell's
//! three neighbours are then in the two previous steps, which stay in registers. The rows are dealt
//! out to the vectors in turn, from the lowest up, so a row's upper neighbour is in the same lane of
//! the next vector, and only one vector of a step needs its lanes shifted.
//! Source: Wozniak (1997) for the wavefront; Farrar (2007) for dealing the rows out.
//! Cost: one step for each cell of the band, and memory for the edges of the block.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::pair::Pair;
use super::rule::{Lanes, warp};
use super::warping::Cost;
use crate::distance::blocks;
use crate::error::Result;
use crate::runtime::{Pulse, simd};

/// The vectors in a strip, and the most rows that they hold at any SIMD level.
const VECTORS: usize = 4;
pub const MAX_STRIP: usize = 8 * VECTORS;
/// A band of up to this many diagonals would leave most lanes idle, and is done a cell at a time.
const MAX_SCALAR_DIAGONALS: usize = 7;

pub struct Wavefront<'a> {
    rows: &'a [f64],
    columns: Dealt,
    channels: usize,
    cost: Cost,
    /// Differences are multiplied by this.
    scale: f64,
    /// A cell above this may be given any larger value.
    limit: f64,
    pub height: usize,
    pub width: usize,
    pub reach: (usize, usize),
}

/// A series between margins of `MAX_STRIP`. Each channel is dealt out to `VECTORS` piles, so that
/// the values which one vector meets lie side by side.
struct Dealt {
    values: Vec<f64>,
    pile_len: usize,
}

impl Dealt {
    fn new(series: &[f64], channels: usize) -> Self {
        let pile_len = (series.len() / channels + 2 * MAX_STRIP).div_ceil(VECTORS);
        let mut dealt = Self { values: vec![0.0; channels * VECTORS * pile_len], pile_len };
        for channel in 0..channels {
            for (position, step) in (MAX_STRIP..).zip(series.chunks_exact(channels)) {
                let place = dealt.place(position) + dealt.start_of(channel);
                dealt.values[place] = step[channel];
            }
        }
        dealt
    }

    #[inline(always)]
    fn start_of(&self, channel: usize) -> usize {
        channel * VECTORS * self.pile_len
    }

    /// Where a position lies within its channel. Positions count from the start of the margin.
    #[inline(always)]
    fn place(&self, position: usize) -> usize {
        position % VECTORS * self.pile_len + position / VECTORS
    }

    #[inline(always)]
    fn load<S: Simd, V: Lanes<S>>(&self, simd: S, channel: usize, place: usize) -> V {
        let start = self.start_of(channel) + place;
        V::from_slice(simd, &self.values[start..start + V::LEN])
    }
}

/// The cells of a block, as the steps of each strip left them.
#[derive(Default)]
pub struct Record {
    lanes: usize,
    /// The columns of each strip, and where its cells start.
    strips: Vec<(Range<usize>, usize)>,
    /// It never shrinks, so that it is zeroed only once.
    cells: Vec<f64>,
    used: usize,
}

impl Record {
    pub fn clear(&mut self) {
        self.strips.clear();
        self.used = 0;
    }

    /// Makes room for all the steps of the next strip.
    fn add_strip(&mut self, lanes: usize, columns: Range<usize>) -> &mut [f64] {
        let first = self.used;
        (self.lanes, self.used) = (lanes, first + (columns.len() + lanes - 1) * lanes);
        self.strips.push((columns, first));
        self.cells.resize(self.cells.len().max(self.used), 0.0);
        &mut self.cells[first..self.used]
    }

    /// `row` counts from the top of the block, and `column` from the edge of the whole table.
    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        let (columns, first) = &self.strips[row >> self.lanes.trailing_zeros()];
        if !columns.contains(&column) {
            return f64::INFINITY;
        }
        let row = row & (self.lanes - 1);
        self.cells[first + (column - columns.start + row) * self.lanes + slot(row, self.lanes)]
    }
}

/// Some rows, and those columns of a block that their band touches.
struct Strip<'a> {
    first_row: usize,
    first_column: usize,
    /// The cells above the strip and to its left, which become its last row and last column.
    top: &'a mut [f64],
    left: &'a mut [f64],
    corner: f64,
    record: Option<&'a mut [f64]>,
}

impl<'a> Wavefront<'a> {
    pub fn new(pair: &Pair<'a>, scale: f64, limit: f64) -> Self {
        let Pair { rows, columns, channels, warping } = *pair;
        let (height, width) = (rows.len() / channels, columns.len() / channels);
        let columns = Dealt::new(columns, channels);
        let reach = warping.band.reach(height, width);
        Self { rows, columns, channels, cost: warping.cost, scale, limit, height, width, reach }
    }

    pub fn diagonals(&self) -> usize {
        self.reach.0 + 1 + self.reach.1
    }

    /// Turns the cells above a block (`top`, from its corner on) and to its left into its last row
    /// and last column.
    pub fn fill(
        &self,
        (first_row, first_column): (usize, usize),
        top: &mut [f64],
        left: &mut [f64],
        mut record: Option<&mut Record>,
        pulse: &mut Pulse,
    ) -> Result<()> {
        let level = simd::level();
        let is_scalar = self.diagonals() <= MAX_SCALAR_DIAGONALS;
        let is_plain = self.channels == 1 && self.cost == Cost::Squared && self.scale == 1.0;
        let lanes = if is_scalar { 1 } else { dispatch!(level, simd => strip_rows(simd)) };
        let end = first_column + top.len() - 1;
        let last_way_in = left.iter().rposition(|&cell| cell <= self.limit);
        let last_left = left[left.len() - 1];
        for rows in blocks(0..left.len(), lanes) {
            let start =
                (first_row + rows.start).saturating_sub(self.reach.0).clamp(first_column, end);
            let stop = (first_row + rows.end + self.reach.1).clamp(start, end);
            let cells = &mut top[start - first_column..=stop - first_column];
            if self.limit < f64::INFINITY
                && last_way_in < Some(rows.start)
                && cells.iter().all(|&cell| cell > self.limit)
            {
                top.fill(f64::INFINITY);
                top[0] = last_left;
                left[rows.start..].fill(f64::INFINITY);
                break;
            }
            let record = record.as_deref_mut().map(|record| record.add_strip(lanes, start..stop));
            let corner = std::mem::replace(&mut cells[0], left[rows.end - 1]);
            let (first_row, left) = (first_row + rows.start, &mut left[rows]);
            let strip = Strip {
                first_row,
                first_column: start,
                top: &mut cells[1..],
                left,
                corner,
                record,
            };
            if start == stop {
                // The band passes this block by.
            } else if is_scalar {
                self.one_row(strip);
            } else if is_plain {
                dispatch!(level, simd => self.strip::<_, true>(simd, strip));
            } else {
                dispatch!(level, simd => self.strip::<_, false>(simd, strip));
            }
            if start == stop || stop < end {
                left.fill(f64::INFINITY);
            }
            pulse.spend((stop - start + 2 * lanes) * 8 * self.channels)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn one_row(&self, strip: Strip) {
        let (mut diagonal, mut left) = (strip.corner, strip.left[0]);
        let x = &self.rows[strip.first_row * self.channels..][..self.channels];
        for (column, cell) in (MAX_STRIP + strip.first_column..).zip(&mut *strip.top) {
            let mut cost = 0.0;
            for (channel, &x) in x.iter().enumerate() {
                let y = self.columns.values
                    [self.columns.start_of(channel) + self.columns.place(column)];
                cost += self.cost.of((x - y) * self.scale);
            }
            let earlier = if diagonal < *cell { diagonal } else { *cell };
            left = cost + if earlier < left { earlier } else { left };
            diagonal = std::mem::replace(cell, left);
        }
        strip.left[0] = left;
        if let Some(record) = strip.record {
            record.copy_from_slice(strip.top);
        }
    }

    #[inline(always)]
    fn strip<S: Simd, const IS_PLAIN: bool>(&self, simd: S, mut strip: Strip) {
        let (lanes, height, width) = (strip_rows(simd), strip.left.len(), strip.top.len());
        let outside = S::f64s::splat(simd, f64::INFINITY);
        let rows = &self.rows[strip.first_row * self.channels..];
        let lowest_column = MAX_STRIP + strip.first_column + 1 - lanes;
        let mut front = Front {
            places: std::array::from_fn(|vector| self.columns.place(lowest_column + vector)),
            x: spread(simd, height, |row| rows[row * self.channels]),
            other_channels: Vec::new(),
            lags: spread(simd, lanes, |row| row as f64),
            cells: spread(simd, height, |row| strip.left[row]),
            diagonals: [outside; VECTORS],
        };
        front.diagonals[VECTORS - 1] = outside.slide::<1>(strip.corner);
        for channel in 1..if IS_PLAIN { 1 } else { self.channels } {
            front
                .other_channels
                .push(spread(simd, height, |row| rows[row * self.channels + channel]));
        }
        // At step t, row r is on the diagonal t − 2r of the strip. The band spans these.
        let offset = strip.first_row as isize - strip.first_column as isize;
        let band = (offset - self.reach.0 as isize, offset + self.reach.1 as isize);
        // Between these steps, every lane is within both the block and the band.
        let steps = width + height - 1;
        let first = (lanes - 1).max((band.0 + 2 * (lanes as isize - 1)).max(0) as usize).min(steps);
        let last =
            if height < lanes { first } else { width.min((band.1 + 1).max(0) as usize).max(first) };
        for step in 0..first {
            self.step::<S, _, IS_PLAIN>(&mut front, &mut strip, step, Some(band));
        }
        for step in first..last {
            self.step::<S, _, IS_PLAIN>(&mut front, &mut strip, step, None);
        }
        for step in last..steps {
            self.step::<S, _, IS_PLAIN>(&mut front, &mut strip, step, Some(band));
        }
        let cells = gather(front.cells);
        for (row, cell) in strip.left.iter_mut().enumerate() {
            *cell = cells[slot(row, lanes)];
        }
    }

    /// Moves every row on by one column. `band` is given if some lane may be out of bounds.
    #[inline(always)]
    fn step<S: Simd, V: Lanes<S>, const IS_PLAIN: bool>(
        &self,
        front: &mut Front<V>,
        strip: &mut Strip,
        step: usize,
        band: Option<(isize, isize)>,
    ) {
        let (simd, lanes) = (front.x[0].token(), V::LEN * VECTORS);
        let mut costs = front.x;
        for (cost, &place) in costs.iter_mut().zip(&front.places) {
            let difference = *cost - self.columns.load::<S, V>(simd, 0, place);
            *cost = if IS_PLAIN {
                difference * difference
            } else {
                self.cost.of_each(difference * self.scale)
            };
        }
        if !IS_PLAIN {
            for (channel, x) in (1..).zip(&front.other_channels) {
                for ((cost, &x), &place) in costs.iter_mut().zip(x).zip(&front.places) {
                    let y: V = self.columns.load(simd, channel, place);
                    *cost += self.cost.of_each((x - y) * self.scale);
                }
            }
        }
        let [first, second, third, fourth] = front.places;
        front.places = [second, third, fourth, first + 1];
        let above = V::splat(simd, strip.top.get(step).copied().unwrap_or(f64::INFINITY));
        let [first, second, third, fourth] = front.cells;
        let ups = [second, third, fourth, first.slide::<1>(above)];
        for (vector, cost) in costs.into_iter().enumerate() {
            let (left, up) = (front.cells[vector], ups[vector]);
            let mut cell = warp(cost, front.diagonals[vector], up, left);
            if let Some((lowest, highest)) = band {
                let column = V::splat(simd, step as isize as f64) - front.lags[vector];
                let diagonal = column - front.lags[vector];
                let is_in_band = diagonal.simd_ge(lowest as f64) & diagonal.simd_le(highest as f64);
                cell = is_in_band.select(cell, V::splat(simd, f64::INFINITY));
                // Outside the block, a lane holds the cell at its edge.
                cell = (column.simd_ge(0.0) & column.simd_lt(strip.top.len() as f64))
                    .select(cell, left);
            }
            (front.cells[vector], front.diagonals[vector]) = (cell, up);
        }
        let height = strip.left.len();
        if band.is_none() {
            strip.top[step + 1 - lanes] = front.cells[0][0];
        } else if step + 1 >= height {
            strip.top[step + 1 - height] = if height == lanes {
                front.cells[0][0]
            } else {
                gather(front.cells)[slot(height - 1, lanes)]
            };
        }
        if let Some(record) = &mut strip.record {
            record[step * lanes..][..lanes].copy_from_slice(&gather(front.cells)[..lanes]);
        }
    }
}

/// What each row of a strip holds between steps.
struct Front<V> {
    /// Where each vector finds its next columns.
    places: [usize; VECTORS],
    x: [V; VECTORS],
    other_channels: Vec<[V; VECTORS]>,
    /// How many columns it runs behind the first row.
    lags: [V; VECTORS],
    cells: [V; VECTORS],
    diagonals: [V; VECTORS],
}

#[inline(always)]
fn strip_rows<S: Simd>(_: S) -> usize {
    S::f64s::LEN * VECTORS
}

/// Where a row of a strip lies, if its vectors are laid end to end.
#[inline(always)]
fn slot(row: usize, lanes: usize) -> usize {
    let from_below = lanes - 1 - row;
    from_below % VECTORS * (lanes / VECTORS) + from_below / VECTORS
}

/// One value for each of `height` rows.
#[inline(always)]
fn spread<S: Simd>(simd: S, height: usize, of_row: impl Fn(usize) -> f64) -> [S::f64s; VECTORS] {
    let mut values = [0.0; MAX_STRIP];
    for row in 0..height {
        values[slot(row, strip_rows(simd))] = of_row(row);
    }
    let mut vectors = [S::f64s::splat(simd, 0.0); VECTORS];
    for (vector, values) in vectors.iter_mut().zip(values.chunks_exact(S::f64s::LEN)) {
        *vector = S::f64s::from_slice(simd, values);
    }
    vectors
}

#[inline(always)]
fn gather<S: Simd, V: Lanes<S>>(vectors: [V; VECTORS]) -> [f64; MAX_STRIP] {
    let mut values = [0.0; MAX_STRIP];
    for (vector, values) in vectors.into_iter().zip(values.chunks_exact_mut(V::LEN)) {
        vector.store_slice(values);
    }
    values
}
