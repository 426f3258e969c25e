//! A block of one pair's table as a grid of tiles, which threads can share and a path can revisit.
//!
//! A thread takes a row of tiles, and follows one tile behind the thread that has the row above.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::recurrence::Border;
use super::stripes::MAX_STRIP;
use super::wavefront::Wavefront;
use crate::error::{Error, Result};
use crate::runtime::{Checkpoint, Run, memory};

/// A block, as the cells that border it.
#[derive(Clone)]
pub struct Block {
    /// Its first row and column.
    pub origin: (usize, usize),
    /// The row above it, from the corner on.
    pub top: Vec<f64>,
    pub left: Vec<f64>,
}

impl Block {
    /// The whole table. Its borders are closed where no cell of the band touches them.
    pub fn whole(table: &Wavefront) -> Result<Self> {
        let side = |values: &[f64], len: usize, reach: usize| -> Result<Vec<f64>> {
            let border = table.elastic.scoring().border(values, table.elastic.table_channels());
            let mut cells = memory::filled(f64::INFINITY, len + 1)?;
            cells[0] = 0.0;
            if border != Border::CLOSED {
                (1..=len.min(reach + 1)).for_each(|steps| cells[steps] = border.after(steps));
            }
            Ok(cells)
        };
        let top = side(table.columns, table.width, table.reach.1)?;
        let mut left = side(table.rows, table.height, table.reach.0)?;
        left.remove(0);
        Ok(Self { origin: (0, 0), top, left })
    }
}

pub struct Tiles<'a> {
    table: &'a Wavefront<'a>,
    origin: (usize, usize),
    /// The rows and columns of a tile.
    size: (usize, usize),
    left: Vec<f64>,
    /// For each column of tiles, how many are done, and the last row of the last of those.
    columns: Vec<(AtomicUsize, Mutex<Vec<f64>>)>,
    /// If wanted, each tile that a path can enter.
    kept: Option<Mutex<Vec<Block>>>,
}

impl<'a> Tiles<'a> {
    /// Cuts each side of a block into at most `parts`.
    pub fn new(table: &'a Wavefront<'a>, block: Block, parts: usize, keeps: bool) -> Result<Self> {
        let (height, width) = (block.left.len(), block.top.len() - 1);
        let side = |len: usize| len.div_ceil(parts).next_multiple_of(MAX_STRIP);
        let size = (side(height), side(width));
        // A kept tile holds its borders, and a wide band keeps them all.
        let copies = if keeps { parts + 2 } else { 2 };
        memory::require((height + width) * copies * size_of::<f64>())?;
        let top = |start: usize| block.top[start..=width.min(start + size.1)].to_vec();
        let columns =
            (0..width).step_by(size.1).map(|start| (0.into(), top(start).into())).collect();
        Ok(Self {
            table,
            origin: block.origin,
            size,
            left: block.left,
            columns,
            kept: keeps.then(Mutex::default),
        })
    }

    fn rows(&self) -> usize {
        self.left.len().div_ceil(self.size.0)
    }

    pub fn fill(&self, checkpoint: &mut Checkpoint) -> Result<()> {
        (0..self.rows()).try_for_each(|row| self.fill_row(row, checkpoint))
    }

    pub fn fill_together(&self, threads: usize, run: &Run) -> Result<()> {
        run.each(threads, self.rows(), 0..self.rows(), |row, checkpoint| {
            self.fill_row(row, checkpoint)
        })
    }

    fn fill_row(&self, row: usize, checkpoint: &mut Checkpoint) -> Result<()> {
        let start = row * self.size.0;
        let mut left = self.left[start..self.left.len().min(start + self.size.0)].to_vec();
        for (column, (done, top)) in self.columns.iter().enumerate() {
            // Rows are handed out in order, so the one above is always under way.
            while done.load(Ordering::Acquire) < row {
                std::thread::yield_now();
                checkpoint.spend(2_000)?;
            }
            let mut top = top.lock().map_err(|_| Error::Stopped)?;
            let origin = (self.origin.0 + start, self.origin.1 + column * self.size.1);
            if top.iter().chain(&left).any(|cell| cell.is_finite()) {
                if let Some(kept) = &self.kept {
                    let tile = Block { origin, top: top.clone(), left: left.clone() };
                    kept.lock().map_err(|_| Error::Stopped)?.push(tile);
                }
                self.table.fill(origin, &mut top, &mut left, None, checkpoint)?;
            }
            drop(top);
            done.store(row + 1, Ordering::Release);
        }
        Ok(())
    }

    /// The last cell of the block, and the tiles that were kept.
    pub fn finish(mut self) -> (f64, Vec<Block>) {
        let last_row = self.columns.pop().and_then(|(_, top)| top.into_inner().ok());
        let kept = self.kept.and_then(|kept| kept.into_inner().ok());
        (last_row.and_then(|mut row| row.pop()).unwrap_or(f64::INFINITY), kept.unwrap_or_default())
    }
}
