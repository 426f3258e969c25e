//! Queries. `nearest`, `browse` and `select` answer one; `batch` and `gather` drive many.
//! Where queries lie close together, `packet_nearest` and `packet_pairs` answer sixteen at once.

mod allowed;
mod batch;
mod branch_queue;
mod browse;
mod gather;
mod group_descent;
mod id_list;
mod nearest;
mod outline;
mod packet_nearest;
mod packet_pairs;
mod region;
mod select;
mod single;
mod sort;

pub use browse::Cursor;
pub use outline::Outline;
pub use region::Predicate;
