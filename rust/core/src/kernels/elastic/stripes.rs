//! How the rows and columns of one pair are laid out in vectors, for `strip` to fill.

use fearless_simd::prelude::*;

use super::step::Lanes;
use crate::error::Result;
use crate::runtime::memory;

/// The vectors of a step, which is also the number of steps in a round.
pub const VECTORS: usize = 4;
/// The most rows of a strip at any SIMD level.
pub const MAX_STRIP: usize = 8 * VECTORS;

/// A series between margins of zeros. Each channel is split into `VECTORS` stripes, of every fourth
/// value, so that the columns which one vector meets lie side by side.
pub struct Striped {
    values: Vec<f64>,
    stripe_len: usize,
}

impl Striped {
    pub fn new(series: &[f64], channels: usize) -> Result<Self> {
        // The last round may overshoot.
        let stripe_len = (series.len() / channels + 2 * MAX_STRIP) / VECTORS + 2;
        let values = memory::filled(0.0, channels * VECTORS * stripe_len)?;
        let mut striped = Self { values, stripe_len };
        for channel in 0..channels {
            for (position, step) in (MAX_STRIP..).zip(series.chunks_exact(channels)) {
                let place = striped.place(channel, position);
                striped.values[place] = step[channel];
            }
        }
        Ok(striped)
    }

    /// Positions count from the start of the margin.
    #[inline(always)]
    fn place(&self, channel: usize, position: usize) -> usize {
        (channel * VECTORS + position % VECTORS) * self.stripe_len + position / VECTORS
    }

    /// Eight vectors of every fourth value, which start at `position` and the seven after it.
    #[inline(always)]
    pub fn vectors<S: Simd, V: Lanes<S>>(
        &self,
        simd: S,
        channel: usize,
        position: usize,
    ) -> [V; 8] {
        let mut vectors = [V::splat(simd, 0.0); 2 * VECTORS];
        for ahead in 0..VECTORS {
            let stripe = &self.values[self.place(channel, position + ahead)..][..V::LEN + 1];
            vectors[ahead] = V::from_slice(simd, &stripe[..V::LEN]);
            vectors[ahead + VECTORS] = V::from_slice(simd, &stripe[1..]);
        }
        vectors
    }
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
pub fn spread<S: Simd>(
    simd: S,
    height: usize,
    of_row: impl Fn(usize) -> f64,
) -> [S::f64s; VECTORS] {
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
pub fn gather<S: Simd, V: Lanes<S>>(vectors: [V; VECTORS]) -> [f64; MAX_STRIP] {
    let mut values = [0.0; MAX_STRIP];
    for (vector, values) in vectors.into_iter().zip(values.chunks_exact_mut(V::LEN)) {
        vector.store_slice(values);
    }
    values
}
