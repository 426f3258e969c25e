//! Feature selection: searches for the best subset, and the criteria that judge one.
//!
//! Each module uses only those before it: [`ranking`], [`findings`], [`separability`],
//! [`criterion`], [`search`]. [`validation`] and [`folds`] stand alone.

pub mod criterion;
pub mod findings;
pub mod folds;
pub mod ranking;
pub mod search;
pub mod separability;
#[cfg(test)]
mod testing;
pub mod validation;

/// Features in ascending order.
pub type Subset = Vec<usize>;

fn sorted(features: impl IntoIterator<Item = usize>) -> Subset {
    let mut subset: Subset = features.into_iter().collect();
    subset.sort_unstable();
    subset
}
