//! The two large products of dense patterns: their scatter, and their image under a linear map.
//!
//! BLAS needs a centred copy of the patterns, and leaves threads spinning after it. These kernels
//! centre each block in cache as they read it, and so pass over memory once.

mod affine;
mod moments;
mod request;
mod tally;
mod tile;

pub use affine::Affine;
pub use request::{Moments, Table};
pub use tile::Float;
