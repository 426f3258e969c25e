//! The distances. Each one offers itself to the drivers in `search` as a [`Scan`].

pub mod affine;
pub mod bits;
pub mod edit;
pub mod elastic;
pub mod fold;
pub mod interleave;
pub mod letters;
pub mod precomputed;
pub mod rank;
mod scan;
pub mod screen;
pub mod sparse;
pub mod tfidf;
pub mod vector;
pub mod words;

pub use scan::{Plan, Scan, Segment, Sink, Tile, blocks, report_pairs, scattered_blocks};

/// A smaller sum of squares may have lost terms to underflow.
pub const SMALLEST_SAFE_SUM: f64 = 1e-280;
pub mod sparse_check;
