//! The four searches. Each writes to [`Findings`](crate::findings::Findings), which outlive a search
//! that is stopped.

mod bounds;
mod branch;
mod cache;
mod exhaustive;
mod genetic;
mod problem;
mod rescorer;
mod sequential;

pub use genetic::GeneticSettings;
pub use problem::Search;
