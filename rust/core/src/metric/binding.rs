//! The one way from a metric and two collections to a [`Scan`].

use std::any::Any;

use super::{Metric, OwnedPatterns, PairByPair, Patterns, set_scratch_aside};
use crate::error::Result;
use crate::kernels::Scan;
use crate::runtime::Run;

/// Whatever a metric's `prepare` leaves for its `scan`.
pub type Prepared = Box<dyn Any + Send + Sync>;

/// What the targets will be scanned for, which decides how much preparation pays.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Matrix,
    /// One matrix of microseconds, where any set-up shows.
    SmallMatrix,
    /// The upper triangle of the targets against themselves.
    Condensed,
    /// Only `Scan::paired`.
    Paired,
    Search,
}

/// Transformed patterns, and what was prepared for the targets.
#[derive(Clone, Copy)]
pub struct Operands<'a> {
    pub queries: Patterns<'a>,
    pub targets: Patterns<'a>,
    prepared: &'a (dyn Any + Send + Sync),
}

impl<'a> Operands<'a> {
    /// What `prepare` returned, which must be a `T`.
    pub fn prepared<T: Any>(&self) -> &'a T {
        self.prepared_if().expect("a metric scans with what it prepared")
    }

    pub fn prepared_if<T: Any>(&self) -> Option<&'a T> {
        self.prepared.downcast_ref()
    }
}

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
            return driver(&PairByPair::new(metric, operands));
        }
        let _scratch = set_scratch_aside(&[operands.queries, targets], run)?;
        let transformed = queries.map_or(Ok(None), |queries| metric.transform(queries, run))?;
        operands.queries = transformed.as_ref().map_or(operands.queries, OwnedPatterns::view);
        driver(&*metric.scan(operands, run)?)
    }
}
