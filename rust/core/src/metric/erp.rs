//! Edit distance with real penalty: steps are matched with each other, or with a gap of value `g`.
//!
//! Idea: a match costs the distance between its steps, and a gap that between its step and `g`.
//! As in aeon, a path that does not start at the first cell pays for leaving out the whole series
//! along whose border it starts, however few steps it passes.
//! Source: Chen and Ng (2004).

use fearless_simd::prelude::*;

use super::elastic::{ElasticMetric, parameters};
use super::{Definition, Invalid, Kind};
use crate::kernels::elastic::{Border, Lanes, Point, Recurrence, Scoring, Step, sum_in_lanes};

pub const ERP: Definition = Definition {
    names: &["erp"],
    kind: Kind::Series,
    parameters: parameters!["g"],
    learnt: &[],
    build: |params| match params.number("g")?.unwrap_or(0.0) {
        g if g.is_finite() => ElasticMetric::of(Erp { g }, params),
        g => Err(Invalid::Value(format!("g must be finite, not {g}"))),
    },
};

#[derive(Clone, Copy)]
pub struct Erp {
    pub g: f64,
}

impl Recurrence for Erp {
    #[inline(always)]
    fn skip_cost<S: Simd, V: Lanes<S>>(self, now: Point<V>, _: Point<V>) -> V {
        now.distance(Point::single(V::splat(now.first.token(), self.g)))
    }

    #[inline(always)]
    fn arrivals<S: Simd, V: Lanes<S>>(self, x: Step<V>, y: Step<V>, _: V, from: [V; 3]) -> [V; 3] {
        [from[0] + x.now.distance(y.now), from[1] + x.skip_cost, from[2] + y.skip_cost]
    }
}

impl Scoring for Erp {
    fn detour_cost(&self) -> f64 {
        0.0
    }

    fn bound_columns(&self, gaps: &mut [f64], values: &[f64]) {
        for (gap, value) in gaps.iter_mut().zip(&values[1..]) {
            *gap = gap.min((value - self.g).abs());
        }
    }

    fn cell_weight(&self) -> f64 {
        1.3
    }

    fn border(&self, values: &[f64], channels: usize) -> Border {
        let base = if channels == 1 {
            sum_in_lanes(values, |value| (value - self.g).abs())
        } else {
            let from_gap =
                |step: &[f64]| step.iter().fold(0.0, |all, value| (value - self.g).hypot(all));
            values.chunks_exact(channels).map(from_gap).sum()
        };
        Border { base, slope: 0.0 }
    }

    fn is_pair(&self, is_diagonal: bool, _: f64) -> bool {
        is_diagonal
    }
}
