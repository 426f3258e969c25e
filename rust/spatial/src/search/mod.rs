//! Queries. `nearest`, `frontier` and `select` answer one; `batch` and `gather` drive many.

mod batch;
mod frontier;
mod gather;
mod nearest;
mod select;
mod sort;

pub use frontier::Cursor;
use rustc_hash::FxHashSet;
pub use select::{Predicate, Selection};
pub use sort::sort_in_steps;

/// What a search for neighbours looks for.
#[derive(Clone, Copy)]
pub struct Nearest<'a> {
    /// At least 1.
    pub k: usize,
    pub cutoff: f64,
    pub allowed: Option<&'a Allowed<'a>>,
}

/// The ids that a search may return.
pub enum Allowed<'a> {
    /// A byte for each id from 0, which is not zero if the id is allowed.
    Mask(&'a [u8]),
    Ids(FxHashSet<i64>),
}

impl Allowed<'_> {
    #[inline]
    fn contains(&self, id: i64) -> bool {
        match self {
            Self::Mask(mask) => mask.get(id as usize).is_some_and(|&byte| byte != 0),
            Self::Ids(ids) => ids.contains(&id),
        }
    }
}
