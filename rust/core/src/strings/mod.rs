//! String matching at scale: a changeable index, and columns that are read where they lie.

mod decode;
mod index;
mod paired;
mod utf8;

pub use decode::{Chunk, Column, Encoded, Flaw};
pub use index::{MAX_STRINGS, Search, StringIndex};
pub use paired::PairedColumns;
