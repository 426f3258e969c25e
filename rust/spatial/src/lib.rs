//! Spatial indexes. The k-d tree, the R-tree and the geographic index are one structure.
//!
//! `tree` is that structure, and packs it by k-d splits. `geometry` says what its coordinates mean.
//! `search` answers queries, and `edit` changes the tree as a revised R*-tree. `stored` is
//! the tree as the flat arrays of a file.

mod edit;
mod error;
mod geometry;
mod index;
mod search;
mod stored;
#[cfg(test)]
mod tests;
mod tree;

pub use error::{Error, Result};
pub use geometry::{Geometry, sphere};
pub use index::{Index, Items};
pub use search::{Cursor, Outline, Predicate};
pub use stored::Stored;
pub use tree::{Buffer, Columns, Coordinates};
