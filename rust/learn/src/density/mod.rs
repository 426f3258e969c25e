//! DBSCAN: clusters are the connected groups of *core* patterns, which have enough neighbours.
//!
//! Clusters are numbered in the order of their first cores, and any other pattern within reach of
//! a core joins the lowest-numbered such cluster. That is what a search in row order gives.
//! Source: Ester, Kriegel, Sander and Xu (1996).

mod forest;
mod grid;
mod touch;

pub use forest::{Forest, NOISE};
pub use grid::cluster_on_grid;
