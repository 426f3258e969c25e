//! The prices of the cells of a round of a `strip`, for series of several channels.
//!
//! The loops over the channels are kept apart from the steps, whose cells can then stay in registers.

use fearless_simd::prelude::*;

use super::recurrence::{OPEN, Recurrence, step_of};
use super::step::{Lanes, Point, Step};
use super::stripes::{Striped, VECTORS};

/// For each cell of a round: its own cost, and the price of each move into it.
pub type Prices<V> = [[V; 4]; VECTORS * VECTORS];

#[inline(always)]
pub fn price_round<S: Simd, V: Lanes<S>>(
    recurrence: impl Recurrence,
    (xs, origins): (&[Step<V>; VECTORS], [V; VECTORS]),
    firsts: &[V; 2 * VECTORS],
    other_ys: &[f64],
    first_step: usize,
    prices: &mut Prices<V>,
) {
    let (free, others) = (V::splat(firsts[0].token(), OPEN), xs[0].now.others.len());
    for ahead in 0..2 * VECTORS - 1 {
        let now = point(firsts[ahead + 1], other_ys, ahead + 1, others);
        let y = step_of(recurrence, now, point(firsts[ahead], other_ys, ahead, others));
        for vector in ahead.saturating_sub(VECTORS - 1)..VECTORS.min(ahead + 1) {
            let (x, turn) = (xs[vector], ahead - vector);
            let lag = -origins[vector] + (first_step + turn) as isize as f64;
            let [diagonal, up, left] = recurrence.arrivals(x, y, lag, [free; 3]);
            prices[turn * VECTORS + vector] = [recurrence.cost(x, y, free), diagonal, up, left];
        }
    }
}

/// DTW's costs add over the channels, so the whole round can take one channel at a time. Its
/// moves cost the same everywhere, so their prices are left unset.
#[inline(always)]
pub fn price_warping<S: Simd, V: Lanes<S>>(
    recurrence: impl Recurrence,
    xs: &[Step<V>; VECTORS],
    (columns, position): (&Striped, usize),
    prices: &mut Prices<V>,
) {
    let simd = xs[0].now.first.token();
    let free = V::splat(simd, OPEN);
    let mut costs = [[free; VECTORS]; VECTORS];
    for channel in 0..xs[0].now.others.len() / V::LEN + 1 {
        let ys = columns.vectors::<S, V>(simd, channel, position);
        for vector in 0..VECTORS {
            let x = Point::single(xs[vector].now.channel(channel));
            for turn in 0..VECTORS {
                let y = Point::single(ys[turn + vector + 1]);
                let (x, y) = (step_of(recurrence, x, x), step_of(recurrence, y, y));
                costs[turn][vector] += recurrence.cost(x, y, free);
            }
        }
    }
    for (prices, &cost) in prices.iter_mut().zip(costs.as_flattened()) {
        prices[0] = cost;
    }
}

/// Puts one further channel of some vectors into `points`, which holds `others` values for each.
#[inline(always)]
pub fn store_channel<S: Simd, V: Lanes<S>>(
    vectors: &[V],
    channel: usize,
    points: &mut [f64],
    others: usize,
) {
    for (number, vector) in vectors.iter().enumerate() {
        vector.store_slice(&mut points[number * others + (channel - 1) * V::LEN..][..V::LEN]);
    }
}

#[inline(always)]
pub fn point<V>(first: V, points: &[f64], number: usize, others: usize) -> Point<'_, V> {
    Point { first, others: &points[number * others..][..others] }
}
