//! The alignment table of many pairs at once, one pair in each SIMD lane.
//!
//! Idea: a cell needs its left, upper and upper-left neighbours, which defeats SIMD within a pair
//! but not across pairs. Several rows advance together, so that their chains of dependent
//! operations overlap. Lanes whose bands differ share one loop: an infinite barrier is added to
//! each cell outside a lane's own band.
//! Source: Sakoe and Chiba (1978) for the band; Rognes (2011) for one sequence in each lane.
//! Cost: one step for each cell of the band, and memory for one row.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::narrow::MAX_DIAGONALS;
use super::prune::Frontier;
use super::rule::{Lanes, Rule};
use super::warping::Band;
use crate::error::Result;
use crate::runtime::Checkpoint;

/// Rows between looks at whether every lane has passed its limit.
pub const ROWS_BETWEEN_CHECKS: usize = 16;

/// The row sequences, which all have the same length.
#[derive(Clone, Copy)]
pub enum Rows<'a, V> {
    Shared(&'a [f64]),
    PerLane(&'a [V]),
}

impl<V> Rows<'_, V> {
    pub fn len(&self) -> usize {
        match self {
            Self::Shared(values) => values.len(),
            Self::PerLane(values) => values.len(),
        }
    }

    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, position: usize) -> V
    where
        V: Lanes<S>,
    {
        match self {
            Self::Shared(values) => V::splat(simd, values[position]),
            Self::PerLane(values) => values[position],
        }
    }
}

/// The column sequences, padded to the longest, and the memory that a sweep works in.
pub struct Table<V> {
    pub columns: Vec<V>,
    /// The true length of the column sequence in each lane that is in use.
    pub(super) lens: Vec<usize>,
    pub(super) row: Vec<V>,
    current: Vec<V>,
    /// For `narrow`: the columns with margins, and the diagonal on which each lane ends.
    pub(super) padded: Vec<V>,
    pub(super) end_diagonals: Option<V>,
    pub(super) barriers: Vec<V>,
    /// The widest band of any lane, as cells before and after the main diagonal.
    pub(super) reach: (usize, usize),
    /// The number of rows that the barriers were set for.
    barred_height: Option<usize>,
}

impl<V> Default for Table<V> {
    fn default() -> Self {
        let (columns, lens, row, current, padded, barriers) = Default::default();
        Self {
            columns,
            lens,
            row,
            current,
            padded,
            barriers,
            reach: (0, 0),
            end_diagonals: None,
            barred_height: None,
        }
    }
}

impl<V> Table<V> {
    /// Closed diagonals on either side of the band, for rows that advance together to overhang.
    pub(super) const BARRIER_MARGIN: usize = 4;

    pub(super) fn diagonals(&self) -> usize {
        self.reach.0 + 1 + self.reach.1
    }

    pub fn set_lens(&mut self, lens: impl Iterator<Item = usize>) {
        self.lens.clear();
        self.lens.extend(lens);
        self.barred_height = None;
    }

