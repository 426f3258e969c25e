//! Some rows of the table of one pair, with SIMD along their anti-diagonals.
//!
//! Idea: each lane holds one row, and runs one column behind the row above it. A cell's three
//! neighbours are then in the two previous steps, which stay in registers. The rows are dealt out
//! to the vectors in turn, from the lowest up, so a row's upper neighbour is in the same lane of the
//! next vector, and only one vector of a step needs its lanes shifted.
//! Source: Wozniak (1997) for the wavefront; Farrar (2007) for dealing the rows out.
//! Cost: one step for each column, and one more for each row.

use fearless_simd::prelude::*;

use super::rule::{Lanes, warp};
use super::warping::Cost;
use super::wavefront::Wavefront;

/// The vectors of a step, which is also the number of steps in a round.
const VECTORS: usize = 4;
/// The most rows of a strip at any SIMD level.
pub const MAX_STRIP: usize = 8 * VECTORS;

/// A series between margins. Each channel is dealt out to `VECTORS` piles, so that the values which
/// one vector meets lie side by side.
pub struct Dealt {
    values: Vec<f64>,
    pile_len: usize,
}

impl Dealt {
    pub fn new(series: &[f64], channels: usize) -> Self {
        // The last round may overshoot.
        let pile_len = (series.len() / channels + 2 * MAX_STRIP) / VECTORS + 2;
        let mut dealt = Self { values: vec![0.0; channels * VECTORS * pile_len], pile_len };
        for channel in 0..channels {
            for (position, step) in (MAX_STRIP..).zip(series.chunks_exact(channels)) {
                let place = dealt.place(channel, position);
                dealt.values[place] = step[channel];
            }
        }
        dealt
    }

    /// Positions count from the start of the margin.
    #[inline(always)]
    fn place(&self, channel: usize, position: usize) -> usize {
        (channel * VECTORS + position % VECTORS) * self.pile_len + position / VECTORS
    }

    /// `len` values from each pile, the first of which is at `position`.
    #[inline(always)]
    fn piles(&self, channel: usize, position: usize, len: usize) -> [&[f64]; VECTORS] {
        let mut piles = [&[][..]; VECTORS];
        for (position, pile) in (position..).zip(&mut piles) {
            *pile = &self.values[self.place(channel, position)..][..len];
        }
        piles
    }
}

/// Some rows, and those columns of a block that their band touches.
pub struct Strip<'a> {
    pub first_row: usize,
    pub first_column: usize,
    /// The cells above the strip and to its left, which become its last row and last column.
    pub top: &'a mut [f64],
    pub left: &'a mut [f64],
    pub corner: f64,
    /// Room for the cells of `most_steps` steps, each in the order of `slot`.
    pub record: Option<&'a mut [f64]>,
}

/// What each row of a strip holds between steps.
struct Front<V> {
    x: [V; VECTORS],
    /// The steps at which it enters and leaves both the block and the band. At other steps it holds
    /// its cell. Just past the band, that makes a cell's upper neighbour a copy of its diagonal one,
    /// which changes neither its value nor its path.
    entries: [V; VECTORS],
    exits: [V; VECTORS],
    cells: [V; VECTORS],
    diagonals: [V; VECTORS],
}

