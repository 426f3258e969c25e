//! Approximate occurrences of patterns in text and in records, and batches of alignments.
//!
//! A search streams: a `source` yields records, `chunk` packs them end to end, `screen` moves the
//! patterns across hundreds of stretches of a chunk at once, and `verify` works out the few places
//! that pass. `barcodes` shares the sources and the bit-sliced `columns`.

mod alphabet;
mod barcodes;
mod batch;
mod chunk;
mod cigars;
mod columns;
mod failure;
mod fasta_text;
mod file;
mod matcher;
mod options;
mod pairs;
mod pattern;
mod screen;
mod search;
mod source;
mod stream;
mod text_stream;
mod verify;

pub use alphabet::{Alphabet, Coding, Numbering};
pub use barcodes::{BarcodeCall, BarcodeOptions, Place, assign_barcodes};
pub use batch::Batch;
pub use cigars::SiteAligner;
pub use failure::{Failure, Outcome, Record};
pub use fasta_text::FastaText;
pub use file::SequenceFile;
pub use options::SearchOptions;
pub use pairs::{Aligned, align_pairs};
pub use search::{Found, search};
pub use source::{Collection, PlainText, Source};
pub use verify::Site;

/// Scores are counted in 16 bits, with room for a sign and for twice the length.
pub const MAX_PATTERN_LEN: usize = 16_000;
