//! Longest common subsequence: the share of the shorter series that finds no partner.
//!
//! Idea: two steps can be partners if they are within `epsilon`. The table counts the steps of both
//! series that are left without one, which never falls along a path, as the kernels require.
//! Source: Vlachos, Kollios and Gunopulos (2002).

use fearless_simd::prelude::*;

use super::elastic::{ElasticMetric, non_negative, parameters};
use super::{Definition, Kind};
use crate::kernels::elastic::{Border, Lanes, Recurrence, Scoring, Step};

pub const LCSS: Definition = Definition {
    names: &["lcss"],
    kind: Kind::Series,
    parameters: parameters!["epsilon"],
    learnt: &[],
    build: |params| {
        ElasticMetric::of(Lcss { epsilon: non_negative(params, "epsilon", 1.0)? }, params)
    },
};

#[derive(Clone, Copy)]
pub struct Lcss {
    pub epsilon: f64,
}

impl Recurrence for Lcss {
    #[inline(always)]
    fn arrivals<S: Simd, V: Lanes<S>>(self, x: Step<V>, y: Step<V>, _: V, from: [V; 3]) -> [V; 3] {
        let are_partners = x.now.distance(y.now).simd_le(self.epsilon);
        [are_partners.select(from[0], from[0] + 2.0), from[1] + 1.0, from[2] + 1.0]
    }
}

impl Scoring for Lcss {
    fn detour_cost(&self) -> f64 {
        1.0
    }

    fn bound_columns(&self, gaps: &mut [f64], _: &[f64]) {
        gaps.iter_mut().for_each(|gap| *gap = f64::from(*gap > self.epsilon));
    }

    fn cell_weight(&self) -> f64 {
        1.5
    }

    fn border(&self, _: &[f64], _: usize) -> Border {
        Border { base: 0.0, slope: 1.0 }
    }

    #[inline(always)]
    fn distance(&self, left_out: f64, [n, m]: [usize; 2]) -> f64 {
        let partners = ((n + m) as f64 - left_out) / 2.0;
        1.0 - partners / n.min(m) as f64
    }

    /// Half a step is added, so that no rounding of the limit excludes a tie.
    fn sum_limit(&self, limit: f64, [n, m]: [usize; 2]) -> f64 {
        n.abs_diff(m) as f64 + 2.0 * limit * n.min(m) as f64 + 0.5
    }

    fn is_pair(&self, is_diagonal: bool, price: f64) -> bool {
        is_diagonal && price == 0.0
    }
}
