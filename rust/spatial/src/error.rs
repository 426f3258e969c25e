//! The reasons for which an index refuses a call. A refused call changes nothing.

use crate::index::MAX_ROWS;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Search(#[from] patternkit_core::error::Error),
    #[error("id {0} is not in the index")]
    UnknownId(i64),
    #[error("id {0} is already in the index; use update to move it")]
    TakenId(i64),
    #[error("ids must be unique, but {0} occurs more than once")]
    RepeatedId(i64),
    #[error("ids must be 0 or more and less than NO_MATCH, not {0}")]
    IdOutOfRange(i64),
    #[error("no ids are left above the largest used so far; pass ids")]
    OutOfIds,
    #[error("the number of ids ({ids}) differs from the number of items ({items})")]
    IdCount { ids: usize, items: usize },
    #[error("an index holds, and a call takes, at most {MAX_ROWS} rows; split the data")]
    TooManyRows,
    #[error("a row of {0} numbers does not suit this index")]
    Width(usize),
    #[error(
        "the box in row {row} has its minimum above its maximum on axis {axis}; \
         a box is (min0, min1, ..., max0, max1, ...)"
    )]
    InvertedBox { row: usize, axis: usize },
    #[error("this metric serves only an index of points that never changes")]
    Frozen,
}
