//! A matrix of distances that the caller has already computed, offered as a scan.

use std::ops::Range;

use super::{Plan, Scan, Segment, Sink, Tile, report_pairs};
use crate::data::Matrix;
use crate::error::Result;
use crate::runtime::Checkpoint;

/// One row for each query, one column for each target.
pub struct Precomputed<'a>(pub Matrix<'a>);

impl Scan for Precomputed<'_> {
    fn plan(&self) -> Plan {
        let targets = self.0.columns;
        Plan { queries: self.0.rows, targets, block: targets.max(1), chunk: 256, pair_cycles: 1.0 }
    }

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, checkpoint: &mut Checkpoint) -> Result<()> {
        let mut row = Vec::new();
        for query in tile.queries {
            self.0.read(query..query + 1, &mut row);
            sink.put(query, 0, Segment::Real(&row))?;
            checkpoint.spend(row.len())?;
        }
        Ok(())
    }

    fn paired(&self, rows: Range<usize>, sink: &mut dyn Sink, _: &mut Checkpoint) -> Result<()> {
        report_pairs(rows, sink, |row, _| Ok(Some(self.0.get(row, row))))
    }
}
