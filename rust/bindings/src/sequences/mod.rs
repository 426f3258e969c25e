//! Search within text and records, files of records, and alignment.

mod align;
mod barcodes;
mod input;
mod output;
mod reader;
mod search;

pub use align::align_sequences;
pub use barcodes::call_barcodes;
pub use reader::SequenceReader;
pub use search::{find_hits, search_sites, site_cigars};
