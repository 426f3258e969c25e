//! Binds a metric that names its formula to the shared kernels for dense and sparse vectors.

use super::{Operands, Patterns, Prepared, Purpose};
use crate::error::Result;
use crate::kernels::Scan;
use crate::kernels::sparse::{self, Block, Measure, SparseScan};
use crate::kernels::vector::{self, Space, Vectors};
use crate::runtime::{Run, memory};

pub fn prepare(
    formula: vector::Formula,
    targets: Patterns,
    purpose: Purpose,
    run: &Run,
) -> Result<Prepared> {
    if let Patterns::Sparse(targets) = targets {
        let blocks = match purpose {
            Purpose::Paired => Vec::new(),
            _ => sparse::invert(Measure::of(&formula, targets.columns), &targets, run)?,
        };
        return Ok(Box::new((formula, blocks)));
    }
    let targets = &targets.vectors();
    if let vector::Formula::Mahalanobis { factor } = &formula {
        memory::require(size_of_val(&factor[..]))?;
    }
    let mut space = match purpose {
        Purpose::Paired | Purpose::SmallMatrix => Space::without_targets(formula, targets.columns),
        _ => Space::new(formula, targets),
    };
    if purpose == Purpose::Search {
        space.prepare_search(targets, run)?;
    }
    Ok(Box::new(space))
}

/// `None` unless the targets were prepared here.
pub fn scan<'a>(operands: Operands<'a>) -> Option<Box<dyn Scan + 'a>> {
    let Operands { queries, targets, .. } = operands;
    if let Some(space) = operands.prepared_if() {
        let (queries, targets) = (queries.vectors(), targets.vectors());
        return Some(Box::new(Vectors { space, queries, targets }));
    }
    let (formula, blocks) = operands.prepared_if::<(vector::Formula, Vec<Block>)>()?;
    let measure = Measure::of(formula, targets.width());
    let (queries, targets) = (queries.sparse(), targets.sparse());
    Some(Box::new(SparseScan { measure, queries, targets, blocks }))
}
