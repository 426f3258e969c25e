//! Approximate occurrences of a pattern within a longer text.
//!
//! `sweep` moves a pattern across hundreds of pieces of text at once. `matcher` then works out the
//! details of the few places that matter, one at a time.

mod barcodes;
mod chunk;
pub mod dna;
mod find;
mod matcher;
mod pattern;
mod sweep;

pub use barcodes::{BarcodeCall, assign_barcodes};
pub use chunk::Text;
pub use find::{Hit, find};

/// Scores are counted in 16 bits, with room for a sign and for twice the length.
pub const MAX_PATTERN_LEN: usize = 16_000;
