//! A sweep of the lanes that computes only the cells that can lie on a path within a limit.
//!
//! Idea: a cell is dead if its value, plus the bounds on the rows and columns still ahead of it,
//! passes the limit. Each row starts at the first cell that lives in any lane, and ends at the
//! first dead one beyond those that lived in the row above. With none alive, the sweep is over.
//! Source: Herrmann and Webb (2021) for the pruning; Rakthanmanon and others (2012) for adding the
//! rest of a lower bound.
//! Cost: at most that of `sweep`, and mostly a small share of it.

use fearless_simd::{f64x8, prelude::*};

use super::bounds::Terms;
use super::lanes::LANES;
use super::rule::{Lanes, Rule};
use super::sweep::{Rows, Table};
use super::warping::Band;
use crate::error::Result;
use crate::runtime::Checkpoint;

const ROWS_BETWEEN_TRIMS: usize = 8;

/// What decides which cells live.
pub struct Frontier<V> {
    /// The sums of each lane's `Terms` from each eighth on. The rows' include the last cell.
    row_tails: Vec<V>,
    column_tails: Vec<V>,
    channels: usize,
    limit: f64,
    /// The columns up to the last live cell of the current row. All later cells are infinite.
    pub last_live: usize,
    /// About how many cells of each lane all the sweeps have computed.
    pub cells: usize,
}

impl<V> Frontier<V> {
    pub fn new(channels: usize) -> Self {
        Self {
            row_tails: Vec::new(),
            column_tails: Vec::new(),
            channels,
            limit: 0.0,
            last_live: 0,
            cells: 0,
        }
    }

    #[inline(always)]
    pub fn reset<'a, S: Simd>(
        &mut self,
        simd: S,
        lanes: impl Iterator<Item = &'a Terms>,
        limit: f64,
    ) where
        V: Lanes<S>,
    {
        let zero = V::splat(simd, 0.0);
        let mut last_cells = zero;
        self.row_tails.clear();
        self.column_tails.clear();
        for (lane, terms) in lanes.enumerate() {
            last_cells[lane] = terms.last_cell;
            for (tails, terms) in
                [(&mut self.row_tails, &terms.rows), (&mut self.column_tails, &terms.columns)]
            {
                tails.resize(tails.len().max(terms.len() + 1), zero);
                for (tail, &term) in tails.iter_mut().zip(terms.iter()) {
                    tail[lane] = f64x8::load_array(simd, term).reduce_sum();
                }
            }
        }
        for (tails, mut sum) in [(&mut self.row_tails, last_cells), (&mut self.column_tails, zero)]
        {
            for tail in tails.iter_mut().rev() {
                sum += *tail;
                *tail = sum;
            }
        }
        (self.limit, self.last_live) = (limit, 0);
    }

    /// Whether any lane's cell lives, with at most so many rows and columns behind it. The last
    /// cell of the table is counted twice, so nothing that it decides may matter.
    #[inline(always)]
    pub fn is_live<S: Simd>(&self, cell: V, rows: usize, columns: usize) -> bool
    where
        V: Lanes<S>,
    {
        let place = |tails: &[V], steps: usize| {
            (steps.saturating_sub(1) * self.channels).div_ceil(LANES).min(tails.len() - 1)
        };
        let ahead = self.row_tails[place(&self.row_tails, rows)]
            + self.column_tails[place(&self.column_tails, columns)];
        (cell + ahead).simd_le(self.limit).any_true()
    }
}

impl<V> Table<V> {
    /// The last cell of each lane that is within the frontier's limit, and more in the others.
    #[inline(always)]
    pub fn sweep_pruned<S: Simd, R: Rule, const ROWS: usize>(
        &mut self,
        simd: S,
        rule: R,
        rows: &[f64],
        band: Band,
        frontier: &mut Frontier<V>,
        checkpoint: &mut Checkpoint,
    ) -> Result<V>
    where
        V: Lanes<S>,
    {
        let channels = rule.channels();
        let (height, width) = (rows.len() / channels, self.columns.len() / channels);
        if self.fit_band::<S, R>(simd, band, height, width) {
            frontier.cells += height * self.diagonals();
            return self.slide(rule, rows, frontier.limit, Some(frontier), checkpoint);
        }
        self.begin(simd, width, ROWS * channels);
        let dead = V::splat(simd, f64::INFINITY);
        let (mut done, mut start) = (0, 0);
        while done < height {
            start = done.saturating_sub(self.reach.0).max(start);
            let mut end;
            (done, end) = self.descend::<S, R, ROWS>(
                simd,
                rule,
                Rows::Shared(rows),
                done,
                start,
                Some(frontier),
            );
            if done % ROWS_BETWEEN_TRIMS == 0 && done < height {
                frontier.cells += ROWS_BETWEEN_TRIMS * (end - start);
                checkpoint.spend(ROWS_BETWEEN_TRIMS * (end - start) * (2 + channels))?;
                while end > start && !frontier.is_live(self.row[end], done, end) {
                    self.row[end] = dead;
                    end -= 1;
                }
                if end == start {
                    return Ok(dead);
                }
                while !frontier.is_live(self.row[start + 1], done, start + 1) {
                    start += 1;
                    self.row[start] = dead;
                }
            }
            frontier.last_live = end;
        }
        Ok(self.totals(width))
    }
}
