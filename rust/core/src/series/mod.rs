//! What is built on dynamic time warping: search within a long series, band tuning and averaging.

mod average;
mod find;
mod normalize;
mod running;
mod screen;
mod select;
mod tune;

pub use average::aligned_means;
pub use find::Finder;
pub use tune::band_mistakes;
