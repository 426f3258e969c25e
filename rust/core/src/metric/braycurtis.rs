//! Bray-Curtis dissimilarity: Σ w·|x − y| / Σ w·|x + y|. Two vectors of zeros are at distance 0.

use fearless_simd::{f64x8, prelude::*};

use super::weights::Weights;
use super::{Capabilities, Checked, Definition, Kind, Mean, Metric, Operands, Pair, Patterns};
use crate::error::Result;
use crate::kernels::Scan;
use crate::kernels::vector::Summed;
use crate::runtime::{Checkpoint, Run};

pub const BRAY_CURTIS: Definition = Definition {
    names: &["braycurtis"],
    kind: Kind::Vectors,
    parameters: &["w"],
    learnt: &[],
    build: |params| Ok(Box::new(BrayCurtis(Weights::new(params)?))),
};

struct BrayCurtis(Weights);

impl Metric for BrayCurtis {
    fn capabilities(&self) -> Capabilities {
        Capabilities { mean: Some(Mean::Arithmetic), ..Capabilities::SYMMETRIC }
    }

    fn distance(&self, pair: &mut Pair, _: &mut Checkpoint) -> Result<f64> {
        let terms = self.0.terms(pair);
        let sum = |sign: f64| terms.clone().map(|[w, x, y]| w * (x + sign * y).abs()).sum();
        Ok(self.finish([sum(-1.0), sum(1.0)]))
    }

    fn check(&self, patterns: Patterns, name: &str) -> Checked<()> {
        self.0.check(patterns, name)
    }

    fn scan<'a>(&'a self, operands: Operands<'a>, _: &Run) -> Result<Box<dyn Scan + 'a>> {
        Ok(self.0.scan(self, operands))
    }
}

impl Summed<2> for BrayCurtis {
    const CYCLES: f64 = 0.4;

    #[inline(always)]
    fn terms<S: Simd>(&self, x: f64x8<S>, y: f64x8<S>, _: usize) -> [f64x8<S>; 2] {
        [(x - y).abs(), (x + y).abs()]
    }

    #[inline(always)]
    fn finish(&self, [difference, total]: [f64; 2]) -> f64 {
        match difference {
            0.0 => 0.0,
            _ if (difference + total).is_finite() => difference / total,
            // Reported as an overflow, where the ratio would be wrong.
            _ => f64::INFINITY,
        }
    }
}
