//! The recurrence of one cell, specialised for the cases that are worth a loop of their own.

use fearless_simd::prelude::*;

use super::warping::Cost;

pub trait Lanes<S: Simd>: SimdFloat<S, Element = f64> {}
impl<S: Simd, V: SimdFloat<S, Element = f64>> Lanes<S> for V {}

pub trait Rule: Copy {
    /// Whether a band confines the path.
    const IS_BANDED: bool;
    /// Whether the rule has a band and one channel.
    const CAN_SLIDE: bool = false;

    fn channels(self) -> usize;

    /// The cost of matching the channels of two positions, plus a barrier of zero or infinity.
    fn cost<S: Simd, V: Lanes<S>>(self, x: &[V], y: &[V], barrier: V) -> V;

    #[inline(always)]
    fn cell<S: Simd, V: Lanes<S>>(
        self,
        x: &[V],
        y: &[V],
        barrier: V,
        diagonal: V,
        up: V,
        left: V,
    ) -> V {
        warp(self.cost(x, y, barrier), diagonal, up, left)
    }
}

/// `up` is read last, so it should be the neighbour that is ready last.
#[inline(always)]
pub fn warp<S: Simd, V: Lanes<S>>(cost: V, diagonal: V, up: V, left: V) -> V {
    cost + diagonal.min(left).min(up)
}

#[derive(Clone, Copy)]
pub struct OneChannel<const IS_BANDED: bool, const IS_SQUARED: bool>;

impl<const IS_BANDED: bool, const IS_SQUARED: bool> Rule for OneChannel<IS_BANDED, IS_SQUARED> {
    const IS_BANDED: bool = IS_BANDED;
    const CAN_SLIDE: bool = IS_BANDED;

    #[inline(always)]
    fn channels(self) -> usize {
        1
    }

    #[inline(always)]
    fn cost<S: Simd, V: Lanes<S>>(self, x: &[V], y: &[V], barrier: V) -> V {
        let difference = x[0] - y[0];
        match (IS_SQUARED, IS_BANDED) {
            // A barrier is zero or infinite, so fusing the addition changes no rounding.
            (true, true) => difference.mul_add(difference, barrier),
            (true, false) => difference * difference,
            (false, _) => difference.abs() + barrier,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Channels {
    pub channels: usize,
    pub cost: Cost,
}

impl Rule for Channels {
    const IS_BANDED: bool = true;

    #[inline(always)]
    fn channels(self) -> usize {
        self.channels
    }

    #[inline(always)]
    fn cost<S: Simd, V: Lanes<S>>(self, x: &[V], y: &[V], barrier: V) -> V {
        let mut cost = barrier;
        for (&x, &y) in x.iter().zip(y) {
            cost += self.cost.of_each(x - y);
        }
        cost
    }
}
