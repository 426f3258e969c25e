//! Some rows of the table of one pair, with SIMD along their anti-diagonals.
//!
//! Idea: each lane holds one row, and runs one column behind the row above it. A cell's three
//! neighbours are then in the two previous steps, which stay in registers. The rows go to four
//! vectors in turn, from the lowest up, so a row's upper neighbour is in the same lane of the next
//! vector, and only one vector of a step needs its lanes shifted.
//! Source: Wozniak (1997) for the wavefront; Farrar (2007) for striping the rows.
//! Cost: one step for each column, and one more for each row.

use fearless_simd::prelude::*;

use super::prices::{Prices, point, price_round, price_warping, store_channel};
use super::recurrence::{OPEN, Recurrence, step_of};
use super::step::{Lanes, Point, Step};
use super::stripes::{MAX_STRIP, Striped, VECTORS, gather, slot, spread, strip_rows};

/// Some rows, and those columns of a block that their band touches.
pub struct Strip<'a> {
    /// The two whole series, and how far the band reaches before and after the main diagonal.
    pub rows: &'a [f64],
    pub columns: &'a Striped,
    pub reach: (usize, usize),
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
    /// The step at which it enters both the block and the band, and the one at which it leaves the
    /// block. At other steps it holds its cell.
    entries: [V; VECTORS],
    exits: [V; VECTORS],
    /// The step at which it is on the main diagonal.
    origins: [V; VECTORS],
    cells: [V; VECTORS],
    diagonals: [V; VECTORS],
}

/// `VECTORS` steps, from step `first` on.
struct Round<'a, V, R> {
    recurrence: R,
    xs: &'a [Step<'a, V>; VECTORS],
    first: usize,
    /// The first channel of the columns that they meet, after that of the column before them.
    firsts: [V; 2 * VECTORS],
    /// With several channels, the prices of each step and vector, which are worked out beforehand.
    prices: Option<&'a Prices<V>>,
}

