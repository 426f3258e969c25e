//! The reasons for which an index refuses a call. A refused call changes nothing.

use crate::tree::MAX_ROWS;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Search(#[from] patternkit_core::error::Error),
    #[error("an index holds, and a call takes, at most {MAX_ROWS} rows; split the data")]
    TooManyRows,
    #[error("a row of {0} numbers does not suit this index")]
    Width(usize),
    #[error(
        "the box in row {row} has its minimum above its maximum on axis {axis}; \
         a box is (min0, min1, ..., max0, max1, ...)"
    )]
    InvertedBox { row: usize, axis: usize },
    #[error("the saved tree is damaged: {0}")]
    Damaged(&'static str),
}