impl Strip<'_> {
    /// A plain table has one channel, the squared cost and no scale.
    #[inline(always)]
    pub fn fill<S: Simd, const IS_PLAIN: bool>(mut self, simd: S, table: &Wavefront) {
        let (lanes, height, width) = (strip_rows(simd), self.left.len(), self.top.len());
        let channels = if IS_PLAIN { 1 } else { table.channels };
        let rows = &table.rows[self.first_row * channels..];
        let mut other_xs = Vec::new();
        for channel in 1..channels {
            other_xs.push(spread(simd, height, |row| rows[row * channels + channel]));
        }
        // At step t, row r is in the column t − r and on the diagonal t − 2r. The band spans these.
        let offset = self.first_row as isize - self.first_column as isize;
        let band = offset - table.reach.0 as isize..offset + table.reach.1 as isize + 1;
        let (outside, lags) =
            (S::f64s::splat(simd, f64::INFINITY), spread(simd, lanes, |row| row as f64));
        let mut front = Front {
            x: spread(simd, height, |row| rows[row * channels]),
            entries: lags,
            exits: lags,
            cells: spread(simd, height, |row| self.left[row]),
            diagonals: [outside, outside, outside, outside.slide::<1>(self.corner)],
        };
        for (vector, lag) in lags.into_iter().enumerate() {
            front.entries[vector] = lag.max(lag + lag + band.start as f64);
            front.exits[vector] = (lag + width as f64).min(lag + lag + band.end as f64);
        }

        // Between these rounds, every lane is within both the block and the band.
        let rounds = (width + height - 1).div_ceil(VECTORS);
        let last_entry = (lanes - 1).max((band.start + 2 * (lanes as isize - 1)).max(0) as usize);
        let first_exit = if height < lanes { 0 } else { width.min(band.end.max(0) as usize) };
        let first = last_entry.div_ceil(VECTORS).min(rounds);
        let last = (first_exit / VECTORS).max(first);
        for round in 0..first {
            self.round::<S, _, IS_PLAIN, true>(table, &mut front, &other_xs, round);
        }
        for round in first..last {
            self.round::<S, _, IS_PLAIN, false>(table, &mut front, &other_xs, round);
        }
        for round in last..rounds {
            self.round::<S, _, IS_PLAIN, true>(table, &mut front, &other_xs, round);
        }

        let cells = gather(front.cells);
        for (row, cell) in self.left.iter_mut().enumerate() {
            let reaches_edge = band.end + row as isize >= width as isize;
            *cell = if reaches_edge { cells[slot(row, lanes)] } else { f64::INFINITY };
        }
    }

    /// Moves every row on by `VECTORS` columns. At an edge, some lanes may be out of bounds.
    #[inline(always)]
    fn round<S: Simd, V: Lanes<S>, const IS_PLAIN: bool, const IS_EDGE: bool>(
        &mut self,
        table: &Wavefront,
        front: &mut Front<V>,
        other_xs: &[[V; VECTORS]],
        round: usize,
    ) {
        let (simd, lanes, first) = (front.x[0].token(), V::LEN * VECTORS, round * VECTORS);
        let position = MAX_STRIP + self.first_column + first + 1 - lanes;
        let piles = table.columns.piles(0, position, V::LEN + 1);
        let mut costs = [[V::splat(simd, 0.0); VECTORS]; VECTORS];
        if !IS_PLAIN {
            add_costs(table, &front.x, piles, &mut costs);
            for (channel, x) in (1..).zip(other_xs) {
                add_costs(table, x, table.columns.piles(channel, position, V::LEN + 1), &mut costs);
            }
        }
        // Written out, because a loop of this size would not be unrolled.
        self.step::<S, V, IS_PLAIN, IS_EDGE>(front, piles, &costs, first, 0);
        self.step::<S, V, IS_PLAIN, IS_EDGE>(front, piles, &costs, first, 1);
        self.step::<S, V, IS_PLAIN, IS_EDGE>(front, piles, &costs, first, 2);
        self.step::<S, V, IS_PLAIN, IS_EDGE>(front, piles, &costs, first, 3);
    }

    #[inline(always)]
    fn step<S: Simd, V: Lanes<S>, const IS_PLAIN: bool, const IS_EDGE: bool>(
        &mut self,
        front: &mut Front<V>,
        piles: [&[f64]; VECTORS],
        costs: &[[V; VECTORS]; VECTORS],
        first: usize,
        turn: usize,
    ) {
        let (simd, lanes, step) = (front.x[0].token(), V::LEN * VECTORS, first + turn);
        let above = if IS_EDGE && step >= self.top.len() { f64::INFINITY } else { self.top[step] };
        let [lowest, second, third, highest] = front.cells;
        let ups = [second, third, highest, lowest.slide::<1>(V::splat(simd, above))];
        let now = V::splat(simd, step as isize as f64);
        for (vector, up) in ups.into_iter().enumerate() {
            let (left, difference) =
                (front.cells[vector], front.x[vector] - met::<S, V>(simd, piles, turn + vector));
            let cost = if IS_PLAIN { difference * difference } else { costs[turn][vector] };
            let mut cell = warp(cost, front.diagonals[vector], up, left);
            if IS_EDGE {
                let is_within =
                    now.simd_ge(front.entries[vector]) & now.simd_lt(front.exits[vector]);
                cell = is_within.select(cell, left);
            }
            (front.cells[vector], front.diagonals[vector]) = (cell, up);
        }
        let height = self.left.len();
        if !IS_EDGE {
            self.top[step + 1 - lanes] = front.cells[0][0];
        } else if let Some(cell) = self.top.get_mut((step + 1).wrapping_sub(height)) {
            *cell = if height == lanes {
                front.cells[0][0]
            } else {
                gather(front.cells)[slot(height - 1, lanes)]
            };
        }
        if let Some(record) = &mut self.record {
            record[step * lanes..][..lanes].copy_from_slice(&gather(front.cells)[..lanes]);
        }
    }
}

/// Adds one channel to the costs of each step of a round.
#[inline(always)]
fn add_costs<S: Simd, V: Lanes<S>>(
    table: &Wavefront,
    x: &[V; VECTORS],
    piles: [&[f64]; VECTORS],
    costs: &mut [[V; VECTORS]; VECTORS],
) {
    // Chosen outside the loops, which are then free of branches.
    match (table.cost, table.scale == 1.0) {
        (Cost::Squared, true) => add_costs_of(Cost::Squared, 1.0, x, piles, costs),
        (Cost::Absolute, true) => add_costs_of(Cost::Absolute, 1.0, x, piles, costs),
        (cost, false) => add_costs_of(cost, table.scale, x, piles, costs),
    }
}

#[inline(always)]
fn add_costs_of<S: Simd, V: Lanes<S>>(
    cost: Cost,
    scale: f64,
    x: &[V; VECTORS],
    piles: [&[f64]; VECTORS],
    costs: &mut [[V; VECTORS]; VECTORS],
) {
    let simd = x[0].token();
    let mut ys = [x[0]; 2 * VECTORS - 1];
    for (ahead, y) in ys.iter_mut().enumerate() {
        *y = met(simd, piles, ahead);
    }
    for turn in 0..VECTORS {
        for vector in 0..VECTORS {
            costs[turn][vector] += cost.of_each((x[vector] - ys[turn + vector]) * scale);
        }
    }
}

/// The columns that a vector meets, `ahead` of those that the first vector meets as a round starts.
#[inline(always)]
fn met<S: Simd, V: Lanes<S>>(simd: S, piles: [&[f64]; VECTORS], ahead: usize) -> V {
    V::from_slice(simd, &piles[ahead % VECTORS][ahead / VECTORS..][..V::LEN])
}

#[inline(always)]
pub fn strip_rows<S: Simd>(_: S) -> usize {
    S::f64s::LEN * VECTORS
}

pub fn most_steps(lanes: usize, columns: usize) -> usize {
    (columns + lanes - 1).next_multiple_of(VECTORS)
}

/// Where a row of a strip lies, if its vectors are laid end to end.
#[inline(always)]
pub fn slot(row: usize, lanes: usize) -> usize {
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
