//! Canberra distance: Σ w·|x − y| / (|x| + |y|), where a feature that is 0 in both adds nothing.

use fearless_simd::{f64x8, prelude::*};

use super::weights::Weights;
use super::{Capabilities, Checked, Definition, Kind, Metric, Operands, Pair, Patterns};
use crate::error::Result;
use crate::kernels::Scan;
use crate::kernels::vector::Summed;
use crate::runtime::{Checkpoint, Run};

pub const CANBERRA: Definition = Definition {
    names: &["canberra"],
    kind: Kind::Vectors,
    parameters: &["w"],
    learnt: &[],
    build: |params| Ok(Box::new(Canberra(Weights::new(params)?))),
};

struct Canberra(Weights);

impl Metric for Canberra {
    fn capabilities(&self) -> Capabilities {
        Capabilities::SYMMETRIC
    }

    fn distance(&self, pair: &mut Pair, _: &mut Checkpoint) -> Result<f64> {
        let unequal = self.0.terms(pair).filter(|[_, x, y]| x != y);
        Ok(unequal.map(|[w, x, y]| w * (x - y).abs() / (x.abs() + y.abs())).sum())
    }

    fn check(&self, patterns: Patterns, name: &str) -> Checked<()> {
        self.0.check(patterns, name)
    }

    fn scan<'a>(&'a self, operands: Operands<'a>, _: &Run) -> Result<Box<dyn Scan + 'a>> {
        Ok(self.0.scan(self, operands))
    }
}

impl Summed<1> for Canberra {
    const CYCLES: f64 = 0.8;

    #[inline(always)]
    fn terms<S: Simd>(&self, x: f64x8<S>, y: f64x8<S>, _: usize) -> [f64x8<S>; 1] {
        // Halving both leaves the ratio as it is, and keeps their sum from overflowing.
        let is_huge = (x.abs() + y.abs()).simd_gt(f64::MAX);
        let (x, y) = (is_huge.select(x * 0.5, x), is_huge.select(y * 0.5, y));
        let size = x.abs() + y.abs();
        [size.simd_eq(0.0).select(size, (x - y).abs() / size)]
    }

    #[inline(always)]
    fn finish(&self, [sum]: [f64; 1]) -> f64 {
        sum
    }
}
