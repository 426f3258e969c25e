//! The cheapest path of a pair, in linear memory.
//!
//! Idea: fill the table as a grid of tiles, keeping only their borders, and walk back from the last
//! cell. Only the few tiles that the path crosses are filled again, in the same way, until one is
//! small enough to hold. Every cell has the bits that it has in `distance`, so the costs along the
//! path add up to exactly that.
//! Source: FastLSA (Driga and others, 2006).
//! Cost: about 1.3 times the distance without a band, and 80 bytes for each position.

use super::pair::{Pair, threads_for};
use super::stripes::MAX_STRIP;
use super::tiles::{Block, Tiles};
use super::wavefront::{Record, Wavefront};
use crate::error::Result;
use crate::runtime::{Checkpoint, Run, memory};

const TILES_PER_SIDE: usize = 8;
const MAX_RECORDED_CELLS: usize = 1 << 17;

/// A path, and the memory for finding the next one.
#[derive(Default)]
pub struct Path {
    /// The row and column of each pair of steps that meet. It is empty if the distance is infinite.
    pub cells: Vec<[usize; 2]>,
    record: Record,
}

/// The rows and columns that the walk has yet to cover: it stands on the last of each.
type Remaining = (usize, usize);

impl Path {
    /// Becomes the path of a pair that has one table, and returns its distance. Walking back from
    /// the end, a tie goes to the diagonal, and then to the previous row.
    pub fn find(&mut self, pair: &Pair, checkpoint: &mut Checkpoint) -> Result<f64> {
        pair.in_range(f64::INFINITY, &mut |table| self.trace(table, checkpoint))
    }

    /// Like `find`, on several threads if the table is large.
    pub fn find_together(&mut self, pair: &Pair, run: &Run) -> Result<f64> {
        pair.in_range(f64::INFINITY, &mut |table| {
            let is_small = can_be_recorded(table, table.height, table.width);
            let threads = if is_small { 1 } else { threads_for(table, TILES_PER_SIDE, run) };
            if threads == 1 {
                return run.alone(|checkpoint| self.trace(table, checkpoint));
            }
            let tiles = Tiles::new(table, Block::whole(table)?, TILES_PER_SIDE, true)?;
            tiles.fill_together(threads, run)?;
            let mut at = (table.height, table.width);
            run.alone(|checkpoint| {
                self.anew(table, |path| path.cross_tiles(table, tiles, &mut at, checkpoint))
            })
        })
    }

    fn trace(&mut self, table: &Wavefront, checkpoint: &mut Checkpoint) -> Result<f64> {
        let (block, mut at) = (Block::whole(table)?, (table.height, table.width));
        self.anew(table, |path| path.cross(table, block, &mut at, checkpoint))
    }

    fn anew(
        &mut self,
        table: &Wavefront,
        walk: impl FnOnce(&mut Self) -> Result<f64>,
    ) -> Result<f64> {
        self.cells.clear();
        memory::reserve(&mut self.cells, table.height + table.width)?;
        let sum = walk(self);
        self.cells.reverse();
        sum
    }

    /// Walks back from a cell of a block until it leaves the block. Returns that cell's value.
    fn cross(
        &mut self,
        table: &Wavefront,
        mut block: Block,
        at: &mut Remaining,
        checkpoint: &mut Checkpoint,
    ) -> Result<f64> {
        let (first_row, first_column) = block.origin;
        let (height, width) = (at.0 - first_row, at.1 - first_column);
        block.left.truncate(height);
        block.top.truncate(width + 1);
        if !can_be_recorded(table, height, width) {
            let tiles = Tiles::new(table, block, TILES_PER_SIDE, true)?;
            tiles.fill(checkpoint)?;
            return self.cross_tiles(table, tiles, at, checkpoint);
        }
        self.record.clear();
        let Block { mut top, mut left, .. } = block.clone();
        table.fill(block.origin, &mut top, &mut left, Some(&mut self.record), checkpoint)?;
        let (kernel, scoring) = (&table.elastic.kernel, table.elastic.scoring());
        let are_moves_free = scoring.warping_cost().is_some() && scoring.detour_cost() == 0.0;
        while top[width].is_finite() && at.0 > first_row && at.1 > first_column {
            let (row, column) = (at.0 - 1, at.1 - 1);
            let from = [(row, column), (row, at.1), (at.0, column)].map(|at| self.cell(&block, at));
            let [diagonal, up, left] = if are_moves_free {
                from
            } else {
                kernel.arrivals([table.rows, table.columns], [row, column], from)
            };
            let goes_up = diagonal.min(up) <= left;
            let goes_left = diagonal <= up || !goes_up;
            if are_moves_free || scoring.is_pair(goes_up && goes_left, diagonal - from[0]) {
                self.cells.push([row, column]);
            }
            *at = (at.0 - usize::from(goes_up), at.1 - usize::from(goes_left));
        }
        Ok(top[width])
    }

    /// The last cell of so many rows and columns: in the recorded block, or on its border.
    #[inline(always)]
    fn cell(&self, block: &Block, (rows, columns): Remaining) -> f64 {
        match (rows - block.origin.0, columns - block.origin.1) {
            (0, across) => block.top[across],
            (down, 0) => block.left[down - 1],
            (down, _) => self.record.get(down - 1, columns - 1),
        }
    }

    fn cross_tiles(
        &mut self,
        table: &Wavefront,
        tiles: Tiles,
        at: &mut Remaining,
        checkpoint: &mut Checkpoint,
    ) -> Result<f64> {
        let (sum, mut kept) = tiles.finish();
        let holds = |tile: &Block, (rows, columns): Remaining| {
            (tile.origin.0 + 1..=tile.origin.0 + tile.left.len()).contains(&rows)
                && (tile.origin.1 + 1..tile.origin.1 + tile.top.len()).contains(&columns)
        };
        while sum.is_finite()
            && let Some(next) = kept.iter().position(|tile| holds(tile, *at))
        {
            self.cross(table, kept.swap_remove(next), at, checkpoint)?;
        }
        Ok(sum)
    }
}

fn can_be_recorded(table: &Wavefront, height: usize, width: usize) -> bool {
    let steps = width.min(table.diagonals() + MAX_STRIP) + MAX_STRIP;
    height.next_multiple_of(MAX_STRIP) * steps <= MAX_RECORDED_CELLS
}
