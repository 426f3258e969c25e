//! Gower's distance between rows of a table of numbers, categories and gaps.
//!
//! It is the weighted mean, over the columns that both rows have, of |x − y| / range for a number,
//! and of 0 or 1 for a category. Rows with no column in common are at distance 1.
//! A nearly empty row is then close to very many, so `min_overlap` can ask for a share of the
//! columns' weight: whatever a pair lacks of it counts as wholly different.
//! Source: Gower (1971).
//!
//! The reader gives a gap as NaN and a category as a number, and marks the categorical columns in
//! each summary.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::weights::{Weights, require_features};
use super::{Capabilities, Checked, Definition, Invalid, Kind, Learner, Metric, Operands, Pair};
use super::{Params, Patterns};
use crate::error::Result;
use crate::kernels::Scan;
use crate::kernels::vector::Summed;
use crate::runtime::{Checkpoint, Run};

pub const GOWER: Definition = Definition {
    names: &["gower"],
    kind: Kind::Tables,
    parameters: &["w", "min_overlap"],
    learnt: &["half_ranges"],
    build: |params| {
        let half_ranges = params.vector("half_ranges")?;
        if !half_ranges.iter().flatten().all(|half| (0.0..f64::INFINITY).contains(half)) {
            return Err(Invalid::Value("ranges must be finite and 0 or more".into()));
        }
        let (is_learnt, weights) = (half_ranges.is_some(), Weights::new(params)?);
        let half_ranges = half_ranges.unwrap_or_default();
        let share = params.number("min_overlap")?.unwrap_or(0.0);
        if !(0.0..=1.0).contains(&share) {
            return Err(Invalid::Value(format!("min_overlap must be from 0 to 1, not {share}")));
        }
        let least_weight = share * weights.total(half_ranges.len());
        Ok(Box::new(Gower { half_ranges, is_learnt, weights, least_weight }))
    },
};

struct Gower {
    /// Halves, which cannot overflow. A column with 0 is compared only for equality.
    half_ranges: Vec<f64>,
    is_learnt: bool,
    weights: Weights,
    least_weight: f64,
}

impl Metric for Gower {
    fn capabilities(&self) -> Capabilities {
        Capabilities::SYMMETRIC
    }

    fn distance(&self, pair: &mut Pair, _: &mut Checkpoint) -> Result<f64> {
        let mut sums = [0.0; 2];
        for ([w, x, y], &half) in self.weights.terms(pair).zip(&self.half_ranges) {
            if !(x.is_nan() || y.is_nan()) {
                let term =
                    if half > 0.0 { (x - y).abs() / (2.0 * half) } else { f64::from(x != y) };
                sums = [sums[0] + w * term, sums[1] + w];
            }
        }
        Ok(self.finish(sums))
    }

    fn check(&self, patterns: Patterns, name: &str) -> Checked<()> {
        let fitted = self.is_learnt.then_some(self.half_ranges.len());
        require_features(patterns, name, "the fitted metric", fitted)?;
        self.weights.check(patterns, name)
    }

    fn scan<'a>(&'a self, operands: Operands<'a>, _: &Run) -> Result<Box<dyn Scan + 'a>> {
        Ok(self.weights.scan(self, operands))
    }

    fn learner(&self) -> Option<&dyn Learner> {
        (!self.is_learnt).then_some(self)
    }
}

impl Summed<2> for Gower {
    const CYCLES: f64 = 0.8;

    #[inline(always)]
    fn terms<S: Simd>(&self, x: f64x8<S>, y: f64x8<S>, feature: usize) -> [f64x8<S>; 2] {
        let (zero, one) = (f64x8::splat(x.simd, 0.0), f64x8::splat(x.simd, 1.0));
        let half = self.half_ranges[feature];
        let term = if half > 0.0 {
            (x * 0.5 - y * 0.5).abs() / half
        } else {
            x.simd_eq(y).select(zero, one)
        };
        let is_known = x.simd_eq(x) & y.simd_eq(y);
        [is_known.select(term, zero), is_known.select(one, zero)]
    }

    #[inline(always)]
    fn finish(&self, [sum, weight]: [f64; 2]) -> f64 {
        let lacking = (self.least_weight - weight).max(0.0);
        let (sum, weight) = (sum + lacking, weight + lacking);
        // `min` also turns the NaN of an overflow that has no weight into infinity.
        if weight > 0.0 { (sum / weight).min(f64::INFINITY) } else { 1.0 }
    }
}

/// A summary is three maxima for each column: of its values, of their negatives, and of the mark.
const MAXIMA: [&str; 3] = ["highest", "negated_lowest", "is_categorical"];

impl Learner for Gower {
    fn summarise(&self, patterns: Patterns, rows: Range<usize>, _: &Run) -> Result<Params> {
        let [mut highest, mut negated] = [(); 2].map(|()| vec![f64::MIN; patterns.width()]);
        let mut values = Vec::new();
        for row in rows {
            patterns.read(row, &mut values);
            // `max` passes over NaN.
            for (at, &value) in values.iter().enumerate() {
                (highest[at], negated[at]) = (highest[at].max(value), negated[at].max(-value));
            }
        }
        Ok(Params::default().with(MAXIMA[0], highest).with(MAXIMA[1], negated))
    }

    fn merge(&self, first: Params, second: Params) -> Checked<Params> {
        MAXIMA.into_iter().try_fold(Params::default(), |merged, name| {
            let (a, b) = (first.vector(name)?.unwrap_or_default(), second.vector(name)?);
            let b = b.filter(|b| b.len() == a.len()).ok_or_else(|| {
                Invalid::Value("the parts of the table differ in their columns".into())
            })?;
            Ok(merged.with(name, Vec::from_iter(a.iter().zip(b).map(|(a, b)| a.max(b)))))
        })
    }

    fn learn(&self, summary: Params, _: &str, _: &Run) -> Checked<Params> {
        let [highest, negated, marks] =
            MAXIMA.map(|name| summary.vector(name).map(Option::unwrap_or_default));
        let columns = highest?.into_iter().zip(negated?).zip(marks?);
        let half_range = |((high, negated), mark): ((f64, f64), f64)| {
            if mark > 0.0 { 0.0 } else { (high / 2.0 + negated / 2.0).max(0.0) }
        };
        Ok(Params::default().with("half_ranges", Vec::from_iter(columns.map(half_range))))
    }
}
