//! Collections of patterns, as the kernels read them.

mod aligned;
mod matrix;
mod series;
mod strings;

pub use aligned::Lines;
pub use matrix::{Matrix, Values};
pub use series::Series;
pub use strings::{Strings, Symbol};
