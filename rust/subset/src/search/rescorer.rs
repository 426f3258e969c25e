//! The last step of an exact search: the reference score for each subset that may win.

use patternkit_core::error::Result;
use patternkit_core::runtime::Checkpoint;

use crate::Subset;
use crate::findings::Findings;
use crate::ranking::Tolerance;
use crate::separability::{ChoiceSink, Separability};

/// Gives the reference score to the subsets that eliminations could not rule out.
pub struct Rescorer<'a, F> {
    pub criterion: &'a Separability,
    pub findings: &'a Findings,
    pub size: usize,
    pub slack: Tolerance,
    /// Makes the subset from the last features to be eliminated.
    pub complete: F,
}

impl<F: Fn(&[usize]) -> Subset> ChoiceSink for Rescorer<'_, F> {
    fn threshold(&self) -> f64 {
        let threshold = self.findings.threshold(self.size);
        threshold - self.slack.at(threshold)
    }

    fn take(&mut self, chosen: &[usize], checkpoint: &mut Checkpoint) -> Result<()> {
        let subset = (self.complete)(chosen);
        self.findings.offer(&subset, self.criterion.reference(&subset, checkpoint)?);
        Ok(())
    }
}
