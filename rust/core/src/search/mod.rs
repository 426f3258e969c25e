//! Drivers that turn any [`Scan`](crate::kernels::Scan) into a matrix or a search result, and the
//! rules that every index shares: the order of matches, and what an id may be.

mod among;
mod buckets;
mod collect;
mod collector;
mod columns;
mod count;
pub mod ids;
mod matrix;
mod merge;
mod nearest;
mod order;
mod pair_bins;
mod pairs;
mod scope;
#[cfg(test)]
mod tests;
mod tiling;
mod within;

pub use among::{nearest_among, take_rows};
pub use collect::{METER_BATCH, Meter};
pub use collector::Collector;
pub use columns::{Table, fill_paired_tables};
pub use count::count;
pub use matrix::{Cell, Layout, fill, fill_block};
pub use merge::{drop_own, ranked};
pub use nearest::{NO_MATCH, nearest};
pub use order::{Match, sort_in_steps};
pub use pairs::{Pair, PairReader, Pairs};
pub use scope::{Allowed, Scope};
pub use within::{Matches, pairs_within, within, within_memory};
