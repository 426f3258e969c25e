//! Drivers that turn any [`Scan`](crate::kernels::Scan) into a matrix or a search result.

mod collect;
mod collector;
mod matrix;
mod nearest;
mod tiling;
mod within;

pub use collect::{METER_BATCH, Meter};
pub use collector::{Collector, Match};
pub use matrix::{Cell, Layout, fill};
pub use nearest::{NO_MATCH, nearest};
pub use within::{Matches, Pairs, pairs_within, within, within_memory};
