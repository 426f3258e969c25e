//! Correlation distance: 1 − Pearson's correlation, which is cosine distance after centring.

use super::cosine::Cosine;
use super::rows::{check_rows, map_rows};
use super::weights::Weights;
use super::{Capabilities, Checked, Definition, Kind, Mean, Metric, OwnedPatterns, Pair, Patterns};
use crate::error::Result;
use crate::kernels::vector;
use crate::runtime::{Checkpoint, Run};

pub const CORRELATION: Definition = Definition {
    names: &["correlation", "co"],
    kind: Kind::Vectors,
    parameters: &["w", "centered"],
    learnt: &[],
    build: |params| {
        let cosine = Cosine(Weights::new(params)?);
        let is_centred = params.get("centered").is_none() || params.flag("centered")?;
        Ok(if is_centred { Box::new(Correlation(cosine)) } else { Box::new(cosine) })
    },
};

struct Correlation(Cosine);

impl Metric for Correlation {
    fn capabilities(&self) -> Capabilities {
        Capabilities { mean: Some(Mean::Arithmetic), ..Capabilities::SYMMETRIC }
    }

    fn distance(&self, pair: &mut Pair, checkpoint: &mut Checkpoint) -> Result<f64> {
        self.0.distance(pair, checkpoint)
    }

    fn check(&self, patterns: Patterns, name: &str) -> Checked<()> {
        self.0.check(patterns, name)?;
        let weights = &self.0.0;
        check_rows(patterns, |row| {
            let mut counted = (0..row.len()).filter(|&at| weights.of(at) > 0.0).map(|at| row[at]);
            let first = counted.next();
            let is_constant = counted.all(|value| Some(value) == first);
            is_constant.then_some("is constant, so it has no correlation; drop it")
        })
    }

    fn transform(&self, patterns: Patterns, run: &Run) -> Result<Option<OwnedPatterns>> {
        let weights = Vec::from_iter((0..patterns.width()).map(|at| self.0.0.of(at)));
        let total: f64 = weights.iter().sum();
        let shares: Vec<_> = weights.iter().map(|weight| weight / total).collect();
        let heaviest = (0..shares.len()).max_by(|&a, &b| shares[a].total_cmp(&shares[b]));
        map_rows(patterns, run, |row| {
            // Subtracting one of the values first removes a large offset exactly. Scale does not
            // matter to a correlation, so huge values are shrunk until no difference overflows.
            let is_huge = row.iter().fold(false, |any, value| any | (value.abs() > 1e300));
            let scale = if is_huge { 0.125 } else { 1.0 };
            let origin = row[heaviest.unwrap_or(0)] * scale;
            row.iter_mut().for_each(|value| *value = *value * scale - origin);
            let mean: f64 = row.iter().zip(&shares).map(|(value, share)| value * share).sum();
            row.iter_mut().for_each(|value| *value -= mean);
        })
    }

    fn formula(&self, features: usize) -> Option<vector::Formula> {
        self.0.formula(features)
    }
}
