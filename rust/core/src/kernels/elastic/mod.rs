//! Elastic distances between series: the least total cost of a path through a table of their steps.
//!
//! Idea: a distance is a small `recurrence`, and `kernel` compiles three loops around it. `wide` and
//! `narrow` put one pair in each SIMD lane, and `strip` spreads a single pair along anti-diagonals.
//! Everything above those is shared by all distances:
//!
//! ```text
//! scan ─┬─ lanes (every pair) ─────────────────────┬─ group ─── wide, narrow
//!       └─ search ─ summary ─ cascade ─ bounds ────┘
//! pair, path, open ─ tiles ─ wavefront ─── strip
//! ```
//!
//! Cost: length × band width steps for a pair, eight cells at a time, in linear memory.

mod band;
mod bounds;
mod cascade;
mod group;
mod kernel;
mod lanes;
mod narrow;
mod normalize;
mod open;
mod operands;
mod pair;
mod path;
mod prices;
mod prune;
mod read;
mod recurrence;
mod scan;
mod search;
mod step;
mod strip;
mod stripes;
mod summary;
mod table;
#[cfg(test)]
mod tests;
mod tiles;
mod warping;
mod wavefront;
mod wide;

pub use band::Band;
pub use bounds::{BOUND_BYTES_PER_VALUE, gap_cost};
pub use cascade::{Candidates, Cascade};
pub use kernel::Elastic;
pub use normalize::{normalize, sum_in_lanes};
pub use open::OpenTable;
pub use operands::ElasticScan;
pub use pair::{Pair, SMALLEST_SAFE_VALUE};
pub use path::Path;
pub use prune::MARGIN;
pub use read::read_series;
pub use recurrence::{Border, Recurrence, Scoring};
pub use step::{Cost, Lanes, Point, RESCALE, Step};
pub use summary::{FEATURES, GUESS_WEIGHT, Outline, Summary, feature_span, summarize};
pub use warping::Warping;
