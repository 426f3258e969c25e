//! Criteria of class separability, which never fall when a feature is added.
//!
//! Idea: each is a sum of terms w·ln det M + tr(GᵀM⁻¹G), over the rows and columns of the subset.
//! Adding a feature is then one step of Gaussian elimination on M, and dropping one is the same
//! step on M⁻¹. Searches use such steps to set subsets aside, with an allowance for rounding, and
//! rank what is left by one reference evaluation.
//! Source: Furnival and Wilson, Regressions by leaps and bounds (1974).

mod chain;
mod choices;
mod losses;
mod measure;
mod model;
mod removals;
mod step;
mod walk;

pub(crate) use chain::Chain;
pub(crate) use choices::{ChoiceSink, enumerate};
pub(crate) use losses::LossFloors;
pub use measure::{Separability, Unridged};
pub use model::{Model, Term};
pub(crate) use removals::Removals;
