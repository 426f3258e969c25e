//! Time warp edit distance: matches and deletes the segments between consecutive steps.
//!
//! Idea: matching two segments costs the distances between their starts and between their ends,
//! plus `nu` for each step by which each is shifted. Deleting one costs its length, `nu` and
//! `lmbda`. Both series start from zero.
//! Source: Marteau (2009).

use fearless_simd::prelude::*;

use super::elastic::{ElasticMetric, non_negative, parameters};
use super::{Definition, Kind};
use crate::kernels::elastic::{Lanes, Point, Recurrence, Scoring, Step};

pub const TWE: Definition = Definition {
    names: &["twe"],
    kind: Kind::Series,
    parameters: parameters!["nu", "lmbda"],
    learnt: &[],
    build: |params| {
        let (nu, lmbda) = (non_negative(params, "nu", 0.001)?, non_negative(params, "lmbda", 1.0)?);
        ElasticMetric::of(Twe { shift_cost: 2.0 * nu, deletion_cost: nu + lmbda }, params)
    },
};

#[derive(Clone, Copy)]
pub struct Twe {
    pub shift_cost: f64,
    pub deletion_cost: f64,
}

impl Recurrence for Twe {
    #[inline(always)]
    fn skip_cost<S: Simd, V: Lanes<S>>(self, now: Point<V>, before: Point<V>) -> V {
        now.distance(before) + self.deletion_cost
    }

    #[inline(always)]
    fn arrivals<S: Simd, V: Lanes<S>>(
        self,
        x: Step<V>,
        y: Step<V>,
        lag: V,
        from: [V; 3],
    ) -> [V; 3] {
        let ends = x.now.distance(y.now) + x.before.distance(y.before);
        let matching = ends + lag.abs() * self.shift_cost;
        [from[0] + matching, from[1] + x.skip_cost, from[2] + y.skip_cost]
    }
}

impl Scoring for Twe {
    fn detour_cost(&self) -> f64 {
        self.deletion_cost
    }

    /// A segment is matched at both ends, or else deleted.
    fn bound_columns(&self, gaps: &mut [f64], values: &[f64]) {
        let mut gap_before = 0.0;
        for (gap, segment) in gaps.iter_mut().zip(values.windows(2)) {
            let matching = *gap + std::mem::replace(&mut gap_before, *gap);
            *gap = matching.min((segment[1] - segment[0]).abs() + self.deletion_cost);
        }
    }
}
