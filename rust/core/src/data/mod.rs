//! Collections of patterns, as the kernels read them.

mod aligned;
mod huge;
mod matrix;
mod series;
mod strings;

pub use aligned::Lines;
pub use huge::HugeArray;
pub use matrix::{Matrix, Values};
pub use series::Series;
pub use strings::{Strings, Symbol};
