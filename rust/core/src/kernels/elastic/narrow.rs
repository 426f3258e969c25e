//! Fills the tables of eight pairs whose band is so narrow that a row of it fits in registers.
//!
//! Idea: index a row's cells by diagonal instead of by column. The band then stands still while
//! the columns slide past it, and a row costs no set-up, which is most of its cost in `wide`.

use fearless_simd::{f64x8, prelude::*};

use super::recurrence::{Recurrence, step_of};
use super::step::{Point, Step};
use super::table::{BARRIER_MARGIN, LANES, ROWS_BETWEEN_CHECKS, Table, Vector, load};
use super::wide::Descent;
use crate::error::Result;
use crate::runtime::Checkpoint;

/// The widest band taken here.
pub const MAX_DIAGONALS: usize = 11;

/// Copies the columns between margins, so that every row sees a whole window of them.
#[inline(always)]
pub fn pad_columns<S: Simd, R: Recurrence>(
    simd: S,
    recurrence: R,
    table: &mut Table,
    height: usize,
) {
    // An infinite value closes a cell of DTW. Other recurrences have their border set row by row.
    let margin = [if R::IS_WARPING { f64::INFINITY } else { 0.0 }; LANES];
    let (first, steps) = (table.reach.0 + 1, &table.columns.values[1..]);
    table.padded.resize(height + MAX_DIAGONALS + 1);
    table.padded.fill(margin);
    table.padded[first..][..steps.len()].copy_from_slice(steps);
    table.padded_skip_costs.resize(height + MAX_DIAGONALS);
    if !R::IS_WARPING {
        for (cost, pair) in table.padded_skip_costs.iter_mut().zip(table.padded.windows(2)) {
            let (before, now) = (load(simd, pair[0]), load(simd, pair[1]));
            *cost = recurrence.skip_cost(Point::single(now), Point::single(before)).to_array();
        }
    }
    for (end, &len) in table.end_diagonals.iter_mut().zip(&table.columns.lens) {
        *end = ((len + table.reach.0) as isize - height as isize) as f64;
    }
}

impl<S: Simd, R: Recurrence> Descent<'_, S, R> {
    /// Like `fill_wide`, for shared rows of one channel and at most `MAX_DIAGONALS` diagonals.
    #[inline(always)]
    pub fn fill_narrow(
        mut self,
        simd: S,
        table: &Table,
        rows: &[f64],
        checkpoint: &mut Checkpoint,
    ) -> Result<Vector> {
        if let Some(pruner) = &mut self.pruner {
            pruner.cells += rows.len() * table.diagonals();
        }
        // Every width is compiled apart, so only DTW has them all.
        let diagonals = table.diagonals();
        if R::IS_WARPING {
            match diagonals {
                0..=1 => return self.slide::<1>(simd, table, rows, checkpoint),
                2..=3 => return self.slide::<3>(simd, table, rows, checkpoint),
                6..=7 => return self.slide::<7>(simd, table, rows, checkpoint),
                8..=9 => return self.slide::<9>(simd, table, rows, checkpoint),
                _ => {}
            }
        }
        if diagonals <= 5 {
            self.slide::<5>(simd, table, rows, checkpoint)
        } else {
            self.slide::<MAX_DIAGONALS>(simd, table, rows, checkpoint)
        }
    }

    #[inline(always)]
    fn slide<const WIDTH: usize>(
        &self,
        simd: S,
        table: &Table,
        rows: &[f64],
        checkpoint: &mut Checkpoint,
    ) -> Result<Vector> {
        let outside = f64x8::splat(simd, f64::INFINITY);
        let mut cells = [outside; WIDTH];
        for (diagonal, cell) in cells.iter_mut().enumerate() {
            if diagonal == table.reach.0 {
                *cell = f64x8::splat(simd, 0.0);
            } else if !R::IS_WARPING && diagonal > table.reach.0 {
                *cell = table.columns.border_after(simd, diagonal - table.reach.0);
            }
        }
        let window = Window::<S, R, WIDTH>::new(simd, self.recurrence, table);
        let (mut done, mut before) = (0, f64x8::splat(simd, 0.0));
        while !R::IS_WARPING && done < rows.len().min(table.reach.0 + 1) {
            // The band still touches the borders.
            let now = f64x8::splat(simd, rows[done]);
            let top = table.columns.border_after(simd, WIDTH - table.reach.0);
            let borders = Borders {
                top: if done == 0 { top } else { outside },
                left: self.rows.border_after(simd, done + 1),
                first_diagonal: table.reach.0 - done,
            };
            window.advance(&mut cells, done, [before, now], Some(borders));
            (done, before) = (done + 1, now);
        }
        loop {
            checkpoint.spend(4 * ROWS_BETWEEN_CHECKS * WIDTH)?;
            let next = rows.len().min(done + ROWS_BETWEEN_CHECKS);
            for (row, &value) in (done..).zip(&rows[done..next]) {
                let now = f64x8::splat(simd, value);
                window.advance(&mut cells, row, [before, now], None);
                before = now;
            }
            done = next;
            if done == rows.len() {
                break;
            }
            if let Some(limits) = self.limits {
                let mut least = outside;
                for cell in cells {
                    least = least.min(cell);
                }
                let is_live = match &self.pruner {
                    Some(pruner) => {
                        pruner.is_live(least, (done, done + table.reach.1), WIDTH, limits)
                    }
                    None => least.simd_le(limits).any_true(),
                };
                if !is_live {
                    return Ok(outside.to_array());
                }
            }
        }
        let (ends, mut last_cells) = (load(simd, table.end_diagonals), outside);
        for (diagonal, cell) in cells.into_iter().enumerate() {
            last_cells = ends.simd_eq(diagonal as f64).select(cell, last_cells);
        }
        Ok(last_cells.to_array())
    }
}

