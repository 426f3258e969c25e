//! Fills the tables of eight pairs at once, one pair in each SIMD lane, whatever their bands.
//!
//! Idea: a cell needs its left, upper and upper-left neighbours, which defeats SIMD within a pair
//! but not across pairs. Several rows advance together, so that their chains of dependent
//! operations overlap. Lanes whose bands differ share one loop: an infinite barrier is added to
//! each cell outside a lane's own band.
//!
//! ```text
//! for each group of rows:
//!     for each column that its band touches, from the first live one:
//!         for each row of the group: compute the cell
//!         with a pruner, stop once past the live cells above, if no cell of this column lives
//!     now and then, drop the dead cells at both ends of the row; stop if none is left
//! ```
//!
//! Source: Rognes (2011) for one sequence in each lane; Herrmann and Webb (2021) for the pruning.
//! Cost: one step for each cell of the band, and memory for one row.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::prune::Pruner;
use super::recurrence::{OPEN, Recurrence, step_of};
use super::step::{Point, Step};
use super::table::{BARRIER_MARGIN, LANES, ROWS_BETWEEN_CHECKS, Rows, Table, Vector, load, lowest};
use crate::error::Result;
use crate::runtime::Checkpoint;

/// The most rows that advance together.
const MAX_ROWS: usize = 4;
const ROWS_BETWEEN_TRIMS: usize = 8;
/// Past the live cells of the row above, a row goes on by this many columns between tests.
const COLUMNS_BETWEEN_TESTS: usize = 4;
const DEAD: Vector = [f64::INFINITY; LANES];

/// One pass down the tables.
pub struct Descent<'a, S: Simd, R> {
    pub recurrence: R,
    pub channels: usize,
    pub rows: Rows<'a>,
    /// If any cell above these may be given a larger value. They are negative in unused lanes.
    pub limits: Option<f64x8<S>>,
    pub pruner: Option<&'a mut Pruner>,
}

/// The cells that a group of rows has reached in the current column, and the one above them.
struct Edge<S: Simd, const ROWS: usize> {
    cells: [f64x8<S>; ROWS],
    above: f64x8<S>,
}

