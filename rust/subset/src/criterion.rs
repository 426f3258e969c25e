//! What every search asks of a criterion.

use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, Run};

use crate::Subset;
use crate::separability::Separability;

/// Takes the place of a subset in its list, and its score.
pub type Record<'a> = &'a (dyn Fn(usize, f64) + Sync);

pub trait Criterion: Sync {
    /// Records each score as soon as it is known, so that a search can stop in mid-list.
    fn score(
        &self,
        subsets: &[Subset],
        record: Record,
        run: &Run,
        checkpoint: &mut Checkpoint,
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
        record: Record,
        run: &Run,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let cycles: usize = subsets.iter().map(|subset| self.cycles(subset.len())).sum();
        let (threads, tasks) = (run.threads_for(cycles as f64), subsets.iter().enumerate());
        run.each(threads, subsets.len(), tasks, |(place, subset), checkpoint| {
            self.reference(subset, checkpoint).map(|score| record(place, score))
        })?;
        checkpoint.spend(cycles)
    }

    fn incremental(&self) -> Option<&Separability> {
        Some(self)
    }
}
