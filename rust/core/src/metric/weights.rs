//! The parameter `w` of the vector metrics: one weight for each feature.

use super::{Checked, Invalid, Operands, Pair, Params, Patterns};
use crate::kernels::Scan;
use crate::kernels::vector::{Summed, SummedScan};

/// Finite and non-negative, and not all 0. `None` weighs every feature 1.
#[derive(Clone)]
pub struct Weights(pub Option<Vec<f64>>);

impl Weights {
    pub const EQUAL: &Self = &Self(None);

    pub fn new(params: &Params) -> Checked<Self> {
        let weights = params.vector("w")?;
        if let Some(weights) = &weights {
            let total: f64 = weights.iter().sum();
            if !(weights.iter().all(|&weight| weight >= 0.0) && total > 0.0 && total.is_finite()) {
                let complaint = "the weights in w must be finite and 0 or more, and not all 0";
                return Err(Invalid::Value(complaint.into()));
            }
        }
        Ok(Self(weights))
    }

    pub fn check(&self, patterns: Patterns, name: &str) -> Checked<()> {
        require_features(patterns, name, "w", self.0.as_ref().map(Vec::len))
    }

    pub fn of(&self, feature: usize) -> f64 {
        self.0.as_ref().map_or(1.0, |all| all[feature])
    }

    pub fn total(&self, features: usize) -> f64 {
        self.0.as_ref().map_or(features as f64, |all| all.iter().sum())
    }

    /// The SIMD scan of a metric whose terms take these weights.
    pub fn scan<'a, const N: usize>(
        &'a self,
        metric: &'a impl Summed<N>,
        operands: Operands<'a>,
    ) -> Box<dyn Scan + 'a> {
        let (queries, targets) = (operands.queries.vectors(), operands.targets.vectors());
        Box::new(SummedScan { metric, weights: self.0.as_deref(), queries, targets })
    }

    /// The weight and the two values of each feature in turn.
    pub fn terms<'a>(&'a self, pair: &'a mut Pair) -> impl Iterator<Item = [f64; 3]> + Clone {
        let [x, y] = pair.vectors();
        (0..x.len()).map(move |at| [self.of(at), x[at], y[at]])
    }
}

/// Refuses patterns unless they have as many features as `parameter` is for, if it is given.
pub fn require_features(
    patterns: Patterns,
    name: &str,
    parameter: &str,
    features: Option<usize>,
) -> Checked<()> {
    match features {
        Some(features) if features != patterns.width() => Err(Invalid::Value(format!(
            "{name} has {} features, but {parameter} is for {features}",
            patterns.width()
        ))),
        _ => Ok(()),
    }
}