    /// The last cell of each lane, or infinity once all of them must exceed `limit`.
    #[inline(always)]
    pub fn sweep<S: Simd, R: Rule, const ROWS: usize>(
        &mut self,
        simd: S,
        rule: R,
        rows: Rows<V>,
        band: Band,
        limit: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<V>
    where
        V: Lanes<S>,
    {
        let channels = rule.channels();
        let (height, width) = (rows.len() / channels, self.columns.len() / channels);
        if self.fit_band::<S, R>(simd, band, height, width)
            && let Rows::Shared(rows) = rows
        {
            return self.slide(rule, rows, limit, None, checkpoint);
        }
        self.begin(simd, width, ROWS * channels);
        let mut done = 0;
        while done < height {
            let start = done.saturating_sub(self.reach.0);
            let end;
            (done, end) = self.descend::<S, R, ROWS>(simd, rule, rows, done, start, None);
            if done % ROWS_BETWEEN_CHECKS == 0 {
                checkpoint.spend(ROWS_BETWEEN_CHECKS * (end - start) * (2 + channels))?;
                if limit < f64::INFINITY
                    && Self::lowest(simd, &self.row[start..=end]).reduce_min() > limit
                {
                    return Ok(V::splat(simd, f64::INFINITY));
                }
            }
        }
        checkpoint.spend(ROWS_BETWEEN_CHECKS * width * channels)?;
        Ok(self.totals(width))
    }

    /// Prepares the band of each lane. Returns whether all are narrow enough to `slide`.
    #[inline(always)]
    pub(super) fn fit_band<S: Simd, R: Rule>(
        &mut self,
        simd: S,
        band: Band,
        height: usize,
        width: usize,
    ) -> bool
    where
        V: Lanes<S>,
    {
        if !R::IS_BANDED {
            self.reach = (height, width);
        } else if self.barred_height.replace(height) != Some(height) {
            self.raise_barriers(simd, height, band);
            if R::CAN_SLIDE && self.diagonals() <= MAX_DIAGONALS {
                self.pad_columns(simd, height);
            }
        }
        R::CAN_SLIDE && self.diagonals() <= MAX_DIAGONALS
    }

    /// Sets the row above the table. `held` row values will advance together.
    #[inline(always)]
    pub(super) fn begin<S: Simd>(&mut self, simd: S, width: usize, held: usize)
    where
        V: Lanes<S>,
    {
        self.row.clear();
        self.row.resize(width + 1, V::splat(simd, f64::INFINITY));
        self.row[0] = V::splat(simd, 0.0);
        self.current.resize(held, V::splat(simd, 0.0));
    }

    /// Advances by `ROWS` rows, or by one if fewer are left. Returns the rows and columns reached.
    #[inline(always)]
    pub(super) fn descend<S: Simd, R: Rule, const ROWS: usize>(
        &mut self,
        simd: S,
        rule: R,
        rows: Rows<V>,
        done: usize,
        start: usize,
        frontier: Option<&Frontier<V>>,
    ) -> (usize, usize)
    where
        V: Lanes<S>,
    {
        let channels = rule.channels();
        let count = if (done + ROWS) * channels <= rows.len() { ROWS } else { 1 };
        let span = done * channels..(done + count) * channels;
        for (slot, position) in self.current.iter_mut().zip(span) {
            *slot = rows.get(simd, position);
        }
        let end = (self.row.len() - 1).min(done + count + self.reach.1);
        let end = if count == ROWS {
            self.advance::<S, R, ROWS>(simd, rule, done, start..end, frontier)
        } else {
            self.advance::<S, R, 1>(simd, rule, done, start..end, frontier)
        };
        (done + count, end)
    }

    /// The last cell of each lane, once the last row is done.
    #[inline(always)]
    pub(super) fn totals<S: Simd>(&self, width: usize) -> V
    where
        V: Lanes<S>,
    {
        // The lengths ascend, so those that end before the last column come first.
        let mut totals = self.row[width];
        for (lane, &len) in self.lens.iter().take_while(|&&len| len < width).enumerate() {
            totals[lane] = self.row[len][lane];
        }
        totals
    }

    /// Sets one barrier for each diagonal: zero inside a lane's band, infinity outside it.
    #[inline(always)]
    fn raise_barriers<S: Simd>(&mut self, simd: S, height: usize, band: Band)
    where
        V: Lanes<S>,
    {
        let (mut before, mut after) = (V::splat(simd, 0.0), V::splat(simd, 0.0));
        self.reach = (0, 0);
        for (lane, &len) in self.lens.iter().enumerate() {
            let reach = band.reach(height, len);
            (before[lane], after[lane]) = (-(reach.0 as f64), reach.1 as f64);
            self.reach = (self.reach.0.max(reach.0), self.reach.1.max(reach.1));
        }
        let (open, closed) = (V::splat(simd, 0.0), V::splat(simd, f64::INFINITY));
        let mut diagonal = V::splat(simd, -((self.reach.0 + Self::BARRIER_MARGIN) as f64));
        self.barriers.resize(self.reach.0 + self.reach.1 + 2 * Self::BARRIER_MARGIN + 1, open);
        for barrier in &mut self.barriers {
            *barrier = (diagonal.simd_ge(before) & diagonal.simd_le(after)).select(open, closed);
            diagonal += 1.0;
        }
    }

    /// Moves `row` down by `ROWS` rows, over the columns `start..end` or until a frontier ends
    /// it. Returns the columns reached.
    #[inline(always)]
    fn advance<S: Simd, R: Rule, const ROWS: usize>(
        &mut self,
        simd: S,
        rule: R,
        done: usize,
        Range { start, end }: Range<usize>,
        frontier: Option<&Frontier<V>>,
    ) -> usize
    where
        V: Lanes<S>,
    {
        let channels = rule.channels();
        let (edge, cells) =
            self.row[start..=end].split_first_mut().expect("the range is inclusive");
        let mut left = [V::splat(simd, f64::INFINITY); ROWS];
        let mut corner = std::mem::replace(edge, left[0]);
        let count = cells.len();
        let columns = &self.columns[start * channels..][..count * channels];
        let barriers = if R::IS_BANDED {
            &self.barriers[start + self.reach.0 + Self::BARRIER_MARGIN + 1 - done - ROWS..]
                [..count + ROWS - 1]
        } else {
            &[]
        };
        // With one channel the row values are copied, so that they can stay in registers.
        let held: [V; ROWS] = std::array::from_fn(
            #[inline(always)]
            |row| self.current[row],
        );
        let current = if channels == 1 { &held[..] } else { &self.current[..ROWS * channels] };
        let (mut from, mut to) = (0, count);
        if let Some(frontier) = frontier {
            to = (frontier.last_live + ROWS).saturating_sub(start);
        }
        loop {
            to = to.min(count);
            for column in from..to {
                let y = &columns[column * channels..][..channels];
                let mut diagonal = corner;
                let mut up = cells[column];
                corner = up;
                for row in 0..ROWS {
                    let barrier = if R::IS_BANDED {
                        barriers[column + ROWS - 1 - row]
                    } else {
                        V::splat(simd, 0.0)
                    };
                    let x = &current[row * channels..][..channels];
                    up = rule.cell(x, y, barrier, diagonal, up, left[row]);
                    diagonal = left[row];
                    left[row] = up;
                }
                cells[column] = up;
            }
            match frontier {
                Some(frontier)
                    if to < count
                        && frontier.is_live(Self::lowest(simd, &left), done + ROWS, start + to) =>
                {
                    (from, to) = (to, to + 4);
                }
                _ => return start + to,
            }
        }
    }

    /// A lower bound on the result of every lane: each path crosses the current row.
    #[inline(always)]
    pub(super) fn lowest<S: Simd>(simd: S, row: &[V]) -> V
    where
        V: Lanes<S>,
    {
        let mut lowest = V::splat(simd, f64::INFINITY);
        for &cell in row {
            lowest = lowest.min(cell);
        }
        lowest
    }
}
