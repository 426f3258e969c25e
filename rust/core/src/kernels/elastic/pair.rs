//! The distance of one pair, on one thread or several, whatever the size of its values.

use super::tiles::{Block, Tiles};
use super::warping::{Cost, Warping};
use super::wavefront::Wavefront;
use crate::error::Result;
use crate::kernels::SMALLEST_SAFE_SUM;
use crate::runtime::{Checkpoint, Run};

/// Two values that are zero or above this have a difference whose square cannot underflow.
const SMALLEST_SAFE_VALUE: f64 = 1e-130;
/// 2^600: scaling by it is exact, and brings any sum that left the range of `f64` back inside.
pub const RESCALE: f64 = f64::from_bits((1023 + 600) << 52);
/// A smaller tile spends too much of its time at its edges.
const MIN_TILE_SIDE: usize = 512;
const MAX_TILES_PER_SIDE: usize = 256;

/// Two series that are not empty, with channels varying fastest.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub rows: &'a [f64],
    pub columns: &'a [f64],
    pub channels: usize,
    pub warping: Warping,
}

impl Pair<'_> {
    /// The distance or, if that is above `limit`, any value above it.
    pub fn distance(&self, limit: f64, checkpoint: &mut Checkpoint) -> Result<f64> {
        self.in_range(limit, |table| last_cell(table, checkpoint))
    }

    /// Like `distance`, on as many threads as the band keeps busy.
    pub fn distance_together(&self, limit: f64, run: &Run) -> Result<f64> {
        self.in_range(limit, |table| {
            let parts =
                (table.height.min(table.width) / MIN_TILE_SIDE).clamp(1, MAX_TILES_PER_SIDE);
            let threads = threads_for(table, parts, run);
            if threads == 1 {
                return run.alone(|checkpoint| last_cell(table, checkpoint));
            }
            let tiles = Tiles::new(table, Block::whole(table), parts, false);
            tiles.fill_together(threads, run)?;
            Ok(tiles.finish().0)
        })
    }

    /// The last cell as it comes, with `limit` on the same scale.
    pub(super) fn sum(&self, limit: f64, checkpoint: &mut Checkpoint) -> Result<f64> {
        last_cell(&Wavefront::new(self, 1.0, limit), checkpoint)
    }

    /// Turns a way to find the last cell into the distance, trying again if that is out of range.
    pub(super) fn in_range(
        &self,
        limit: f64,
        mut sum_of: impl FnMut(&Wavefront) -> Result<f64>,
    ) -> Result<f64> {
        let limit = self.warping.cost.sum_limit(limit);
        let sum = sum_of(&Wavefront::new(self, 1.0, limit))?;
        Ok(match self.rescaling(sum, limit) {
            None => self.warping.cost.distance(sum),
            Some(scale) => sum_of(&Wavefront::new(self, scale, f64::INFINITY))?.sqrt() / scale,
        })
    }

    /// The scale to measure again at, if a sum of squares overflowed or may have underflowed.
    pub(super) fn rescaling(&self, sum: f64, limit: f64) -> Option<f64> {
        let is_tiny = |value: &f64| *value != 0.0 && value.abs() < SMALLEST_SAFE_VALUE;
        if self.warping.cost == Cost::Absolute {
            None
        } else if sum < SMALLEST_SAFE_SUM {
            self.rows.iter().chain(self.columns).any(is_tiny).then_some(RESCALE)
        } else {
            (sum == f64::INFINITY && limit == f64::INFINITY).then_some(RESCALE.recip())
        }
    }
}

fn last_cell(table: &Wavefront, checkpoint: &mut Checkpoint) -> Result<f64> {
    let Block { origin, mut top, mut left } = Block::whole(table);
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
