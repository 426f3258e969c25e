//! The one way from a metric and two collections to a [`Scan`].

use super::{
    Metric, Operands, OwnedPatterns, Pair, Patterns, Prepared, Purpose, set_scratch_aside,
};
use crate::error::Result;
use crate::kernels::Scan;
use crate::runtime::Run;

/// What a metric keeps of some targets. The targets themselves stay with their owner.
pub struct Binding {
    transformed: Option<OwnedPatterns>,
    prepared: Prepared,
}

impl Binding {
    pub fn new(
        metric: &dyn Metric,
        targets: Patterns,
        purpose: Purpose,
        run: &Run,
    ) -> Result<Self> {
        if targets.count() == 0 {
            return Ok(Self { transformed: None, prepared: Box::new(()) });
        }
        let _scratch = set_scratch_aside(&[targets], run)?;
        let transformed = metric.transform(targets, run)?;
        let targets = transformed.as_ref().map_or(targets, OwnedPatterns::view);
        let prepared = metric.prepare(targets, purpose, run)?;
        Ok(Self { transformed, prepared })
    }

    /// Runs `driver` on a scan. `metric` and `targets` are those given to `new`; with no `queries`,
    /// the targets are compared with themselves.
    pub fn drive<R>(
        &self,
        metric: &dyn Metric,
        queries: Option<Patterns>,
        targets: Patterns,
        run: &Run,
        driver: impl FnOnce(&dyn Scan) -> Result<R>,
    ) -> Result<R> {
        let targets = self.transformed.as_ref().map_or(targets, OwnedPatterns::view);
        let mut operands =
            Operands { queries: queries.unwrap_or(targets), targets, prepared: &*self.prepared };
        if operands.queries.count() == 0 || targets.count() == 0 {
            return driver(&*metric.pair_by_pair(operands.queries, targets));
        }
        let _scratch = set_scratch_aside(&[operands.queries, targets], run)?;
        let transformed = queries.map_or(Ok(None), |queries| metric.transform(queries, run))?;
        operands.queries = transformed.as_ref().map_or(operands.queries, OwnedPatterns::view);
        driver(&*metric.scan(operands, run)?)
    }
}

impl Pair<'_> {
    /// The distance between two rows of one collection, with none of the set-up of a scan.
    pub fn measure_rows(
        metric: &dyn Metric,
        patterns: Patterns,
        rows: [usize; 2],
        run: &Run,
    ) -> Result<f64> {
        let _scratch = set_scratch_aside(&[patterns; 2], &Run::inline())?;
        let transformed = metric.transform(patterns, run)?;
        let patterns = transformed.as_ref().map_or(patterns, |own| own.view());
        run.alone(|checkpoint| metric.distance(&mut Pair::new([patterns; 2], rows), checkpoint))
    }
}
