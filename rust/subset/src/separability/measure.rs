//! A prepared criterion: its reference score, and how far a quicker value can be from that.

use std::sync::Arc;

use patternkit_core::error::Result;
use patternkit_core::runtime::Checkpoint;

use super::model::{Model, Term};
use crate::ranking::Tolerance;

/// A ridge that moves a score by less than this share is not needed for that subset.
const RIDGE_EFFECT: f64 = 1e-4;
/// With more features, a ceiling costs more than most searches.
const MOST_FOR_CEILING: usize = 256;

/// For data whose matrices are singular, so that the model has a ridge.
pub struct Unridged {
    pub model: Model,
    /// The pooled covariance and the class means, which tell whether a feature is redundant.
    pub pooled: Term,
}

pub struct Separability {
    pub model: Arc<Model>,
    pub(super) unridged: Option<Unridged>,
    /// The least eigenvalue of the model's matrices, each scaled to a unit diagonal.
    least_eigenvalue: f64,
    /// Below this size, the errors of a score are absolute.
    pub(super) floor: f64,
    /// No subset scores more. It is the score of all the features if some are linear functions of
    /// the rest. A great many subsets may then tie with it, and no bound that has an allowance for
    /// rounding could set those aside.
    pub(crate) ceiling: f64,
}

impl Separability {
    pub fn new(
        model: Model,
        unridged: Option<Unridged>,
        least_eigenvalue: f64,
        floor: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<Self> {
        let model = Arc::new(model);
        let mut criterion =
            Self { model, unridged, least_eigenvalue, floor, ceiling: f64::INFINITY };
        criterion.ceiling = criterion.find_ceiling(checkpoint)?.unwrap_or(f64::INFINITY);
        Ok(criterion)
    }

    fn find_ceiling(&self, checkpoint: &mut Checkpoint) -> Result<Option<f64>> {
        let all: Vec<_> = (0..self.model.features()).collect();
        let unridged = self.unridged.as_ref().filter(|_| all.len() <= MOST_FOR_CEILING);
        let Some(Unridged { model, pooled }) = unridged else { return Ok(None) };
        let plain = model.value(&pooled.without_redundant(&all, checkpoint)?, checkpoint)?;
        let needs_no_ridge = plain == self.reference(&all, checkpoint)?;
        let rest_adds_nothing =
            self.model.value(&all, checkpoint)? <= plain + self.rounding(all.len()).at(plain);
        Ok((needs_no_ridge && rest_adds_nothing).then_some(plain))
    }

    /// The score by which subsets are ranked and reported.
    pub fn reference(&self, subset: &[usize], checkpoint: &mut Checkpoint) -> Result<f64> {
        let Some(Unridged { model, pooled }) = &self.unridged else {
            return self.model.value(subset, checkpoint);
        };
        let essential = pooled.without_redundant(subset, checkpoint)?;
        let (ridged, plain) =
            (self.model.value(&essential, checkpoint)?, model.value(&essential, checkpoint)?);
        let effect = Tolerance { share: RIDGE_EFFECT, floor: self.floor }.at(ridged);
        let score = if (plain - ridged).abs() <= effect { plain } else { ridged };
        Ok(if score > self.ceiling { self.ceiling } else { score })
    }

    /// How far the reference may exceed a value that eliminations among `size` features gave.
    pub(crate) fn slack(&self, size: usize) -> Tolerance {
        let ridge = if self.unridged.is_some() { RIDGE_EFFECT } else { 0.0 };
        Tolerance { share: self.rounding(size).share + ridge, floor: self.floor }
    }

    fn rounding(&self, size: usize) -> Tolerance {
        let share = 4.0 * f64::EPSILON * (size + 4) as f64 / self.least_eigenvalue;
        Tolerance { share, floor: self.floor }
    }

    /// The rough cost of the reference.
    pub(crate) fn cycles(&self, size: usize) -> usize {
        (500 + size * size * (8 + size / 16)) * self.model.terms.len()
    }
}
