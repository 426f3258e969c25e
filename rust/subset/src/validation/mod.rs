//! Cross-validation of classifiers on subsets of the features, without fitting them.

mod gaussian;
mod neighbors;

use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, Run};

pub use gaussian::{Gaussians, Structure};
pub use neighbors::Neighbors;

use crate::Subset;

const LANES: usize = 8;
type Line = [f64; LANES];

pub struct Fold {
    pub train: Vec<usize>,
    pub test: Vec<usize>,
}

pub struct Sample {
    /// The values of each feature in turn.
    pub columns: Vec<f64>,
    pub labels: Vec<usize>,
    pub classes: usize,
    pub folds: Vec<Fold>,
}

pub trait Classifier: Sync + Send {
    /// Counts, by class, the test rows of a fold that are classified correctly. Returns false if
    /// only a refit can tell, or if that would be quicker.
    fn count_hits(
        &self,
        sample: &Sample,
        fold: usize,
        subset: &[usize],
        hits: &mut [f64],
        checkpoint: &mut Checkpoint,
    ) -> Result<bool>;

    /// The rough cost of a fold.
    fn cycles(&self, sample: &Sample, size: usize) -> usize;
}

impl Sample {
    /// Fills `hits`, which is zero, by subset, fold and class. It is NaN where a refit is needed.
    pub fn validate(
        &self,
        classifier: &dyn Classifier,
        subsets: &[Subset],
        hits: &mut [f64],
        run: &Run,
    ) -> Result<()> {
        let folds = self.folds.len();
        let cycles: usize =
            subsets.iter().map(|subset| classifier.cycles(self, subset.len())).sum();
        let threads = run.threads_for((cycles * folds) as f64);
        // Cheap folds go out together.
        let group = (subsets.len() * 50_000 / cycles.max(1)).max(1);
        let tasks = hits.chunks_mut(group * self.classes).enumerate();
        run.each(threads, tasks.len(), tasks, |(task, hits), checkpoint| {
            for (number, hits) in (task * group..).zip(hits.chunks_exact_mut(self.classes)) {
                let (subset, fold) = (&subsets[number / folds], number % folds);
                if !classifier.count_hits(self, fold, subset, hits, checkpoint)? {
                    hits.fill(f64::NAN);
                }
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn column(&self, feature: usize) -> &[f64] {
        &self.columns[feature * self.labels.len()..][..self.labels.len()]
    }

    /// Fills a line for each feature with up to eight rows. Spare lanes repeat the last.
    #[inline(always)]
    fn gather(&self, rows: &[usize], subset: &[usize], lines: &mut [Line]) {
        for (line, &feature) in lines.iter_mut().zip(subset) {
            let column = self.column(feature);
            for (lane, value) in line.iter_mut().enumerate() {
                *value = column[rows[lane.min(rows.len() - 1)]];
            }
        }
    }
}
