//! Joins and clusters of strings under any metric, within blocks of rows that share a key.
//!
//! Every block is one ordinary search. Small blocks are shared out among the threads, and a large
//! one gets them all.

mod blocks;
mod cluster;
mod join;
mod matcher;
mod one_to_one;

pub use blocks::{Column, number_keys};
pub use cluster::{Clusters, Method, deduplicate};
pub use join::{Joined, Keep, join};
pub use matcher::Matcher;
