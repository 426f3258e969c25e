//! Queries. `nearest`, `browse` and `select` answer one; `batch` and `gather` drive many.

mod allowed;
mod batch;
mod branch_queue;
mod browse;
mod gather;
mod group_descent;
mod id_list;
mod nearest;
mod region;
mod select;
mod sort;

pub use browse::Cursor;
pub use region::Predicate;
