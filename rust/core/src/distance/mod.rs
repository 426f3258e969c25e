//! The distances. Each one offers itself to the drivers in `search` as a [`Scan`].

pub mod dtw;
pub mod edit;
pub mod precomputed;
pub mod rank;
mod scan;
pub mod screen;
pub mod vector;

pub use scan::{Plan, Scan, Segment, Sink, Tile, blocks};