impl Strip<'_> {
    /// With `ONE_CHANNEL`, `channels` must be 1.
    #[inline(always)]
    pub fn fill<S: Simd, R: Recurrence, const ONE_CHANNEL: bool>(
        mut self,
        simd: S,
        recurrence: R,
        channels: usize,
    ) {
        let (lanes, height, width) = (strip_rows(simd), self.left.len(), self.top.len());
        let value = |row: usize, channel: usize| {
            // Row 0 here is the one before the strip, which is zero if there is none.
            let place = ((self.first_row + row) * channels + channel).wrapping_sub(channels);
            self.rows.get(place).copied().unwrap_or(0.0)
        };
        let nows = spread(simd, height, |row| value(row + 1, 0));
        let befores = if R::IS_WARPING { nows } else { spread(simd, height, |row| value(row, 0)) };
        // The further channels of eight vectors: of the rows before and now, and of the columns.
        let others = (channels - 1) * S::f64s::LEN;
        let (mut other_xs, mut other_ys) = (vec![0.0; 8 * others], vec![0.0; 8 * others]);
        for channel in 1..channels {
            for ahead in 0..2 {
                let vectors = spread(simd, height, |row| value(row + ahead, channel));
                store_channel(&vectors, channel, &mut other_xs[ahead * VECTORS * others..], others);
            }
        }
        let mut xs = [step_of(recurrence, Point::single(nows[0]), Point::single(nows[0])); VECTORS];
        for (vector, x) in xs.iter_mut().enumerate() {
            let now = point(nows[vector], &other_xs, VECTORS + vector, others);
            *x = step_of(recurrence, now, point(befores[vector], &other_xs, vector, others));
        }

        // At step t, row r is in the column t − r and on the diagonal t − 2r. The band spans these.
        let offset = self.first_row as isize - self.first_column as isize;
        let band = offset - self.reach.0 as isize..offset + self.reach.1 as isize + 1;
        let (outside, delays) =
            (S::f64s::splat(simd, f64::INFINITY), spread(simd, lanes, |row| row as f64));
        let mut front = Front {
            entries: delays,
            exits: delays,
            origins: delays,
            cells: spread(simd, height, |row| self.left[row]),
            diagonals: [outside, outside, outside, outside.slide::<1>(self.corner)],
        };
        for (vector, delay) in delays.into_iter().enumerate() {
            front.entries[vector] = delay.max(delay + delay + band.start as f64);
            front.exits[vector] = delay + width as f64;
            front.origins[vector] = delay + delay + offset as f64;
        }

        // Between these rounds, every lane is within both the block and the band.
        let rounds = (width + height - 1).div_ceil(VECTORS);
        let last_entry = (lanes - 1).max((band.start + 2 * (lanes as isize - 1)).max(0) as usize);
        let first_exit = if height < lanes { 0 } else { width.min(band.end.max(0) as usize) };
        let first = last_entry.div_ceil(VECTORS).min(rounds);
        // With several channels, only DTW's prices are cheap enough for the edges' tests to show.
        let last =
            if ONE_CHANNEL || R::IS_WARPING { (first_exit / VECTORS).max(first) } else { first };
        let mut prices = [[outside; 4]; VECTORS * VECTORS];
        for (edge, inner) in [(0..first, first..last), (last..rounds, 0..0)] {
            for round in edge {
                self.round::<S, _, R, ONE_CHANNEL, true>(
                    recurrence,
                    &mut front,
                    (&xs, &mut other_ys, &mut prices),
                    round,
                );
            }
            if ONE_CHANNEL || R::IS_WARPING {
                for round in inner {
                    self.round::<S, _, R, ONE_CHANNEL, false>(
                        recurrence,
                        &mut front,
                        (&xs, &mut [], &mut prices),
                        round,
                    );
                }
            }
        }
        let cells = gather(front.cells);
        for (row, cell) in self.left.iter_mut().enumerate() {
            *cell = cells[slot(row, lanes)];
        }
    }

    /// Moves every row on by `VECTORS` columns. At an edge, some lanes may be out of bounds.
    #[inline(always)]
    fn round<S: Simd, V: Lanes<S>, R: Recurrence, const ONE_CHANNEL: bool, const IS_EDGE: bool>(
        &mut self,
        recurrence: R,
        front: &mut Front<V>,
        (xs, other_ys, prices): (&[Step<V>; VECTORS], &mut [f64], &mut Prices<V>),
        round: usize,
    ) {
        let others = if ONE_CHANNEL { 0 } else { xs[0].now.others.len() };
        let (simd, lanes, first) = (front.cells[0].token(), V::LEN * VECTORS, round * VECTORS);
        // One column before those that the lowest vector meets as the round starts.
        let position = MAX_STRIP + self.first_column + first - lanes;
        let firsts = self.columns.vectors::<S, V>(simd, 0, position);
        if !ONE_CHANNEL && R::IS_WARPING {
            price_warping(recurrence, xs, (self.columns, position), prices);
        } else if !ONE_CHANNEL {
            for channel in 1..others / V::LEN + 1 {
                let vectors = self.columns.vectors::<S, V>(simd, channel, position);
                store_channel(&vectors, channel, other_ys, others);
            }
            price_round(recurrence, (xs, front.origins), &firsts, other_ys, first, prices);
        }
        let round =
            Round { recurrence, xs, first, firsts, prices: (!ONE_CHANNEL).then_some(&*prices) };
        // Written out, because a loop of this size would not be unrolled.
        self.step::<S, V, R, IS_EDGE>(front, &round, 0);
        self.step::<S, V, R, IS_EDGE>(front, &round, 1);
        self.step::<S, V, R, IS_EDGE>(front, &round, 2);
        self.step::<S, V, R, IS_EDGE>(front, &round, 3);
    }

    #[inline(always)]
    fn step<S: Simd, V: Lanes<S>, R: Recurrence, const IS_EDGE: bool>(
        &mut self,
        front: &mut Front<V>,
        round: &Round<V, R>,
        turn: usize,
    ) {
        let (simd, lanes, step) = (front.cells[0].token(), V::LEN * VECTORS, round.first + turn);
        let above = if IS_EDGE && step >= self.top.len() { f64::INFINITY } else { self.top[step] };
        let [lowest, second, third, highest] = front.cells;
        let ups = [second, third, highest, lowest.slide::<1>(V::splat(simd, above))];
        let now = V::splat(simd, step as isize as f64);
        for (vector, up) in ups.into_iter().enumerate() {
            let (lag, mut barrier) = (now - front.origins[vector], V::splat(simd, OPEN));
            if IS_EDGE {
                let is_past_band = lag.simd_gt(self.reach.1 as isize as f64);
                barrier = is_past_band.select(V::splat(simd, f64::INFINITY), barrier);
            }
            let from = [front.diagonals[vector], up, front.cells[vector]];
            let (cost, ways) = if let Some(prices) = round.prices {
                let [cost, diagonal, up, left] = prices[turn * VECTORS + vector];
                let ways = if R::IS_WARPING {
                    round.recurrence.arrivals(round.xs[vector], round.xs[vector], lag, from)
                } else {
                    [from[0] + diagonal, from[1] + up, from[2] + left]
                };
                (cost + barrier, ways)
            } else {
                let (before, now) = (round.firsts[turn + vector], round.firsts[turn + vector + 1]);
                let (x, recurrence) = (round.xs[vector], round.recurrence);
                let y = step_of(recurrence, Point::single(now), Point::single(before));
                (recurrence.cost(x, y, barrier), recurrence.arrivals(x, y, lag, from))
            };
            let mut cell = cost + ways[0].min(ways[2]).min(ways[1]);
            if IS_EDGE {
                let is_within =
                    now.simd_ge(front.entries[vector]) & now.simd_lt(front.exits[vector]);
                cell = is_within.select(cell, from[2]);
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