/// The borders, as one of the first rows meets them.
#[derive(Clone, Copy)]
struct Borders<S: Simd> {
    /// The cell above the last diagonal.
    top: f64x8<S>,
    /// The cell before the first column, which lies on `first_diagonal`.
    left: f64x8<S>,
    first_diagonal: usize,
}

/// The `WIDTH` columns that a row meets.
struct Window<'a, S: Simd, R, const WIDTH: usize> {
    recurrence: R,
    values: &'a [Vector],
    skip_costs: &'a [Vector],
    barriers: &'a [Vector],
    first_lag: f64x8<S>,
}

impl<'a, S: Simd, R: Recurrence, const WIDTH: usize> Window<'a, S, R, WIDTH> {
    #[inline(always)]
    fn new(simd: S, recurrence: R, table: &'a Table) -> Self {
        Self {
            recurrence,
            values: &table.padded,
            skip_costs: &table.padded_skip_costs,
            barriers: &table.barriers[BARRIER_MARGIN..][..WIDTH],
            first_lag: f64x8::splat(simd, -(table.reach.0 as f64)),
        }
    }

    /// Turns the cells of one row into those of the next, whose values are `[before, now]`.
    #[inline(always)]
    fn advance(
        &self,
        cells: &mut [f64x8<S>; WIDTH],
        row: usize,
        [before, now]: [f64x8<S>; 2],
        borders: Option<Borders<S>>,
    ) {
        let (simd, recurrence) = (now.token(), self.recurrence);
        let outside = f64x8::splat(simd, f64::INFINITY);
        let x = step_of(recurrence, Point::single(now), Point::single(before));
        let values = &self.values[row..][..WIDTH + 1];
        let skip_costs = if R::IS_WARPING { values } else { &self.skip_costs[row..][..WIDTH] };
        // Short loops are unrolled, as registers need, where one long one would not be.
        for start in [0, 4, 8] {
            for diagonal in start..WIDTH.min(start + 4) {
                let y = Step {
                    now: Point::single(load(simd, values[diagonal + 1])),
                    before: Point::single(load(simd, values[diagonal])),
                    skip_cost: load(simd, skip_costs[diagonal]),
                };
                // In DTW a cell can stand in for its missing neighbour, which saves a register.
                let missing = if R::IS_WARPING { cells[diagonal] } else { outside };
                let mut left = if diagonal > 0 { cells[diagonal - 1] } else { missing };
                let mut up = if diagonal + 1 < WIDTH { cells[diagonal + 1] } else { missing };
                if let Some(borders) = borders {
                    if diagonal == borders.first_diagonal {
                        left = borders.left;
                        if diagonal > 0 {
                            cells[diagonal - 1] = left;
                        }
                    }
                    if diagonal + 1 == WIDTH {
                        up = borders.top;
                    }
                }
                let lag = self.first_lag + diagonal as f64;
                let ways = recurrence.arrivals(x, y, lag, [cells[diagonal], up, left]);
                // The cell to the left is the neighbour that is ready last, so it is read last.
                cells[diagonal] = recurrence.cost(x, y, load(simd, self.barriers[diagonal]))
                    + ways[0].min(ways[1]).min(ways[2]);
            }
        }
    }
}
