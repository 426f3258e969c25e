//! String matching at scale: a changeable index.

mod decode;
mod fold;
mod index;

pub use decode::{Chunk, Encoded, Flaw, decode};
pub use fold::{Folding, is_blank};
pub use index::{MAX_STRINGS, Search, StringIndex};
