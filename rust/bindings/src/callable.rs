//! A Python function of two patterns, offered to the drivers as a scan.

use std::ops::Range;
use std::sync::OnceLock;

use patternkit_core::error::{Error, Result};
use patternkit_core::kernels::{Plan, Scan, Sink, Tile, blocks};
use patternkit_core::runtime::Checkpoint;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

/// A call may take any time at all, so it is priced high enough for a check after each.
const CYCLES_PER_CALL: usize = 1 << 19;
/// For the same reason, the bar gets a step every few dozen calls.
const PLANNED_CYCLES_PER_CALL: f64 = 2e7;
const BLOCK: usize = 64;

/// A collection: its length, and a function from a start and a stop to those of its items.
#[derive(FromPyObject)]
pub struct Items(usize, Py<PyAny>);

pub struct Callable<'a> {
    pub function: &'a Py<PyAny>,
    pub queries: &'a Items,
    pub targets: &'a Items,
    /// The exception that stopped the scan.
    pub raised: OnceLock<PyErr>,
}

impl Callable<'_> {
    /// Reports the pairs of a small tile that are `wanted`.
    fn report(
        &self,
        tile: Tile,
        wanted: impl Fn(usize, &dyn Sink) -> Range<usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        Python::attach(|py| {
            let fetch = |items: &Items, rows: &Range<usize>| -> Result<Vec<Bound<PyAny>>> {
                self.caught(
                    items.1.call1(py, (rows.start, rows.end)).and_then(|items| items.extract(py)),
                )
            };
            let (queries, targets) =
                (fetch(self.queries, &tile.queries)?, fetch(self.targets, &tile.targets)?);
            for (query, a) in tile.queries.zip(&queries) {
                let wanted = wanted(query, sink);
                for (target, b) in
                    tile.targets.clone().zip(&targets).filter(|(target, _)| wanted.contains(target))
                {
                    let result = self.function.bind(py).call1((a, b));
                    let distance =
                        self.caught(result.and_then(|result| as_distance(&result, query, target)))?;
                    sink.put_one(query, target, distance)?;
                    checkpoint.spend(CYCLES_PER_CALL)?;
                }
            }
            Ok(())
        })
    }

    fn caught<T>(&self, outcome: PyResult<T>) -> Result<T> {
        outcome.map_err(|error| {
            self.raised.get_or_init(|| error);
            Error::Stopped
        })
    }
}

fn as_distance(result: &Bound<'_, PyAny>, query: usize, target: usize) -> PyResult<f64> {
    let complaint = || {
        format!("metric returned {result:?} for rows {query} and {target}, which is no distance")
    };
    match result.extract::<f64>() {
        Ok(distance) if distance > f64::NEG_INFINITY => Ok(distance),
        Ok(_) => Err(PyValueError::new_err(complaint())),
        Err(_) => Err(PyTypeError::new_err(complaint())),
    }
}

impl Scan for Callable<'_> {
    fn plan(&self) -> Plan {
        Plan {
            queries: self.queries.0,
            targets: self.targets.0,
            block: 1,
            chunk: BLOCK,
            pair_cycles: PLANNED_CYCLES_PER_CALL,
        }
    }

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, checkpoint: &mut Checkpoint) -> Result<()> {
        blocks(tile.targets, BLOCK).try_for_each(|targets| {
            let tile = Tile { queries: tile.queries.clone(), targets };
            self.report(tile, |query, sink| sink.first_wanted(query)..usize::MAX, sink, checkpoint)
        })
    }

    fn paired(
        &self,
        rows: Range<usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        blocks(rows, BLOCK).try_for_each(|rows| {
            self.report(
                Tile { queries: rows.clone(), targets: rows },
                |query, _| query..query + 1,
                sink,
                checkpoint,
            )
        })
    }
}
