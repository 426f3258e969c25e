//! A cheapest edit script, in linear memory.
//!
//! Idea: the costs from the start to the middle row, and from there to the end, show where a
//! cheapest path crosses that row. Each half is then solved in a band for its own, known cost.
//! Source: Hirschberg (1975).
//! Cost: two or three times that of the distance alone.

use fearless_simd::{dispatch, f64x2, prelude::*};

use super::band::Band;
use super::costs::Costs;
use super::pairwise::PairMeter;
use super::short::common_ends;
use super::table::Table;
use super::weighted::Rows;
use crate::data::Symbol;
use crate::error::{Error, Result};
use crate::runtime::{Checkpoint, memory, simd};

/// A table of at most this many cells, or words of counts, is kept whole and traced back.
const MAX_TRACED_CELLS: usize = 1 << 10;
const MAX_TRACED_WORDS: usize = 1 << 12;

/// The values are the letters by which a script is passed on.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Operation {
    Keep = b'=',
    Substitute = b'S',
    Insert = b'I',
    Delete = b'D',
    /// It covers two symbols of each string.
    Transpose = b'T',
}

/// The distance from `a` to `b`, before normalising, and the operations that attain it.
pub fn align(
    costs: &Costs,
    a: &[Symbol],
    b: &[Symbol],
    checkpoint: &mut Checkpoint,
) -> Result<(f64, Vec<Operation>)> {
    if a.len() + b.len() > MAX_TRACED_WORDS {
        // The first halving holds the most: rows from both ends, and the reversed strings.
        let rows = if costs.common().is_some() { 24 } else { 112 };
        memory::require(12 * a.len() + rows * b.len())?;
    }
    let mut aligner = Aligner {
        costs,
        meter: PairMeter::default(),
        script: Vec::with_capacity(a.len() + b.len()),
        checkpoint,
    };
    let counted = aligner.solve_by_counts(a, b)?;
    let distance = match counted {
        Some(distance) => distance,
        None => aligner.meter.distance(costs, a, b, f64::INFINITY, aligner.checkpoint)?,
    };
    if distance == f64::INFINITY {
        return Err(Error::Overflow { query: 0, target: 0 });
    }
    if counted.is_none() {
        aligner.solve(a, b, distance)?;
    }
    Ok((distance, aligner.script))
}

struct Aligner<'a, 'p> {
    costs: &'a Costs,
    meter: PairMeter,
    script: Vec<Operation>,
    checkpoint: &'a mut Checkpoint<'p>,
}

impl Aligner<'_, '_> {
    fn solve(&mut self, a: &[Symbol], b: &[Symbol], cost: f64) -> Result<()> {
        if a == b {
            self.keep(a.len());
            return Ok(());
        }
        if self.solve_by_counts(a, b)?.is_some() {
            return Ok(());
        }
        if a.len() < 4 || (a.len() + 1) * (b.len() + 1) <= MAX_TRACED_CELLS {
            let mut table = Vec::new();
            self.fill(a, b, Band::whole(a.len(), b.len()), 0, |row| table.push(row))?;
            self.trace::<false>(a, b, |row, column| table[row][column]);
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
        self.script.resize(self.script.len() + leap, Operation::Transpose);
        self.solve(&a[middle + leap..], &b[column + leap..], halves.1)
    }

    /// Solves a small pair under equal costs, and returns its distance.
    fn solve_by_counts(&mut self, a: &[Symbol], b: &[Symbol]) -> Result<Option<f64>> {
        let Some(unit) = self.costs.common() else { return Ok(None) };
        let (prefix, suffix) = common_ends(a, b);
        let (a, b) = (&a[prefix..a.len() - suffix], &b[prefix..b.len() - suffix]);
        let words = Table::words_for(a.len(), b.len());
        if words > MAX_TRACED_WORDS {
            return Ok(None);
        }
        self.keep(prefix);
        let count = dispatch!(simd::level(), simd => {
            let table = Table::new(simd, a, b);
            self.trace::<true>(a, b, #[inline(always)] |row, column| table.cell(row, column) as f64 * unit);
            table.cell(a.len(), b.len())
        });
        self.keep(suffix);
        self.checkpoint.spend(16 * words)?;
        Ok(Some(count as f64 * unit))
    }

    fn keep(&mut self, symbols: usize) {
        self.script.resize(self.script.len() + symbols, Operation::Keep);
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
            let goal = (columns.len() as isize - height as isize, (total / unit) as usize);
            last[0] = self.meter.long.last_row([rows, columns], band, goal, self.checkpoint)?;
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

    /// Under equal costs, keeping two equal symbols is always cheapest.
    #[inline(always)]
    fn trace<const ARE_COSTS_EQUAL: bool>(
        &mut self,
        a: &[Symbol],
        b: &[Symbol],
        cell: impl Fn(usize, usize) -> f64,
    ) {
        let (start, costs) = (self.script.len(), self.costs);
        let (mut i, mut j) = (a.len(), b.len());
        while i + j > 0 {
            if ARE_COSTS_EQUAL && i > 0 && j > 0 && a[i - 1] == b[j - 1] {
                self.script.push(Operation::Keep);
                (i, j) = (i - 1, j - 1);
                continue;
            }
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
            self.script.push(operation);
            (i, j) = (i - rows, j - columns);
        }
        self.script[start..].reverse();
    }
}
