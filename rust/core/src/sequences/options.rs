//! What a search counts as a site, and what it keeps of one.

pub struct SearchOptions {
    /// The most edits that a site may have.
    pub limit: usize,
    pub indels: bool,
    pub both_strands: bool,
    /// The fewest letters of a pattern that count where a record cuts it off, if any do.
    pub min_overlap: Option<usize>,
    /// Whether to keep the matched letters and the records' names.
    pub keeps_text: bool,
}
