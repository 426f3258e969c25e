//! The k-median distance: the k-th smallest of the absolute differences.

use super::{Capabilities, Checked, Definition, Invalid, Kind, Mean, Metric, Pair, Patterns};
use crate::error::Result;
use crate::kernels::vector;
use crate::runtime::Checkpoint;

pub const KMEDIAN: Definition = Definition {
    names: &["kmedian"],
    kind: Kind::Vectors,
    parameters: &["k"],
    learnt: &[],
    build: |params| Ok(Box::new(KMedian { k: params.integer("k", 1)? })),
};

struct KMedian {
    /// Counts from 1. By default, the lower median.
    k: Option<usize>,
}

impl KMedian {
    fn rank(&self, features: usize) -> usize {
        self.k.unwrap_or(features.div_ceil(2)).saturating_sub(1)
    }
}

impl Metric for KMedian {
    fn capabilities(&self) -> Capabilities {
        Capabilities { mean: Some(Mean::Arithmetic), ..Capabilities::SYMMETRIC }
    }

    fn distance(&self, pair: &mut Pair, _: &mut Checkpoint) -> Result<f64> {
        let [x, y] = pair.vectors();
        let mut sizes: Vec<_> = x.iter().zip(y).map(|(x, y)| (x - y).abs()).collect();
        sizes.sort_by(f64::total_cmp);
        Ok(sizes[self.rank(x.len())])
    }

    fn check(&self, patterns: Patterns, name: &str) -> Checked<()> {
        match (self.k, patterns.width()) {
            (Some(k), features) if k > features => Err(Invalid::Value(format!(
                "k must be at most the {features} features of {name}, not {k}"
            ))),
            _ => Ok(()),
        }
    }

    fn formula(&self, features: usize) -> Option<vector::Formula> {
        Some(vector::Formula::KMedian { rank: self.rank(features) })
    }
}
