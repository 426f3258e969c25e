//! The ways in which a computation on valid input can fail.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Id(IdError),
    #[error("the computation was stopped")]
    Stopped,
    #[error(
        "the distance from row {query} to row {target} is too large for float64; \
         scale the data down"
    )]
    Overflow { query: usize, target: usize },
    #[error(
        "the result has at least {at_least} matches, more than fit in memory; \
         use a smaller radius or cutoff, or work in batches"
    )]
    TooManyMatches { at_least: usize },
    #[error(
        "the work needs {} MiB more memory than it holds, and that is not available; \
         use less data, or work in batches",
        bytes.div_ceil(1 << 20)
    )]
    OutOfMemory { bytes: usize },
}

/// A breach of the rules in [`crate::search::ids`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum IdError {
    #[error("id {0} is not in the index")]
    Unknown(i64),
    #[error("id {0} is already in the index; use update to replace its item")]
    Taken(i64),
    #[error("ids must be unique, but {0} occurs more than once")]
    Repeated(i64),
    #[error("ids must be 0 or more and less than NO_MATCH, not {0}")]
    OutOfRange(i64),
    #[error("no ids are left above the largest used so far; pass ids")]
    Exhausted,
    #[error("the number of ids ({ids}) differs from the number of items ({items})")]
    Count { ids: usize, items: usize },
}
