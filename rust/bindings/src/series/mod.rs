//! Time series: one pair, search within a series, tuning and averaging.

mod collections;
mod find;
mod pair;

pub use collections::{aligned_means, band_mistakes};
pub use find::{WindowFinder, find_spans};
pub use pair::{elastic_distance, elastic_path, quick_dtw, quick_elastic};
