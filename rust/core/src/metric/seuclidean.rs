//! Standardised Euclidean distance: √(Σ (x − y)² / V), for the variances V of the features.

use std::ops::Range;

use super::moments::{Moments, Products};
use super::weights::{Weights, require_features};
use super::{Capabilities, Checked, Definition, Invalid, Kind, Learner, Mean, Metric};
use super::{Pair, Params, Patterns};
use crate::error::Result;
use crate::kernels::vector;
use crate::runtime::{Checkpoint, Run};

pub const SEUCLIDEAN: Definition = Definition {
    names: &["seuclidean", "se", "s"],
    kind: Kind::Vectors,
    parameters: &["V"],
    learnt: &[],
    build: |params| {
        let variances = params.vector("V")?;
        if !variances.iter().flatten().copied().all(is_usable) {
            return Err(Invalid::Value("the variances in V must be finite and above 0".into()));
        }
        let weights = variances.map(|all| all.into_iter().map(f64::recip).collect());
        Ok(Box::new(Standardised(Weights(weights))))
    },
};

/// The weights are 1 / V, and absent until that is learnt.
struct Standardised(Weights);

fn is_usable(variance: f64) -> bool {
    variance.is_normal() && variance > 0.0
}

impl Metric for Standardised {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            mean: Some(Mean::Arithmetic),
            has_box_bound: true,
            reads_sparse: self.learner().is_none(),
            ..Capabilities::SYMMETRIC
        }
    }

    fn distance(&self, pair: &mut Pair, _: &mut Checkpoint) -> Result<f64> {
        Ok(self.0.terms(pair).map(|[w, x, y]| w * (x - y).powi(2)).sum::<f64>().sqrt())
    }

    fn check(&self, patterns: Patterns, name: &str) -> Checked<()> {
        require_features(patterns, name, "V", self.0.0.as_ref().map(Vec::len))
    }

    fn formula(&self, _: usize) -> Option<vector::Formula> {
        Some(vector::Formula::Minkowski { order: 2.0, weights: Some(self.0.0.clone()?) })
    }

    fn learner(&self) -> Option<&dyn Learner> {
        self.0.0.is_none().then_some(self)
    }
}

/// V is the sample variance, with divisor n − 1.
impl Learner for Standardised {
    fn summarise(&self, patterns: Patterns, rows: Range<usize>, run: &Run) -> Result<Params> {
        Ok(Moments::of(patterns.vectors(), rows, Products::Squares, run)?.into())
    }

    fn merge(&self, first: Params, second: Params) -> Checked<Params> {
        Moments::merge(&first, &second)
    }

    fn learn(&self, summary: Params, name: &str, _: &Run) -> Checked<Params> {
        let moments = Moments::read(&summary)?;
        let cause = match &moments.constant_features()[..] {
            _ if moments.rows < 2 => "it takes two rows".into(),
            constant @ [_, ..] => format!("the features {constant:?} are constant; drop them"),
            [] => {
                let variances = Vec::from_iter(moments.deviations().iter().map(|root| root * root));
                if variances.iter().copied().all(is_usable) {
                    return Ok(Params::default().with("V", variances));
                }
                "a variance is beyond the range of float64; scale the data".into()
            }
        };
        Err(Invalid::Value(format!("cannot estimate V from {name}: {cause}, or pass V")))
    }
}
