//! Minkowski distance, (Σ w·|x − y|^p)^(1/p), and its named orders.

use super::weights::Weights;
use super::{
    Capabilities, Checked, Definition, Invalid, Kind, Mean, Metric, Pair, Params, Patterns,
};
use crate::error::Result;
use crate::kernels::vector;
use crate::runtime::Checkpoint;

pub const MINKOWSKI: Definition = Definition {
    names: &["minkowski", "mi", "m", "pnorm"],
    kind: Kind::Vectors,
    parameters: &["p", "w"],
    learnt: &[],
    build: |params| build(params.number("p")?.unwrap_or(2.0), true, params),
};

pub const EUCLIDEAN: Definition = Definition {
    names: &["euclidean", "euclid", "eu", "e", "l2"],
    parameters: &["w"],
    build: |params| build(2.0, true, params),
    ..MINKOWSKI
};

pub const SQUARED_EUCLIDEAN: Definition = Definition {
    names: &["sqeuclidean", "sqeuclid", "sqe"],
    build: |params| build(2.0, false, params),
    ..EUCLIDEAN
};

pub const MANHATTAN: Definition = Definition {
    names: &["manhattan", "cityblock", "cblock", "cb", "c", "l1"],
    build: |params| build(1.0, true, params),
    ..EUCLIDEAN
};

pub const CHEBYSHEV: Definition = Definition {
    names: &["chebyshev", "chebychev", "cheby", "cheb", "ch"],
    build: |params| build(f64::INFINITY, true, params),
    ..EUCLIDEAN
};

struct Minkowski {
    order: f64,
    /// False only for the squared Euclidean distance.
    takes_root: bool,
    weights: Weights,
}

fn build(order: f64, takes_root: bool, params: &Params) -> Checked<Box<dyn Metric>> {
    if order.is_nan() || order <= 0.0 {
        return Err(Invalid::Value(format!("p must be greater than 0, not {order}")));
    }
    let mut weights = Weights::new(params)?;
    if order == f64::INFINITY {
        // As the order grows, the root of every positive weight tends to 1.
        weights.0.iter_mut().flatten().for_each(|weight| *weight = f64::from(*weight > 0.0));
    }
    Ok(Box::new(Minkowski { order, takes_root, weights }))
}

impl Metric for Minkowski {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            mean: Some(Mean::Arithmetic),
            has_box_bound: true,
            reads_sparse: true,
            ..Capabilities::SYMMETRIC
        }
    }

    fn distance(&self, pair: &mut Pair, _: &mut Checkpoint) -> Result<f64> {
        let terms = self.weights.terms(pair);
        if self.order == f64::INFINITY {
            return Ok(terms.map(|[w, x, y]| w * (x - y).abs()).fold(0.0, f64::max));
        }
        let sum: f64 = terms.map(|[w, x, y]| w * (x - y).abs().powf(self.order)).sum();
        Ok(if self.takes_root { sum.powf(self.order.recip()) } else { sum })
    }

    fn check(&self, patterns: Patterns, name: &str) -> Checked<()> {
        self.weights.check(patterns, name)
    }

    fn formula(&self, _: usize) -> Option<vector::Formula> {
        let weights = self.weights.0.clone();
        Some(match self.takes_root {
            true => vector::Formula::Minkowski { order: self.order, weights },
            false => vector::Formula::SquaredEuclidean { weights },
        })
    }
}
