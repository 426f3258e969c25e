//! Collections of patterns, as the kernels read them.

mod aligned;
mod bits;
mod matrix;
mod patterns;
mod series;
mod sparse;
pub(crate) mod strings;

pub use aligned::Lines;
pub use bits::{BitRows, Bits};
pub use matrix::{Matrix, Values};
pub use patterns::{OwnedPatterns, Patterns};
pub use series::Series;
pub use sparse::{Sparse, SparseRows};
pub use strings::{Strings, Symbol};
