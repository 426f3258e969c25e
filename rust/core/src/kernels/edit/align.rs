//! A cheapest edit script, in linear memory.
//!
//! Idea: the costs from the start to the middle row, and from there to the end, show where a
//! cheapest path crosses that row. Each half is then solved in a band for its own, known cost.
//! Source: Hirschberg (1975).
//! Cost: two or three times that of the distance alone.

use fearless_simd::{dispatch, f64x2, prelude::*};

use super::band::Band;
use super::costs::Costs;
use super::myers::Rule;
use super::pairwise::PairMeter;
use super::sweep::Goal;
use super::trace::{Operation, Tracer};
use super::weighted::Rows;
use crate::data::Symbol;
use crate::error::{Error, Result};
use crate::runtime::{Checkpoint, memory, simd};

/// A table of at most this many costs is kept whole and traced back.
const MAX_TRACED_CELLS: usize = 1 << 10;
/// Shorter strings need too little memory to ask about.
const MIN_CHECKED_LEN: usize = 1 << 12;

/// Measures and aligns, reusing its memory from pair to pair.
#[derive(Default)]
pub struct Aligner {
    pub meter: PairMeter,
    tracer: Tracer,
}

impl Aligner {
    /// The distance from `a` to `b`, before normalising, and the letter of each operation.
    #[inline]
    pub fn align(
        &mut self,
        costs: &Costs,
        a: &[Symbol],
        b: &[Symbol],
        checkpoint: &mut Checkpoint,
    ) -> Result<(f64, &[u8])> {
        if a.len() + b.len() > MIN_CHECKED_LEN {
            // The first halving holds the most: rows from both ends, and the reversed strings.
            let rows = if costs.common().is_some() { 24 } else { 112 };
            memory::require(12 * a.len() + rows * b.len())?;
        }
        let Self { meter, tracer } = self;
        tracer.script.clear();
        let mut halving = Halving { costs, meter, tracer, checkpoint };
        let distance = match halving.solve_by_counts(a, b, None)? {
            Some(distance) => distance,
            None => halving.measure_and_solve(a, b)?,
        };
        Ok((distance, &self.tracer.script))
    }
}

struct Halving<'a, 'p> {
    costs: &'a Costs,
    meter: &'a mut PairMeter,
    tracer: &'a mut Tracer,
    checkpoint: &'a mut Checkpoint<'p>,
}

impl Halving<'_, '_> {
    fn measure_and_solve(&mut self, a: &[Symbol], b: &[Symbol]) -> Result<f64> {
        let distance = self.meter.distance(self.costs, a, b, f64::INFINITY, self.checkpoint)?;
        if distance == f64::INFINITY {
            return Err(Error::Overflow { query: 0, target: 0 });
        }
        self.solve(a, b, distance).map(|()| distance)
    }

    fn solve(&mut self, a: &[Symbol], b: &[Symbol], cost: f64) -> Result<()> {
        if a == b {
            self.tracer.repeat(Operation::Keep, a.len());
            return Ok(());
        }
        if self.solve_by_counts(a, b, Some(cost))?.is_some() {
            return Ok(());
        }
        if a.len() < 4 || (a.len() + 1) * (b.len() + 1) <= MAX_TRACED_CELLS {
            let mut table = Vec::new();
            self.fill(a, b, Band::whole(a.len(), b.len()), 0, |row| table.push(row))?;
            self.trace(a, b, |row, column| table[row][column]);
            return Ok(());
        }
        let (middle, width) = (a.len() / 2, b.len());
        let reversed = |symbols: &[Symbol]| symbols.iter().rev().copied().collect::<Vec<_>>();
        let ahead = self.last_rows(&a[..middle], b, a.len(), cost)?;
        let behind = self.last_rows(&reversed(&a[middle..]), &reversed(b), a.len(), cost)?;
        // A path either has a cell in the middle row, or leaps over it by a transposition.
        let meetings =
            (0..=width).map(|column| (ahead[0][column] + behind[0][width - column], column, 0));
        let leaps = self.costs.transpose.into_iter().flat_map(|cost| {
            let is_swapped =
                |&column: &usize| a[middle - 1] == b[column] && a[middle] == b[column - 1];
            let (ahead, behind) = (&ahead[1], &behind[1]);
            (1..width).filter(is_swapped).map(move |column| {
                (ahead[column - 1] + cost + behind[width - column - 1], column, 1)
            })
        });
        let (_, column, leap) =
            meetings.chain(leaps).min_by(|x, y| x.0.total_cmp(&y.0)).expect("a row has a cell");
        let halves = (ahead[leap][column - leap], behind[leap][width - column - leap]);
        drop((ahead, behind));
        self.solve(&a[..middle - leap], &b[..column - leap], halves.0)?;
        self.tracer.repeat(Operation::Transpose, leap);
        self.solve(&a[middle + leap..], &b[column + leap..], halves.1)
    }

