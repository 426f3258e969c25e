//! Cosine distance: 1 − the cosine of the angle between two vectors.
//!
//! A vector of zeros has no direction. It is at distance 1 from every vector, as in scikit-learn.

use super::weights::Weights;
use super::{Capabilities, Checked, Definition, Kind, Mean, Metric, Pair, Patterns};
use crate::error::Result;
use crate::kernels::vector;
use crate::runtime::Checkpoint;

pub const COSINE: Definition = Definition {
    names: &["cosine", "cos"],
    kind: Kind::Vectors,
    parameters: &["w"],
    learnt: &[],
    build: |params| Ok(Box::new(Cosine(Weights::new(params)?))),
};

pub struct Cosine(pub(super) Weights);

impl Metric for Cosine {
    fn capabilities(&self) -> Capabilities {
        Capabilities { mean: Some(Mean::Arithmetic), reads_sparse: true, ..Capabilities::SYMMETRIC }
    }

    fn distance(&self, pair: &mut Pair, _: &mut Checkpoint) -> Result<f64> {
        let (mut xy, mut xx, mut yy) = (0.0, 0.0, 0.0);
        for [w, x, y] in self.0.terms(pair) {
            (xy, xx, yy) = (xy + w * x * y, xx + w * x * x, yy + w * y * y);
        }
        Ok(if xx * yy == 0.0 { 1.0 } else { 1.0 - xy / (xx * yy).sqrt() })
    }

    fn check(&self, patterns: Patterns, name: &str) -> Checked<()> {
        self.0.check(patterns, name)
    }

    fn formula(&self, _: usize) -> Option<vector::Formula> {
        Some(vector::Formula::Cosine { weights: self.0.0.clone() })
    }
}