impl<S: Simd, R: Recurrence> Descent<'_, S, R> {
    /// The last cell of each lane that is within its limit, and more in the others.
    #[inline(always)]
    pub fn fill_wide<const ROWS: usize>(
        mut self,
        simd: S,
        table: &mut Table,
        checkpoint: &mut Checkpoint,
    ) -> Result<Vector> {
        let (height, width) = (self.rows.height(self.channels), table.columns.longest);
        let limits = self.limits.unwrap_or(f64x8::splat(simd, f64::INFINITY));
        let mut end = self.begin(simd, table, limits);
        table.row_values.resize((ROWS + 1) * self.channels);
        let (mut done, mut start) = (0, 0);
        while done < height {
            start = done.saturating_sub(table.reach.0).max(start);
            if ROWS == 1 || done + ROWS <= height {
                end = self.advance::<ROWS>(simd, table, done, start..end, limits);
                done += ROWS;
            } else {
                end = self.advance::<1>(simd, table, done, start..end, limits);
                done += 1;
            }
            if done % ROWS_BETWEEN_TRIMS != 0 || done == height {
                continue;
            }
            checkpoint.spend(ROWS_BETWEEN_TRIMS * (end - start) * (2 + self.channels))?;
            let row = &mut table.row[..];
            if let Some(pruner) = &mut self.pruner {
                pruner.cells += ROWS_BETWEEN_TRIMS * (end - start);
                // The cell at `start` is dead already, unless it lies on an open border.
                let first = if R::IS_WARPING { start + 1 } else { start };
                while !pruner.is_live(load(simd, row[end]), (done, end), 0, limits) {
                    if end <= first {
                        return Ok(DEAD);
                    }
                    row[end] = DEAD;
                    end -= 1;
                }
                let mut live = first;
                while live < end && !pruner.is_live(load(simd, row[live]), (done, live), 0, limits)
                {
                    (row[live], start) = (DEAD, live);
                    live += 1;
                }
            } else if self.limits.is_some()
                && done % ROWS_BETWEEN_CHECKS == 0
                && lowest(simd, &row[start..=end]).simd_gt(limits).all_true()
            {
                // Every path crosses this row.
                return Ok(DEAD);
            }
        }
        checkpoint.spend(ROWS_BETWEEN_CHECKS * width * self.channels)?;
        Ok(table.last_cells())
    }

    /// Sets the row above the table. Returns the last of its columns that a path may start from.
    #[inline(always)]
    fn begin(&self, simd: S, table: &mut Table, limits: f64x8<S>) -> usize {
        let width = table.columns.longest;
        table.row.resize(width + 1);
        table.row.fill(DEAD);
        table.row[0] = [0.0; LANES];
        let mut end = 0;
        while !R::IS_WARPING && end < width.min(table.reach.1 + 1) {
            let border = table.columns.border_after(simd, end + 1);
            if !(border.simd_le(limits) & border.simd_lt(f64::INFINITY)).any_true() {
                break;
            }
            end += 1;
            table.row[end] = border.to_array();
        }
        end
    }

    /// Moves the row down by `ROWS` rows, given its live columns. Returns the columns reached.
    #[inline(always)]
    fn advance<const ROWS: usize>(
        &self,
        simd: S,
        table: &mut Table,
        done: usize,
        live: Range<usize>,
        limits: f64x8<S>,
    ) -> usize {
        let (channels, start) = (self.channels, live.start);
        let mut values = [DEAD; MAX_ROWS + 1];
        // One channel is kept apart from the table, so that it can stay in registers.
        let values = if channels == 1 { &mut values[..] } else { &mut table.row_values[..] };
        for (position, slot) in (done * channels..).zip(&mut values[..(ROWS + 1) * channels]) {
            *slot = self.rows.get(position, channels);
        }
        let mut xs = [self.step(simd, values.as_flattened()); ROWS];
        for (row, x) in xs.iter_mut().enumerate().skip(1) {
            *x = self.step(simd, values[row * channels..].as_flattened());
        }
        let (row, columns) = (&mut table.row[..], table.columns.values.as_flattened());
        let mut edge = Edge { cells: [load(simd, DEAD); ROWS], above: load(simd, row[start]) };
        if !R::IS_WARPING && start == 0 {
            for (steps, cell) in (done + 1..).zip(&mut edge.cells) {
                *cell = self.rows.border_after(simd, steps);
            }
        }
        row[start] = edge.cells[ROWS - 1].to_array();

        let end = table.columns.longest.min(done + ROWS + table.reach.1);
        // These columns are within the band of every lane, in all the rows.
        let open =
            (done + ROWS - 1).saturating_sub(table.open_reach.0)..done + table.open_reach.1 + 1;
        let mut stop = if self.pruner.is_some() { end.min(live.end + ROWS) } else { end };
        let mut column = start;
        loop {
            while column < stop {
                let next = if column < open.start { open.start } else { open.end };
                let next = if column < next { next.min(stop) } else { stop };
                let cells = &mut row[column + 1..next + 1];
                let ys = &columns[column * channels * LANES..];
                let lag = column as isize - done as isize;
                if open.contains(&column) {
                    self.cross::<ROWS, false>(&xs, ys, lag, &[], &mut edge, cells);
                } else {
                    let first = column + table.reach.0 + BARRIER_MARGIN + 1 - done - ROWS;
                    let barriers = &table.barriers[first..];
                    self.cross::<ROWS, true>(&xs, ys, lag, barriers, &mut edge, cells);
                }
                column = next;
            }
            let Some(pruner) = self.pruner.as_ref().filter(|_| stop < end) else { return stop };
            let mut least = edge.cells[0];
            for cell in edge.cells {
                least = least.min(cell);
            }
            if !pruner.is_live(least, (done + ROWS, stop), ROWS - 1, limits) {
                return stop;
            }
            stop = end.min(stop + COLUMNS_BETWEEN_TESTS);
        }
    }

    /// Computes the rows `xs` in as many columns as there are `cells`, which hold the row above
    /// them and receive the last of them. `lag` is that of the first cell.
    #[inline(always)]
    fn cross<const ROWS: usize, const IS_BARRED: bool>(
        &self,
        xs: &[Step<f64x8<S>>; ROWS],
        ys: &[f64],
        lag: isize,
        barriers: &[Vector],
        edge: &mut Edge<S, ROWS>,
        cells: &mut [Vector],
    ) {
        let (simd, recurrence, count) = (edge.above.token(), self.recurrence, cells.len());
        let stride = self.channels * LANES;
        let ys = &ys[..(count + 1) * stride];
        let barriers = if IS_BARRED { &barriers[..count + ROWS - 1] } else { barriers };
        let mut lag = f64x8::splat(simd, lag as f64);
        for column in 0..count {
            let y = self.step(simd, &ys[column * stride..]);
            let (mut diagonal, mut up) = (edge.above, load(simd, cells[column]));
            edge.above = up;
            for row in 0..ROWS {
                let barrier =
                    if IS_BARRED { barriers[column + ROWS - 1 - row] } else { [OPEN; LANES] };
                let from = [diagonal, up, edge.cells[row]];
                let ways = recurrence.arrivals(xs[row], y, lag - row as f64, from);
                // The cell above is the neighbour that is ready last, so it is read last.
                up = recurrence.cost(xs[row], y, load(simd, barrier))
                    + ways[0].min(ways[2]).min(ways[1]);
                (diagonal, edge.cells[row]) = (edge.cells[row], up);
            }
            cells[column] = up.to_array();
            lag += 1.0;
        }
    }

    /// The second of the steps that `values` starts with.
    #[inline(always)]
    fn step<'v>(&self, simd: S, values: &'v [f64]) -> Step<'v, f64x8<S>> {
        let (before, now) = values[..2 * self.channels * LANES].split_at(self.channels * LANES);
        step_of(self.recurrence, Point::load(simd, now), Point::load(simd, before))
    }
}
