//! The rows and folds of a cross-validation, and the loop over subsets and folds.

use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, Run};

use super::verdicts::{Scoring, Verdicts};
use crate::Subset;

pub(super) const LANES: usize = 8;
pub(super) type Line = [f64; LANES];

pub struct Fold {
    pub train: Vec<usize>,
    pub test: Vec<usize>,
}

pub struct Sample {
    /// The values of each feature in turn. If folds scale them differently, those of each fold.
    pub columns: Vec<f64>,
    pub features: usize,
    pub labels: Vec<usize>,
    pub classes: usize,
    pub folds: Vec<Fold>,
}

pub trait Classifier: Sync + Send {
    /// Gives a verdict on each test row of a fold. Returns false if only a refit can tell, or if
    /// that would be quicker.
    fn judge(
        &self,
        sample: &Sample,
        fold: usize,
        subset: &[usize],
        verdicts: &mut Verdicts,
        checkpoint: &mut Checkpoint,
    ) -> Result<bool>;

    /// The rough cost of a fold.
    fn cycles(&self, sample: &Sample, size: usize) -> usize;
}

impl Sample {
    /// Fills `scores` by subset and fold, with NaN where a refit is needed.
    pub fn validate(
        &self,
        classifier: &dyn Classifier,
        scoring: Scoring,
        subsets: &[Subset],
        scores: &mut [f64],
        run: &Run,
    ) -> Result<()> {
        let folds = self.folds.len();
        let cycles: usize =
            subsets.iter().map(|subset| classifier.cycles(self, subset.len())).sum();
        let threads = run.threads_for((cycles * folds) as f64);
        // Cheap folds go out together.
        let group = (subsets.len() * 50_000 / cycles.max(1)).max(1);
        let tasks = scores.chunks_mut(group).enumerate();
        run.each(threads, tasks.len(), tasks, |(task, scores), checkpoint| {
            for (number, score) in (task * group..).zip(scores) {
                let (subset, fold) = (&subsets[number / folds], number % folds);
                let mut verdicts = Verdicts::new(scoring, self.classes);
                let is_sure = classifier.judge(self, fold, subset, &mut verdicts, checkpoint)?;
                *score = if is_sure { verdicts.score() } else { f64::NAN };
            }
            Ok(())
        })
    }

    #[inline(always)]
    pub(super) fn column(&self, fold: usize, feature: usize) -> &[f64] {
        let rows = self.labels.len();
        let table = if self.columns.len() == self.features * rows { 0 } else { fold };
        &self.columns[(table * self.features + feature) * rows..][..rows]
    }

    /// Fills a line for each feature with up to eight rows. Spare lanes repeat the last.
    #[inline(always)]
    pub(super) fn gather(&self, fold: usize, rows: &[usize], subset: &[usize], lines: &mut [Line]) {
        for (line, &feature) in lines.iter_mut().zip(subset) {
            let column = self.column(fold, feature);
            for (lane, value) in line.iter_mut().enumerate() {
                *value = column[rows[lane.min(rows.len() - 1)]];
            }
        }
    }
}
