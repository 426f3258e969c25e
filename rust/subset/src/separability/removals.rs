//! Dropping features from a set, as eliminations on the inverse of its matrices.

use std::sync::Arc;

use patternkit_core::error::Result;
use patternkit_core::runtime::Checkpoint;

use super::chain::Chain;
use super::measure::Separability;
use crate::Subset;

/// A chain that starts from some features and drops them.
#[derive(Clone)]
pub struct Removals {
    /// It numbers the features by their places among `members`.
    pub chain: Chain,
    pub members: Subset,
    /// For each feature of the criterion that is a member, its place.
    pub places: Vec<usize>,
    /// How far the reference may exceed any value of the chain.
    pub slack: f64,
    /// Below this value, too many digits have cancelled.
    least_precise_value: f64,
}

impl Removals {
    pub fn new(
        criterion: &Separability,
        members: Subset,
        checkpoint: &mut Checkpoint,
    ) -> Result<Self> {
        let chain = Chain::new(Arc::new(criterion.model.inverse(&members, checkpoint)?));
        let mut places = vec![usize::MAX; criterion.model.features()];
        for (place, &feature) in members.iter().enumerate() {
            places[feature] = place;
        }
        let slack = criterion.slack(members.len()).at(chain.value());
        let least_precise_value = (chain.value() / 16.0 - criterion.floor).min(1e6 * slack);
        Ok(Self { chain, members, places, slack, least_precise_value })
    }

    /// Whether starting afresh from the features that are left would be much more accurate.
    pub fn has_lost_precision(&self) -> bool {
        self.chain.value() < self.least_precise_value
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{alone, criterion};

    #[test]
    fn adding_and_dropping_agree_with_the_reference_within_the_slack() {
        for log_weight in [0.0, 0.5] {
            let criterion = criterion(11, 3, log_weight, 1);
            alone(|checkpoint| {
                let mut adding = Chain::new(criterion.model.clone());
                let mut dropping = Removals::new(&criterion, (0..11).collect(), checkpoint)?;
                for feature in 0..10 {
                    adding.push(feature, checkpoint)?;
                    dropping.chain.push(feature, checkpoint)?;
                    let (added, left): (Subset, Subset) = (0..11).partition(|&at| at <= feature);
                    let exact = criterion.reference(&added, checkpoint)?;
                    assert!(
                        (adding.value() - exact).abs() <= criterion.slack(added.len()).at(exact)
                    );
                    let exact = criterion.reference(&left, checkpoint)?;
                    assert!((dropping.chain.value() - exact).abs() <= dropping.slack);
                }
                Ok(())
            });
        }
    }
}
