//! Hamming distance between vectors: the weighted share of features that differ.

use super::rows::map_rows;
use super::weights::Weights;
use super::{Capabilities, Checked, Definition, Kind, Metric, Operands, OwnedPatterns, Pair};
use super::{Patterns, Prepared, Purpose, formula};
use crate::error::Result;
use crate::kernels::bits::{BitScan, Counts};
use crate::kernels::{Scan, vector};
use crate::runtime::{Checkpoint, Run};

pub const HAMMING: Definition = Definition {
    names: &["hamming", "matching", "hamm", "ha", "h"],
    kind: Kind::Vectors,
    parameters: &["w", "packed"],
    learnt: &[],
    build: |params| {
        params.flag("packed")?;
        Ok(Box::new(Hamming(Weights::new(params)?)))
    },
};

struct Hamming(Weights);

impl Metric for Hamming {
    fn capabilities(&self) -> Capabilities {
        // It has no mean: one would differ from every pattern in nearly every feature.
        Capabilities { reads_sparse: true, reads_bits: true, ..Capabilities::SYMMETRIC }
    }

    fn distance(&self, pair: &mut Pair, _: &mut Checkpoint) -> Result<f64> {
        let terms = self.0.terms(pair);
        let total: f64 = terms.clone().map(|[w, ..]| w).sum();
        Ok(terms.map(|[w, x, y]| w * f64::from(x != y)).sum::<f64>() / total)
    }

    fn check(&self, patterns: Patterns, name: &str) -> Checked<()> {
        self.0.check(patterns, name)
    }

    /// Weights need the features one by one.
    fn transform(&self, patterns: Patterns, run: &Run) -> Result<Option<OwnedPatterns>> {
        match (patterns, &self.0.0) {
            (Patterns::Bits(_), Some(_)) => map_rows(patterns, run, |_| ()),
            _ => Ok(None),
        }
    }

    fn prepare(&self, targets: Patterns, purpose: Purpose, run: &Run) -> Result<Prepared> {
        if let Patterns::Bits(_) = targets {
            return Ok(Box::new(()));
        }
        formula::prepare(
            vector::Formula::Hamming { weights: self.0.0.clone() },
            targets,
            purpose,
            run,
        )
    }

    fn scan<'a>(&'a self, operands: Operands<'a>, _: &Run) -> Result<Box<dyn Scan + 'a>> {
        Ok(formula::scan(operands).unwrap_or_else(|| {
            let (queries, targets) = (operands.queries.bits(), operands.targets.bits());
            Box::new(BitScan { metric: &|n: Counts| n.unequal() / n.total(), queries, targets })
        }))
    }
}
