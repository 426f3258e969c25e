//! String matching at scale: a changeable index, and search within long text.

mod index;
mod text;

pub use index::{MAX_STRINGS, Search, StringIndex};
pub use text::{BarcodeCall, Hit, MAX_PATTERN_LEN, Text, assign_barcodes, dna, find};
