//! A Python function of two row numbers, offered to the drivers as a scan.

use std::ops::Range;
use std::sync::OnceLock;

use patternkit_core::distance::{Plan, Scan, Sink, Tile};
use patternkit_core::error::{Error, Result};
use patternkit_core::runtime::Pulse;
use pyo3::prelude::*;

const CYCLES_PER_CALL: usize = 1 << 19;

pub struct Callable<'a> {
    pub function: &'a Py<PyAny>,
    pub shape: (usize, usize),
    /// The exception that stopped the scan.
    pub raised: OnceLock<PyErr>,
}

impl Callable<'_> {
    fn report(
        &self,
        mut pairs: impl Iterator<Item = (usize, usize)>,
        sink: &mut dyn Sink,
        pulse: &mut Pulse,
    ) -> Result<()> {
        Python::attach(|py| {
            pairs.try_for_each(|(query, target)| {
                pulse.spend(CYCLES_PER_CALL)?;
                match self
                    .function
                    .call1(py, (query, target))
                    .and_then(|distance| distance.extract(py))
                {
                    Ok(distance) => sink.put_one(query, target, distance),
                    Err(error) => {
                        self.raised.get_or_init(|| error);
                        Err(Error::Stopped)
                    }
                }
            })
        })
    }
}

impl Scan for Callable<'_> {
    fn plan(&self) -> Plan {
        Plan {
            queries: self.shape.0,
            targets: self.shape.1,
            block: 1,
            chunk: 16,
            pair_cycles: CYCLES_PER_CALL as f64,
        }
    }

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, pulse: &mut Pulse) -> Result<()> {
        tile.queries.into_iter().try_for_each(|query| {
            let targets = tile.targets.start.max(sink.first_wanted(query))..tile.targets.end;
            self.report(targets.map(|target| (query, target)), sink, pulse)
        })
    }

    fn paired(&self, rows: Range<usize>, sink: &mut dyn Sink, pulse: &mut Pulse) -> Result<()> {
        self.report(rows.map(|row| (row, row)), sink, pulse)
    }
}
