//! Dynamic time warping as a recurrence, with short forms for the cases that repay their own loop.
//!
//! Idea: each cell adds its own cost to the cheapest of its three neighbours.
//! Source: Sakoe and Chiba (1978), in the symmetric form without slope weights; Herrmann and Webb
//! (2023) for the penalty.

use fearless_simd::prelude::*;

use super::recurrence::{Recurrence, Scoring};
use super::step::{Cost, Lanes, Step};

#[derive(Clone, Copy, Debug)]
pub struct Warping {
    pub cost: Cost,
    /// Added to the sum for each move off the diagonal.
    pub penalty: f64,
}

/// The forms of [`Warped`]. The first three have one channel.
pub mod form {
    pub const SQUARED: u8 = 0;
    pub const SQUARED_WITH_PENALTY: u8 = 1;
    pub const ABSOLUTE: u8 = 2;
    pub const GENERAL: u8 = 3;
}

#[derive(Clone, Copy)]
pub struct Warped<const FORM: u8> {
    pub warping: Warping,
    /// In the general form, squared differences are first multiplied by this.
    pub scale: f64,
}

impl<const FORM: u8> Warped<FORM> {
    #[inline(always)]
    fn own_cost(&self) -> Cost {
        match FORM {
            form::GENERAL => self.warping.cost,
            form::ABSOLUTE => Cost::Absolute,
            _ => Cost::Squared,
        }
    }
}

impl<const FORM: u8> Recurrence for Warped<FORM> {
    const IS_WARPING: bool = true;

    #[inline(always)]
    fn cost<S: Simd, V: Lanes<S>>(self, x: Step<V>, y: Step<V>, barrier: V) -> V {
        if self.own_cost() == Cost::Absolute {
            let absolute = x.now.total(
                y.now,
                #[inline(always)]
                |gap| gap.abs(),
            );
            return absolute + barrier;
        }
        if FORM == form::GENERAL {
            let squares = x.now.total(
                y.now,
                #[inline(always)]
                |gap| Cost::Squared.of_each(if self.scale == 1.0 { gap } else { gap * self.scale }),
            );
            return squares + barrier;
        }
        // A barrier is zero or infinite, so fusing the addition changes no rounding.
        let gap = x.now.first - y.now.first;
        gap.mul_add(gap, barrier)
    }

    #[inline(always)]
    fn arrivals<S: Simd, V: Lanes<S>>(self, _: Step<V>, _: Step<V>, _: V, from: [V; 3]) -> [V; 3] {
        if FORM == form::SQUARED || FORM == form::ABSOLUTE {
            return from;
        }
        [from[0], from[1] + self.warping.penalty, from[2] + self.warping.penalty]
    }
}

impl<const FORM: u8> Scoring for Warped<FORM> {
    fn detour_cost(&self) -> f64 {
        self.warping.penalty
    }

    /// Every way into a column pays its gap.
    fn bound_columns(&self, _: &mut [f64], _: &[f64]) {}

    #[inline(always)]
    fn warping_cost(&self) -> Option<Cost> {
        Some(self.own_cost())
    }

    fn cell_weight(&self) -> f64 {
        1.0
    }

    #[inline(always)]
    fn distance(&self, sum: f64, _: [usize; 2]) -> f64 {
        self.own_cost().distance(sum)
    }

    fn sum_limit(&self, limit: f64, _: [usize; 2]) -> f64 {
        self.own_cost().sum_limit(limit)
    }
}
