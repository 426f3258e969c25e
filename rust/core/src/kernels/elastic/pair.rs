//! The distance of one pair, on one thread or several, whatever the size of its values.

use super::kernel::Elastic;
use super::prune::MARGIN;
use super::step::RESCALE;
use super::tiles::{Block, Tiles};
use super::wavefront::Wavefront;
use crate::error::Result;
use crate::kernels::SMALLEST_SAFE_SUM;
use crate::runtime::{Checkpoint, Run, memory};

/// Two values that are zero or above this have a difference whose square cannot underflow.
pub const SMALLEST_SAFE_VALUE: f64 = 1e-130;
/// A smaller tile spends too much of its time at its edges.
const MIN_TILE_SIDE: usize = 512;
const MAX_TILES_PER_SIDE: usize = 256;

/// Two series that are not empty, with channels varying fastest.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub rows: &'a [f64],
    pub columns: &'a [f64],
    pub elastic: &'a Elastic,
}

impl Pair<'_> {
    /// The distance or, if that is above `limit`, any value above it.
    pub fn distance(&self, limit: f64, checkpoint: &mut Checkpoint) -> Result<f64> {
        self.in_range(limit, &mut |table| last_cell(table, checkpoint))
    }

    /// Like `distance`, on as many threads as the band keeps busy.
    pub fn distance_together(&self, limit: f64, run: &Run) -> Result<f64> {
        self.in_range(limit, &mut |table| {
            let parts =
                (table.height.min(table.width) / MIN_TILE_SIDE).clamp(1, MAX_TILES_PER_SIDE);
            let threads = threads_for(table, parts, run);
            if threads == 1 {
                return run.alone(|checkpoint| last_cell(table, checkpoint));
            }
            let tiles = Tiles::new(table, Block::whole(table)?, parts, false)?;
            tiles.fill_together(threads, run)?;
            Ok(tiles.finish().0)
        })
    }

    /// Turns a way to find the last cell of a table into the distance, trying again at another
    /// scale if that cell is out of range.
    pub(super) fn in_range(
        &self,
        limit: f64,
        last_cell: &mut dyn FnMut(&Wavefront) -> Result<f64>,
    ) -> Result<f64> {
        let Self { rows, columns, elastic } = *self;
        let lens = [rows.len() / elastic.channels, columns.len() / elastic.channels];
        let sum_limit = elastic.scoring().sum_limit(limit, lens);
        let (mut sum, mut spares) = (0.0, [Vec::new(), Vec::new()]);
        if elastic.tables > 1 {
            spares = [memory::with_capacity(lens[0])?, memory::with_capacity(lens[1])?];
        }
        for table in 0..elastic.tables {
            let [for_rows, for_columns] = &mut spares;
            let parts =
                [elastic.part(rows, table, for_rows), elastic.part(columns, table, for_columns)];
            sum += last_cell(&Wavefront::new(elastic, parts, sum_limit * MARGIN - sum)?)?;
            if sum > sum_limit || sum == f64::INFINITY {
                sum = f64::INFINITY;
                break;
            }
        }
        let Some(scale) = self.rescaling(sum, limit) else {
            return Ok(elastic.scoring().distance(sum, lens));
        };
        let rescaled = elastic.rescaled(scale);
        Ok(last_cell(&Wavefront::new(&rescaled, [rows, columns], f64::INFINITY)?)?.sqrt() / scale)
    }

    /// The scale to measure again at, if a sum of squares may have underflowed, or overflowed
    /// although its root may be within `limit`.
    pub(super) fn rescaling(&self, sum: f64, limit: f64) -> Option<f64> {
        let is_tiny = |value: &f64| *value != 0.0 && value.abs() < SMALLEST_SAFE_VALUE;
        if (SMALLEST_SAFE_SUM..f64::INFINITY).contains(&sum) || !self.elastic.is_squared() {
            None
        } else if sum < SMALLEST_SAFE_SUM {
            self.rows.iter().chain(self.columns).any(is_tiny).then_some(RESCALE)
        } else {
            can_overflow_within(limit).then_some(RESCALE.recip())
        }
    }
}

/// Whether a sum of squares can overflow while its root is within `limit`.
#[inline]
pub(super) fn can_overflow_within(limit: f64) -> bool {
    limit * limit * MARGIN == f64::INFINITY
}

fn last_cell(table: &Wavefront, checkpoint: &mut Checkpoint) -> Result<f64> {
    let Block { origin, mut top, mut left } = Block::whole(table)?;
    table.fill(origin, &mut top, &mut left, None, checkpoint)?;
    Ok(top[table.width])
}

/// The threads that a table of `parts` × `parts` tiles can use.
pub(super) fn threads_for(table: &Wavefront, parts: usize, run: &Run) -> usize {
    let across = table.diagonals().min(table.width);
    let abreast = across * parts / table.width / 2;
    if abreast <= 1 {
        return 1;
    }
    run.threads_for(table.height as f64 * across as f64 / 8.0).min(abreast)
}
