//! Spatial indexes. The k-d tree, the R-tree and the geographic index are one structure.
//!
//! `tree` is that structure, and packs it by k-d splits. `geometry` says what its coordinates mean.
//! `search` answers queries, and `edit` changes the tree as a revised R*-tree.

mod edit;
mod error;
mod geometry;
mod index;
mod search;
mod tree;

pub use error::{Error, Result};
pub use geometry::Geometry;
pub use index::{Index, Items};
pub use search::{Allowed, Cursor, Nearest, Predicate, Selection};
