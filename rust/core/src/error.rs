//! The ways in which a computation on valid input can fail.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Error {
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
