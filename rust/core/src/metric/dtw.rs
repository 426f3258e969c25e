//! Dynamic time warping: the least total cost along a path that aligns two series.
//!
//! Its recurrence is in `kernels/elastic/warping.rs`, beside the bounds that hold for it alone.

use super::elastic::{ElasticMetric, non_negative, parameters};
use super::{Definition, Kind};
use crate::kernels::elastic::{Cost, Elastic, Warping};

pub const DTW: Definition = Definition {
    names: &["dtw"],
    kind: Kind::Series,
    parameters: parameters!["cost", "penalty"],
    learnt: &[],
    build: |params| {
        let cost = match params.choice("cost", &["squared", "absolute"])? {
            Some("absolute") => Cost::Absolute,
            _ => Cost::Squared,
        };
        let warping = Warping { cost, penalty: non_negative(params, "penalty", 0.0)? };
        let compile = move |band, channels| Elastic::warping(warping, band, channels);
        ElasticMetric::compiled_by(compile, params)
    },
};
