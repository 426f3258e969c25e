//! The alignment table for a band so narrow that it fits in registers.
//!
//! Idea: index a row's cells by diagonal instead of by column. The band then stands still while
//! the columns slide past it, and a row costs no set-up, which is most of its cost in `sweep`.

use fearless_simd::prelude::*;

use super::prune::Frontier;
use super::rule::{Lanes, Rule};
use super::sweep::{ROWS_BETWEEN_CHECKS, Table};
use crate::error::Result;
use crate::runtime::Checkpoint;

/// The widest band taken here.
pub const MAX_DIAGONALS: usize = 11;

impl<V> Table<V> {
    /// Like `sweep`, for rows that all lanes share, one channel and at most `MAX_DIAGONALS` diagonals.
    #[inline(always)]
    pub(super) fn slide<S: Simd>(
        &self,
        rule: impl Rule,
        rows: &[f64],
        limit: f64,
        frontier: Option<&Frontier<V>>,
        checkpoint: &mut Checkpoint,
    ) -> Result<V>
    where
        V: Lanes<S>,
    {
        match self.diagonals() {
            0..=1 => self.slide_over::<S, 1>(rule, rows, limit, frontier, checkpoint),
            2..=3 => self.slide_over::<S, 3>(rule, rows, limit, frontier, checkpoint),
            4..=5 => self.slide_over::<S, 5>(rule, rows, limit, frontier, checkpoint),
            6..=7 => self.slide_over::<S, 7>(rule, rows, limit, frontier, checkpoint),
            8..=9 => self.slide_over::<S, 9>(rule, rows, limit, frontier, checkpoint),
            _ => self.slide_over::<S, MAX_DIAGONALS>(rule, rows, limit, frontier, checkpoint),
        }
    }

    /// Copies the columns between infinite ones, so that every row sees a whole window.
    #[inline(always)]
    pub(super) fn pad_columns<S: Simd>(&mut self, simd: S, height: usize)
    where
        V: Lanes<S>,
    {
        let outside = V::splat(simd, f64::INFINITY);
        self.padded.clear();
        self.padded.resize(self.reach.0, outside);
        self.padded.extend_from_slice(&self.columns);
        self.padded.resize(height + MAX_DIAGONALS, outside);
        let mut ends = outside;
        for (end, &len) in ends.as_mut_slice().iter_mut().zip(&self.lens) {
            *end = (len + self.reach.0 - height) as f64;
        }
        self.end_diagonals = Some(ends);
    }

    #[inline(always)]
    fn slide_over<S: Simd, const WIDTH: usize>(
        &self,
        rule: impl Rule,
        rows: &[f64],
        limit: f64,
        frontier: Option<&Frontier<V>>,
        checkpoint: &mut Checkpoint,
    ) -> Result<V>
    where
        V: Lanes<S>,
    {
        let simd = self.padded[0].token();
        let outside = V::splat(simd, f64::INFINITY);
        let barriers = &self.barriers[Self::BARRIER_MARGIN..][..WIDTH];
        let mut cells = [outside; WIDTH];
        for (diagonal, cell) in cells.iter_mut().enumerate() {
            if diagonal == self.reach.0 {
                *cell = V::splat(simd, 0.0);
            }
        }
        for (number, xs) in rows.chunks(ROWS_BETWEEN_CHECKS).enumerate() {
            checkpoint.spend(4 * ROWS_BETWEEN_CHECKS * WIDTH)?;
            if number > 0 && limit < f64::INFINITY {
                let (lowest, done) = (Self::lowest(simd, &cells), number * ROWS_BETWEEN_CHECKS);
                let is_live = match frontier {
                    Some(frontier) => frontier.is_live(lowest, done, done + self.reach.1),
                    None => lowest.reduce_min() <= limit,
                };
                if !is_live {
                    return Ok(outside);
                }
            }
            for (&x, window) in
                xs.iter().zip(self.padded[number * ROWS_BETWEEN_CHECKS..].windows(WIDTH))
            {
                let x = [V::splat(simd, x)];
                // Two short loops are unrolled, as registers need, where one long one would not be.
                for start in [0, 4, 8] {
                    for diagonal in start..WIDTH.min(start + 4) {
                        // At the edges a cell stands in for its missing neighbour, which saves a register.
                        let (left, up) = (
                            cells[diagonal.saturating_sub(1)],
                            cells[(diagonal + 1).min(WIDTH - 1)],
                        );
                        // `left` is the neighbour that is ready last, so it takes the place read last.
                        cells[diagonal] = rule.cell(
                            &x,
                            &[window[diagonal]],
                            barriers[diagonal],
                            cells[diagonal],
                            left,
                            up,
                        );
                    }
                }
            }
        }
        let ends = self.end_diagonals.unwrap_or(outside);
        let mut totals = outside;
        for (diagonal, cell) in cells.into_iter().enumerate() {
            totals = ends.simd_eq(diagonal as f64).select(cell, totals);
        }
        Ok(totals)
    }
}
