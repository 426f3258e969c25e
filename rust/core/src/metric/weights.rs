//! The parameter `w` of the vector metrics: one weight for each feature.

use super::{Checked, Invalid, Pair, Params, Patterns};

/// Finite and non-negative, and not all 0. `None` weighs every feature 1.
#[derive(Clone)]
pub struct Weights(pub Option<Vec<f64>>);

impl Weights {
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

    /// The weight and the two values of each feature in turn.
    pub fn terms<'a>(&'a self, pair: &'a mut Pair) -> impl Iterator<Item = [f64; 3]> + Clone {
        let [x, y] = pair.vectors();
        (0..x.len()).map(move |at| [self.0.as_ref().map_or(1.0, |all| all[at]), x[at], y[at]])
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
