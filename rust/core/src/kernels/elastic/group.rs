//! Up to eight pairs of series that go through the lanes together.

use super::kernel::{Batch, Elastic, Job, Totals};
use super::prune::{MARGIN, Pruner};
use super::recurrence::Border;
use super::table::{Interleaved, Rows, Table};
use crate::error::Result;
use crate::runtime::Checkpoint;

/// Up to this many pairs are faster one at a time than in a vector that they leave mostly idle.
pub const SINGLE_PAIRS: usize = 2;
/// The most values of a series in the lanes, which take up to 200 bytes for each.
pub const MAX_LANE_VALUES: usize = 1 << 16;

/// Whether a target is better measured alone. A wide band slows once its lanes outgrow the caches.
pub fn is_too_long(len: usize, elastic: &Elastic) -> bool {
    len * elastic.channels > MAX_LANE_VALUES
        || len * elastic.table_channels() > 1 << 11 && elastic.band.reach(len, len).0 >= 1 << 8
}

pub struct Group<'a> {
    elastic: &'a Elastic,
    /// What follows a short series. In DTW it is infinite, and so never looks like a cheap path.
    /// Other recurrences subtract a step from the one before it, and need a finite value.
    padding: f64,
    /// Each table of the pairs, and its rows if every lane has its own.
    tables: Vec<(Table, Interleaved)>,
    spare: Vec<f64>,
}

impl<'a> Group<'a> {
    pub fn new(elastic: &'a Elastic) -> Self {
        Self {
            elastic,
            padding: if elastic.scoring().warping_cost().is_some() { f64::INFINITY } else { 0.0 },
            tables: (0..elastic.tables).map(|_| Default::default()).collect(),
            spare: Vec::new(),
        }
    }

    pub fn border_of(&self, values: &[f64]) -> Border {
        self.elastic.scoring().border(values, self.elastic.channels)
    }

    /// Makes room for columns of up to `longest` steps, which are then set from the shortest up.
    #[inline(always)]
    pub fn clear_columns(&mut self, longest: usize) {
        for (table, _) in &mut self.tables {
            table.columns.clear(longest, self.elastic.table_channels(), self.padding);
            table.fitted_height = None;
        }
    }

    /// Makes room for rows that differ between the lanes, and all have `len` steps.
    #[inline(always)]
    pub fn clear_rows(&mut self, len: usize) {
        for (_, rows) in &mut self.tables {
            rows.clear(len, self.elastic.table_channels(), 0.0);
        }
    }

    pub fn set_column(&mut self, lane: usize, values: &[f64]) {
        self.set(lane, values, |(table, _)| &mut table.columns);
    }

    pub fn set_row(&mut self, lane: usize, values: &[f64]) {
        self.set(lane, values, |(_, rows)| rows);
    }

    fn set(
        &mut self,
        lane: usize,
        values: &[f64],
        side: impl Fn(&mut (Table, Interleaved)) -> &mut Interleaved,
    ) {
        let border = self.border_of(values);
        for (number, table) in self.tables.iter_mut().enumerate() {
            let part = self.elastic.part(values, number, &mut self.spare);
            side(table).set(lane, part, self.elastic.table_channels(), border);
        }
    }

    /// Measures the columns against one shared series and its border, or else against the rows that
    /// were set. A distance above `limit` may be given as any value above it.
    pub fn measure(
        &mut self,
        shared: Option<(&[f64], Border)>,
        limit: f64,
        mut pruner: Option<&mut Pruner>,
        checkpoint: &mut Checkpoint,
    ) -> Result<Totals> {
        let Self { elastic, tables, spare, .. } = self;
        let mut fill = |number: usize, limit: f64| {
            let (table, own_rows) = &mut tables[number];
            let rows = match shared {
                Some((values, border)) => Rows::Shared(elastic.part(values, number, spare), border),
                None => Rows::PerLane(own_rows),
            };
            let (jobs, mut totals) = (&[Job { rows, limit }], [Totals::default()]);
            let pruner = pruner.as_deref_mut();
            let batch = Batch { band: elastic.band, jobs, totals: &mut totals, pruner };
            elastic.kernel.fill_lanes(table, batch, checkpoint).map(|()| totals[0])
        };
        let mut totals = fill(0, limit)?;
        for number in 1..elastic.tables {
            let least = totals.sums.into_iter().fold(f64::INFINITY, f64::min);
            if least > limit || least == f64::INFINITY {
                break;
            }
            let sums = fill(number, limit * MARGIN - least)?.sums;
            totals.sums.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
            totals.distances = totals.sums;
        }
        Ok(totals)
    }

    /// Like `measure`, for each of some jobs whose rows are shared.
    pub fn measure_each(
        &mut self,
        jobs: &[Job],
        totals: &mut [Totals],
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        if let [(table, _)] = &mut self.tables[..] {
            let batch = Batch { band: self.elastic.band, jobs, totals, pruner: None };
            return self.elastic.kernel.fill_lanes(table, batch, checkpoint);
        }
        for (job, totals) in jobs.iter().zip(totals) {
            let Rows::Shared(values, border) = job.rows else {
                unreachable!("the rows are shared")
            };
            *totals = self.measure(Some((values, border)), job.limit, None, checkpoint)?;
        }
        Ok(())
    }
}
