//! Mahalanobis distance: √(Δᵀ·VI·Δ) for Δ = x − y, where VI is an inverse covariance.
//!
//! It is held as a factor F with FᵀF = VI, so that the distance is the length of F·Δ. Rank is judged
//! on the scale of correlations, so the units of a feature never decide it.

use std::ops::Range;

use super::cholesky::Cholesky;
use super::moments::{Moments, Products};
use super::weights::require_features;
use super::{
    Array, Capabilities, Checked, Definition, Invalid, Kind, Learner, Mean, Metric, Pair, Params,
    Patterns, Value,
};
use crate::error::Result;
use crate::kernels::vector;
use crate::runtime::{Checkpoint, Run, memory};

pub const MAHALANOBIS: Definition = Definition {
    names: &["mahalanobis", "mahal", "mah"],
    kind: Kind::Vectors,
    parameters: &["VI"],
    learnt: &["factor"],
    build: |params| {
        let unfactored = square_matrix(params, "VI")?;
        Ok(Box::new(Mahalanobis { unfactored, factor: square_matrix(params, "factor")? }))
    },
};

struct Mahalanobis {
    /// A given VI, until `complete` factors it.
    unfactored: Option<Array>,
    /// `None` until it is learnt.
    factor: Option<Array>,
}

fn square_matrix(params: &Params, name: &str) -> Checked<Option<Array>> {
    let Some(matrix) = params.array(name)? else { return Ok(None) };
    let complaint = match matrix.shape[..] {
        _ if !matrix.values.iter().all(|value| value.is_finite()) => {
            format!("{name} has NaN or an infinite value")
        }
        [rows, columns] if rows == columns && rows > 0 => return Ok(Some(matrix)),
        _ => format!("{name} must be a square matrix, but has shape {:?}", matrix.shape),
    };
    Err(Invalid::Value(complaint))
}

/// Factors a positive semi-definite matrix. Only its symmetric part affects a distance.
fn factor_of(Array { shape, values }: Array, checkpoint: &mut Checkpoint) -> Checked<Array> {
    let side = shape[0];
    // The triangle, as it grows, and the factor.
    memory::require(2 * size_of_val(&values[..]))?;
    let roots: Vec<_> = values.iter().step_by(side + 1).map(|value| value.abs().sqrt()).collect();
    let largest = roots.iter().copied().fold(1e-150, f64::max);
    // Rounding leaves a pseudoinverse slightly indefinite, with noise for a constant feature. The
    // second attempt allows for both.
    for (noise, tolerance) in [(0.0, side as f64 * f64::EPSILON), (1.5e-8 * largest, 1e-9)] {
        let scales: Vec<_> =
            roots.iter().map(|&root| if root > noise { root } else { largest }).collect();
        let entry = |i: usize, j: usize| {
            (values[i * side + j] / 2.0 + values[j * side + i] / 2.0) / scales[i] / scales[j]
        };
        let cholesky = Cholesky::new(side, entry, tolerance, checkpoint)?;
        if cholesky.reproduces(entry, 1e3 * tolerance, checkpoint)? {
            return Ok(Array { shape, values: cholesky.factor(&scales, checkpoint)? });
        }
    }
    Err(Invalid::Value(
        "VI is not positive semi-definite, so some distances would be imaginary; if it is the \
         inverse of a singular covariance, use numpy.linalg.pinv or drop redundant features"
            .into(),
    ))
}

impl Metric for Mahalanobis {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            mean: Some(Mean::Arithmetic),
            has_box_bound: true,
            whitens: true,
            ..Capabilities::SYMMETRIC
        }
    }

    fn complete(&mut self, checkpoint: &mut Checkpoint) -> Checked<()> {
        if let Some(inverse_covariance) = self.unfactored.take() {
            self.factor = Some(factor_of(inverse_covariance, checkpoint)?);
        }
        Ok(())
    }

    fn distance(&self, pair: &mut Pair, _: &mut Checkpoint) -> Result<f64> {
        let [x, y] = pair.vectors();
        let whiten = |row: &[f64]| (0..x.len()).map(|at| row[at] * (x[at] - y[at])).sum::<f64>();
        let rows = self.factor.iter().flat_map(|factor| factor.values.chunks(x.len()));
        Ok(rows.map(whiten).fold(0.0, f64::hypot))
    }

    fn check(&self, patterns: Patterns, name: &str) -> Checked<()> {
        require_features(patterns, name, "VI", self.factor.as_ref().map(|factor| factor.shape[0]))
    }

    fn formula(&self, _: usize) -> Option<vector::Formula> {
        Some(vector::Formula::Mahalanobis { factor: self.factor.as_ref()?.values.clone() })
    }

    fn learner(&self) -> Option<&dyn Learner> {
        self.factor.is_none().then_some(self)
    }
}

/// VI is the inverse of the sample covariance, with divisor n − 1.
impl Learner for Mahalanobis {
    fn check_size(&self, rows: usize, features: usize, name: &str) -> Checked<()> {
        let cause = || format!("{rows} rows are too few for {features} features");
        if rows > features { Ok(()) } else { Err(singular(name, cause())) }
    }

    fn summarise(&self, patterns: Patterns, rows: Range<usize>, run: &Run) -> Result<Params> {
        // Merging and factoring hold several copies of the scatter matrix.
        memory::require(patterns.width().saturating_pow(2).saturating_mul(8 * 6))?;
        Ok(Moments::of(patterns.vectors(), rows, Products::All, run)?.into())
    }

    fn merge(&self, first: Params, second: Params) -> Checked<Params> {
        Moments::merge(&first, &second)
    }

    fn learn(&self, summary: Params, name: &str, run: &Run) -> Checked<Params> {
        let (moments, singular) = (Moments::read(&summary)?, |cause| Err(singular(name, cause)));
        let features = moments.features();
        self.check_size(moments.rows, features, name)?;
        if let constant @ [_, ..] = &moments.constant_features()[..] {
            return singular(format!("the features {constant:?} are constant"));
        }
        let tolerance = 64.0 * features as f64 * f64::EPSILON;
        let factor = run.alone(|checkpoint| {
            Cholesky::new(features, moments.correlations(), tolerance, checkpoint)?
                .inverse_factor(&moments.deviations(), checkpoint)
        })?;
        match factor {
            Err(involved) => singular(format!("the features {involved:?} are linearly dependent")),
            Ok(values) => {
                let factor = Array { shape: vec![features; 2], values };
                Ok(Params::default().with("factor", Value::Array(factor)))
            }
        }
    }
}

fn singular(name: &str, cause: String) -> Invalid {
    Invalid::Value(format!(
        "cannot estimate VI for Mahalanobis distance: the covariance of {name} is singular, \
         because {cause}; drop features, or pass VI (a pseudoinverse will do)"
    ))
}
