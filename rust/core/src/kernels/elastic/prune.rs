//! Decides which cells of the lanes' tables can still lie on a path within a limit.
//!
//! Idea: a cell is dead if its value, plus a lower bound on the rest of any path through it, passes
//! the limit. The rest must pay the bounds' terms for the rows and columns still ahead, and a
//! detour for each diagonal between the cell and the last cell.
//! Source: Herrmann and Webb (2021) for the pruning; Rakthanmanon and others (2012) for adding the
//! rest of a lower bound.

use fearless_simd::{f64x8, prelude::*};

use super::recurrence::Scoring;
use super::table::{LANES, Vector, Vectors, load};

/// A bound adds its terms in another order than the table, so it must pass a limit by this factor.
pub const MARGIN: f64 = 1.0 + 1e-6;

/// The terms of a lower bound, from the second step to the last but one, eight to a vector.
#[derive(Default)]
pub struct Terms {
    pub columns: Vectors,
    pub rows: Vectors,
    pub last_cell: f64,
}

#[derive(Default)]
pub struct Pruner {
    /// Entry `n` holds, for each lane, the sum of its terms from the `n`th vector of them onward.
    /// The cost of the table's last cell, where it is known, is added to every entry of the rows.
    row_tails: Vec<Vector>,
    column_tails: Vec<Vector>,
    channels: usize,
    detour_cost: f64,
    /// Whether a path pays for detours on top of the terms. If not, the greater of the two counts.
    adds_detours: bool,
    /// For each lane, the column's number less the row's at the last cell.
    last_lags: Vector,
    /// About how many cells of each lane have been computed, in all the tables so far.
    pub cells: usize,
}

impl Pruner {
    /// Takes the terms of each lane, and the column's number less the row's at its last cell.
    #[inline(always)]
    pub fn reset<'a, S: Simd>(
        &mut self,
        simd: S,
        lanes: impl Iterator<Item = (&'a Terms, f64)>,
        scoring: &dyn Scoring,
        channels: usize,
    ) {
        (self.channels, self.detour_cost) = (channels, scoring.detour_cost());
        self.adds_detours = scoring.warping_cost().is_some();
        let mut last_cells = [0.0; LANES];
        self.row_tails.clear();
        self.column_tails.clear();
        for (lane, (terms, last_lag)) in lanes.enumerate() {
            (last_cells[lane], self.last_lags[lane]) = (terms.last_cell, last_lag);
            for (tails, terms) in
                [(&mut self.row_tails, &terms.rows), (&mut self.column_tails, &terms.columns)]
            {
                tails.resize(tails.len().max(terms.len() + 1), [0.0; LANES]);
                for (tail, &term) in tails.iter_mut().zip(terms.iter()) {
                    tail[lane] = load(simd, term).reduce_sum();
                }
            }
        }
        for (tails, last) in
            [(&mut self.row_tails, last_cells), (&mut self.column_tails, [0.0; LANES])]
        {
            let mut sum = load(simd, last);
            for tail in tails.iter_mut().rev() {
                sum += load(simd, *tail);
                *tail = sum.to_array();
            }
        }
    }

    /// Whether any lane's cell is within its limit, once the least cost of the rest is added.
    ///
    /// The cell ends `rows` rows and `columns` columns, or up to `slack` fewer. Do not ask about
    /// the last cell of a table, whose cost would be counted twice.
    #[inline(always)]
    pub fn is_live<S: Simd>(
        &self,
        cell: f64x8<S>,
        (rows, columns): (usize, usize),
        slack: usize,
        limits: f64x8<S>,
    ) -> bool {
        let tail = |tails: &[Vector], steps: usize| {
            tails[(steps.saturating_sub(1) * self.channels).div_ceil(LANES).min(tails.len() - 1)]
        };
        let simd = cell.token();
        let mut rest =
            load(simd, tail(&self.row_tails, rows)) + load(simd, tail(&self.column_tails, columns));
        if self.detour_cost > 0.0 {
            let lag = (columns as isize - rows as isize) as f64;
            let away = (load(simd, self.last_lags) - lag).abs() - slack as isize as f64;
            let detours = away.max(0.0) * self.detour_cost;
            rest = if self.adds_detours { rest + detours } else { rest.max(detours) };
        }
        (cell + rest).simd_le(limits).any_true()
    }
}
