//! Hamming distance between vectors: the weighted share of features that differ.

use super::weights::Weights;
use super::{Capabilities, Checked, Definition, Kind, Metric, Pair, Patterns};
use crate::error::Result;
use crate::kernels::vector;
use crate::runtime::Checkpoint;

pub const HAMMING: Definition = Definition {
    names: &["hamming", "matching", "hamm", "ha", "h"],
    kind: Kind::Vectors,
    parameters: &["w"],
    learnt: &[],
    build: |params| Ok(Box::new(Hamming(Weights::new(params)?))),
};

struct Hamming(Weights);

impl Metric for Hamming {
    fn capabilities(&self) -> Capabilities {
        // It has no mean: one would differ from every pattern in nearly every feature.
        Capabilities::SYMMETRIC
    }

    fn distance(&self, pair: &mut Pair, _: &mut Checkpoint) -> Result<f64> {
        let terms = self.0.terms(pair);
        let total: f64 = terms.clone().map(|[w, ..]| w).sum();
        Ok(terms.map(|[w, x, y]| w * f64::from(x != y)).sum::<f64>() / total)
    }

    fn check(&self, patterns: Patterns, name: &str) -> Checked<()> {
        self.0.check(patterns, name)
    }

    fn formula(&self, _: usize) -> Option<vector::Metric> {
        Some(vector::Metric::Hamming { weights: self.0.0.clone() })
    }
}
