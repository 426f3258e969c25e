//! String matching at scale: a changeable index.

mod decode;
mod index;

pub use decode::{Chunk, Encoded, Flaw, decode};
pub use index::{MAX_STRINGS, Search, StringIndex};
