//! Canberra distance: Σ w·|x − y| / (|x| + |y|), where a feature that is 0 in both adds nothing.

use fearless_simd::{f64x8, prelude::*};

use super::weights::Weights;
use super::{Capabilities, Checked, Definition, Kind, Metric, Operands, Pair, Patterns};
use crate::error::Result;
use crate::kernels::Scan;
use crate::kernels::vector::{Feature, Summed};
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
    const CYCLES: f64 = 0.5;

    #[inline(always)]
    fn terms<S: Simd>(&self, x: f64x8<S>, y: f64x8<S>, _: usize) -> [f64x8<S>; 1] {
        // Halving both leaves the ratio as it is, and keeps their sum from overflowing.
        let is_huge = (x.abs() + y.abs()).simd_gt(f64::MAX);
        let (x, y) = (is_huge.select(x * 0.5, x), is_huge.select(y * 0.5, y));
        let size = x.abs() + y.abs();
        [size.simd_eq(0.0).select(size, (x - y).abs() / size)]
    }

    /// Division is the slow step, and a/b + c/d = (a·d + c·b) / (b·d) needs only one.
    #[inline(always)]
    fn two_terms<S: Simd>(&self, [first, second]: [Feature<S>; 2]) -> [f64x8<S>; 1] {
        let ((a, b), (c, d)) = (fraction(first), fraction(second));
        let sum = (a * d * first.weight + c * b * second.weight) / (b * d);
        let is_in_range = (b * d).simd_gt(1e-100) & (b * d).simd_lt(1e100);
        if is_in_range.all_true() {
            return [sum];
        }
        [is_in_range.select(sum, first.weighted(self)[0] + second.weighted(self)[0])]
    }

    #[inline(always)]
    fn finish(&self, [sum]: [f64; 1]) -> f64 {
        sum
    }
}

/// The numerator and denominator of a term, with 0 / 1 in place of 0 / 0.
#[inline(always)]
fn fraction<S: Simd>(Feature { x, y, .. }: Feature<S>) -> (f64x8<S>, f64x8<S>) {
    let size = x.abs() + y.abs();
    ((x - y).abs(), size.simd_eq(0.0).select(f64x8::splat(x.simd, 1.0), size))
}
