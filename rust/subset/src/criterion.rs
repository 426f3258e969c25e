//! What every search asks of a criterion.

use patternkit_core::error::Result;
use patternkit_core::runtime::{Pulse, Run};

use crate::Subset;
use crate::separability::Separability;

pub trait Criterion: Sync {
    /// Appends the scores of the subsets, in order. If it is stopped, those so far remain.
    fn score(
        &self,
        subsets: &[Subset],
        scores: &mut Vec<f64>,
        run: &Run,
        pulse: &mut Pulse,
    ) -> Result<()>;

    /// The form that can be updated one feature at a time, if there is one.
    fn incremental(&self) -> Option<&Separability> {
        None
    }
}

impl Criterion for Separability {
    fn score(
        &self,
        subsets: &[Subset],
        scores: &mut Vec<f64>,
        run: &Run,
        pulse: &mut Pulse,
    ) -> Result<()> {
        let cycles: usize = subsets.iter().map(|subset| self.cycles(subset.len())).sum();
        let mut found = vec![0.0; subsets.len()];
        let (threads, tasks) = (run.threads_for(cycles as f64), subsets.iter().zip(&mut found));
        run.each(threads, subsets.len(), tasks, |(subset, score), pulse| {
            self.reference(subset, pulse).map(|value| *score = value)
        })?;
        scores.append(&mut found);
        pulse.spend(cycles)
    }

    fn incremental(&self) -> Option<&Separability> {
        Some(self)
    }
}
