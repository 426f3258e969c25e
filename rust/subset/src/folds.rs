//! Shares out whole groups among folds, so that each fold has about the same share of every class.
//!
//! Idea: each group in turn goes to the fold where it least raises the sum of the squared shares.
//! That is the fold that so far holds least of the group's own classes, or else the emptiest.
//! Source: Graham's list scheduling (1969), with a load for each class.
//! Cost: one multiplication for each fold and each class of each group.

use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, memory};

/// A sparse matrix by rows: for each group, the share that it holds of each of its classes.
pub struct Groups<'a> {
    pub starts: &'a [usize],
    pub classes: &'a [usize],
    pub shares: &'a [f64],
}

impl Groups<'_> {
    /// The fold of each group. The balance is best if `order` lists large groups first.
    pub fn assign(
        &self,
        order: &[usize],
        folds: usize,
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<usize>> {
        let classes = self.classes.iter().max().map_or(0, |last| last + 1);
        let mut loads = memory::filled(0.0, classes.saturating_mul(folds))?;
        let mut assigned = memory::filled(0, order.len())?;
        let (mut costs, mut totals) = (vec![0.0; folds], vec![0.0; folds]);
        for &group in order {
            let cells = self.starts[group]..self.starts[group + 1];
            let cells = self.classes[cells.clone()].iter().zip(&self.shares[cells]);
            costs.fill(0.0);
            for (class, share) in cells.clone() {
                for (cost, load) in costs.iter_mut().zip(&loads[class * folds..]) {
                    *cost += load * share;
                }
            }
            let key = |fold: usize| (costs[fold], totals[fold]);
            let fold =
                (1..folds).fold(0, |best, fold| if key(fold) < key(best) { fold } else { best });
            checkpoint.spend((cells.len() + 2) * folds)?;
            for (class, share) in cells {
                loads[class * folds + fold] += share;
                totals[fold] += share;
            }
            assigned[group] = fold;
        }
        Ok(assigned)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::alone;

    #[test]
    fn each_fold_gets_a_group_of_each_class() {
        let groups = Groups { starts: &[0, 1, 2, 3, 4], classes: &[0, 1, 1, 0], shares: &[0.5; 4] };
        let assigned = alone(|checkpoint| groups.assign(&[0, 1, 2, 3], 2, checkpoint));
        assert_eq!(assigned, [0, 1, 0, 1]);
    }
}
