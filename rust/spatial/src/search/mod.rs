//! Queries. `nearest`, `frontier` and `select` answer one; `batch` and `gather` drive many.

mod agenda;
mod allowed;
mod batch;
mod frontier;
mod gather;
mod id_list;
mod nearest;
mod region;
mod select;
mod sort;
mod sweep;

pub use allowed::Allowed;
pub use frontier::Cursor;
pub use region::Predicate;
pub use select::Selection;
pub use sort::sort_in_steps;

/// What a search for neighbours looks for.
#[derive(Clone, Copy)]
pub struct Nearest<'a> {
    /// At least 1.
    pub k: usize,
    pub cutoff: f64,
    pub allowed: Option<&'a Allowed<'a>>,
}
