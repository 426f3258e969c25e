//! Jensen-Shannon distance between vectors that are scaled to sum to 1: the root of the mean of
//! their Kullback-Leibler divergences from their midpoint.
//!
//! With m = (p + q) / 2 and t = (p − q) / (p + q), a feature adds m·f(t) / 2 to the square, where
//! f(t) = (1 + t)·ln(1 + t) + (1 − t)·ln(1 − t). Near t = 0 that cancels, so its series is used.

use std::f64::consts::{E, LN_2};

use fearless_simd::{f64x8, prelude::*};

use super::rows::{check_rows, map_rows};
use super::weights::Weights;
use super::{Capabilities, Checked, Definition, Invalid, Kind, Mean, Metric, Operands};
use super::{OwnedPatterns, Pair, Patterns};
use crate::error::Result;
use crate::kernels::Scan;
use crate::kernels::vector::{Summed, power};
use crate::runtime::{Checkpoint, Run};

pub const JENSEN_SHANNON: Definition = Definition {
    names: &["jensenshannon", "js"],
    kind: Kind::Vectors,
    parameters: &["base"],
    learnt: &[],
    build: |params| match params.number("base")?.unwrap_or(E) {
        base if base > 1.0 && base.is_finite() => Ok(Box::new(JensenShannon { unit: base.ln() })),
        base => Err(Invalid::Value(format!("base must be finite and above 1, not {base}"))),
    },
};

/// f(t) / t² as a polynomial in t². Up to `SERIES_REACH`, the rest is below 1e-15 of it.
const SERIES: [f64; 5] = [1.0, 1.0 / 6.0, 1.0 / 15.0, 1.0 / 28.0, 1.0 / 45.0];
const SERIES_REACH: f64 = 0.04;

struct JensenShannon {
    /// The natural logarithm of the base.
    unit: f64,
}

impl Metric for JensenShannon {
    fn capabilities(&self) -> Capabilities {
        Capabilities { mean: Some(Mean::Arithmetic), ..Capabilities::SYMMETRIC }
    }

    fn distance(&self, pair: &mut Pair, _: &mut Checkpoint) -> Result<f64> {
        let [p, q] = pair.vectors();
        let term = |p: f64, q: f64| if p > 0.0 { p * (2.0 * p / (p + q)).ln() } else { 0.0 };
        let sum: f64 = p.iter().zip(q).map(|(&p, &q)| term(p, q) + term(q, p)).sum();
        Ok((sum.max(0.0) / 2.0 / self.unit).sqrt())
    }

    fn check(&self, patterns: Patterns, _: &str) -> Checked<()> {
        check_rows(patterns, |row| match row {
            _ if row.iter().any(|&value| value < 0.0) => {
                Some("has a negative value, but jensenshannon compares probabilities or counts")
            }
            _ if row.iter().all(|&value| value == 0.0) => {
                Some("is all zeros, so it is no distribution for jensenshannon; drop it")
            }
            _ => None,
        })
    }

    fn transform(&self, patterns: Patterns, run: &Run) -> Result<Option<OwnedPatterns>> {
        map_rows(patterns, run, |row| {
            if row.iter().sum::<f64>().is_infinite() {
                row.iter_mut().for_each(|value| *value /= 2.0_f64.powi(64));
            }
            let total: f64 = row.iter().sum();
            row.iter_mut().for_each(|value| *value /= total);
        })
    }

    fn scan<'a>(&'a self, operands: Operands<'a>, _: &Run) -> Result<Box<dyn Scan + 'a>> {
        Ok(Weights::EQUAL.scan(self, operands))
    }
}

impl Summed<1> for JensenShannon {
    const CYCLES: f64 = 4.0;

    #[inline(always)]
    fn terms<S: Simd>(&self, p: f64x8<S>, q: f64x8<S>, _: usize) -> [f64x8<S>; 1] {
        let t = (p - q).abs() / (p + q).max(f64::MIN_POSITIVE);
        let (above, below) = (t + 1.0, (-t + 1.0).max(f64::MIN_POSITIVE));
        let far = (above * power::log2(above) + below * power::log2(below)) * LN_2;
        let near = t * t * power::polynomial(t * t, SERIES);
        [(p + q) * t.simd_lt(SERIES_REACH).select(near, far)]
    }

    #[inline(always)]
    fn finish(&self, [sum]: [f64; 1]) -> f64 {
        (sum / 4.0 / self.unit).sqrt()
    }
}
