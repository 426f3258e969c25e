//! Queries. `nearest`, `browse` and `select` answer one; `batch` and `gather` drive many.

mod allowed;
mod batch;
mod branch_queue;
mod browse;
mod gather;
mod group_descent;
mod id_list;
mod nearest;
mod outline;
mod region;
mod select;
mod sort;

pub use browse::Cursor;
pub use outline::Outline;
pub use region::Predicate;
