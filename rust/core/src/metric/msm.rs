//! Move-split-merge: the cheapest way to edit one series into another.
//!
//! Idea: moving a value costs the change. Splitting one in two, or merging two, costs `c`, plus how
//! far the value lies outside the range of its predecessor and of its partner in the other series.
//! Each channel is edited on its own.
//! Source: Stefan, Athitsos and Das (2013).

use fearless_simd::prelude::*;

use super::elastic::{ElasticMetric, non_negative, parameters};
use super::{Definition, Kind};
use crate::kernels::elastic::{Lanes, Point, Recurrence, Scoring, Step};

pub const MSM: Definition = Definition {
    names: &["msm"],
    kind: Kind::Series,
    parameters: parameters!["c"],
    learnt: &[],
    build: |params| ElasticMetric::of(Msm { c: non_negative(params, "c", 1.0)? }, params),
};

#[derive(Clone, Copy)]
pub struct Msm {
    pub c: f64,
}

impl Msm {
    /// The cost of splitting off or merging away a step that is `gap` above its partner, with
    /// `sign` of -1 if `gap` is the other way round.
    #[inline(always)]
    fn split_cost<S: Simd, V: Lanes<S>>(self, step: Step<V>, gap: V, sign: f64) -> V {
        // The step is outside the range only if it is beyond its partner in the direction in which
        // it has just moved, and then by the lesser of that gap and that move.
        let one = V::splat(gap.token(), 1.0);
        let direction = one.copysign(step.now.first - step.before.first) * sign;
        gap.mul_add(direction, self.c).max(self.c).min(step.skip_cost)
    }
}

impl Recurrence for Msm {
    const SPLITS_CHANNELS: bool = true;

    /// The most that a split or a merge of this step can cost.
    #[inline(always)]
    fn skip_cost<S: Simd, V: Lanes<S>>(self, now: Point<V>, before: Point<V>) -> V {
        (now.first - before.first).abs() + self.c
    }

    #[inline(always)]
    fn arrivals<S: Simd, V: Lanes<S>>(self, x: Step<V>, y: Step<V>, _: V, from: [V; 3]) -> [V; 3] {
        let gap = x.now.first - y.now.first;
        [
            from[0] + gap.abs(),
            from[1] + self.split_cost(x, gap, 1.0),
            from[2] + self.split_cost(y, gap, -1.0),
        ]
    }
}

impl Scoring for Msm {
    fn detour_cost(&self) -> f64 {
        self.c
    }

    /// A value is moved by at least its gap, or else split off.
    fn bound_columns(&self, gaps: &mut [f64], _: &[f64]) {
        gaps.iter_mut().for_each(|gap| *gap = gap.min(self.c));
    }
}