    /// Solves a pair under equal costs if it needs no halving, and returns its distance.
    #[inline]
    fn solve_by_counts(
        &mut self,
        a: &[Symbol],
        b: &[Symbol],
        cost: Option<f64>,
    ) -> Result<Option<f64>> {
        let Some(unit) = self.costs.common() else { return Ok(None) };
        let known = cost.map(|cost| (cost / unit).round() as usize);
        let count = self.tracer.trace(&mut self.meter.counter, [a, b], known, self.checkpoint)?;
        Ok(count.map(|count| count as f64 * unit))
    }

    /// The last row under `rows`, which begin a table of `height` rows and cost `total`, and the
    /// row before it if transpositions need that.
    fn last_rows(
        &mut self,
        rows: &[Symbol],
        columns: &[Symbol],
        height: usize,
        total: f64,
    ) -> Result<[Vec<f64>; 2]> {
        let gaps = [self.costs.insert, self.costs.delete];
        let band = Band::new(height, columns.len()..=columns.len(), total, gaps)
            .expect("a path has this cost");
        let mut last = [Vec::new(), Vec::new()];
        if let Some(unit) = self.costs.common() {
            // Equal costs are symmetric, so this is the last column of the transposed table.
            let depth = columns.len() as isize - height as isize;
            let goal = Goal { depth, limit: (total / unit).round() as usize, may_tighten: false };
            let sweep = &mut self.meter.counter.sweep;
            sweep.load(columns, rows);
            sweep.cross(rows, Rule::Edits, goal, false, self.checkpoint)?;
            last[0] = sweep.last_column();
            last[0].iter_mut().for_each(|cell| *cell *= unit);
        } else {
            self.fill(rows, columns, band, rows.len() - 1, |row| {
                last = [row, std::mem::take(&mut last[0])]
            })?;
        }
        Ok(last)
    }

    /// Runs the plain recurrence, and hands over each row from number `first` on.
    fn fill(
        &mut self,
        rows: &[Symbol],
        columns: &[Symbol],
        band: Band,
        first: usize,
        mut keep: impl FnMut(Vec<f64>),
    ) -> Result<()> {
        dispatch!(simd::level(), simd => {
            let lanes = columns.iter().map(|&symbol| f64x2::splat(simd, symbol.into()));
            let mut table = Rows { columns: lanes.collect(), ..Rows::default() };
            table.start(simd, self.costs, band);
            for done in 0..=rows.len() {
                if done > 0 {
                    self.checkpoint.spend(20 + 6 * table.advance(simd, self.costs, band, &rows[..done]))?;
                }
                if done >= first {
                    keep((0..=columns.len()).map(|column| table.cell(band, done, 0, column, 0)).collect());
                }
            }
            Ok(())
        })
    }

    fn trace(&mut self, a: &[Symbol], b: &[Symbol], cell: impl Fn(usize, usize) -> f64) {
        let (script, costs) = (&mut self.tracer.script, self.costs);
        let (start, mut i, mut j) = (script.len(), a.len(), b.len());
        while i + j > 0 {
            let here = cell(i, j);
            let follows =
                |rows: usize, columns: usize, cost: f64| cell(i - rows, j - columns) + cost == here;
            let is_swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            let (operation, rows, columns) = if i > 0
                && j > 0
                && follows(1, 1, costs.of_change(a[i - 1], b[j - 1]))
            {
                (if a[i - 1] == b[j - 1] { Operation::Keep } else { Operation::Substitute }, 1, 1)
            } else if is_swapped && costs.transpose.is_some_and(|cost| follows(2, 2, cost)) {
                (Operation::Transpose, 2, 2)
            } else if j == 0 || (i > 0 && follows(1, 0, costs.delete)) {
                (Operation::Delete, 1, 0)
            } else {
                (Operation::Insert, 0, 1)
            };
            script.push(operation as u8);
            (i, j) = (i - rows, j - columns);
        }
        script[start..].reverse();
    }
}
