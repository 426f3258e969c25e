//! Cross-validation of classifiers on subsets of the features, without fitting them.

mod gaussian;
mod neighbors;
mod sample;
mod verdicts;

pub use gaussian::{Gaussians, Structure};
pub use neighbors::Neighbors;
pub use sample::{Classifier, Fold, Sample};
pub use verdicts::Scoring;
