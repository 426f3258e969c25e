//! What is built on the elastic kernels: search within a long series, band tuning and averaging.

mod any_length;
mod average;
mod find;
mod flat;
mod running;
mod screen;
mod select;
mod tune;

pub use any_length::best_spans;
pub use average::aligned_means;
pub use find::Finder;
pub use tune::band_mistakes;
