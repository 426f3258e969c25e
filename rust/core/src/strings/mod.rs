//! String matching at scale: a changeable index, and search within long text.

mod decode;
mod fold;
mod index;
mod text;

pub use decode::{Chunk, Encoded, Flaw, decode};
pub use fold::{Folding, is_blank};
pub use index::{MAX_STRINGS, Search, StringIndex};
pub use text::{BarcodeCall, Hit, MAX_PATTERN_LEN, Text, assign_barcodes, dna, find};
