//! Feature selection: searches for the best subset, and the criteria that judge one.
//!
//! Each module uses only those before it: [`ranking`], [`ledger`], [`separability`], [`criterion`],
//! [`search`]. [`validation`] stands alone.

pub mod criterion;
pub mod ledger;
pub mod ranking;
pub mod search;
pub mod separability;
pub mod validation;

/// Features in ascending order.
pub type Subset = Vec<usize>;

fn sorted(features: impl IntoIterator<Item = usize>) -> Subset {
    let mut subset: Subset = features.into_iter().collect();
    subset.sort_unstable();
    subset
}
