//! The plain recurrence, for any costs: one query against one target in each SIMD lane.
//!
//! Idea: a cell is the cheapest of a match or substitution, a deletion, an insertion and perhaps a
//! transposition. A symbol's few listed substitutions are compared against every lane in turn.
//! Source: Wagner and Fischer (1974); transposition as in Lowrance and Wagner (1975), restricted
//! to neighbours that are not edited again.
//! Cost: one step for each cell of the band, in memory for three rows.

use fearless_simd::prelude::*;

use super::band::Band;
use super::costs::Costs;
use crate::data::Symbol;

/// The latest rows of a table. The caller feeds it the query a symbol at a time.
pub struct Rows<V> {
    /// One target in each lane. Symbols are exact as `f64`.
    pub columns: Vec<V>,
    /// The newest row first. Only the cells of the band, and one on either side, are valid.
    pub rows: [Vec<V>; 3],
}

impl<V> Default for Rows<V> {
    fn default() -> Self {
        Self { columns: Vec::new(), rows: Default::default() }
    }
}

impl<V> Rows<V> {
    #[inline(always)]
    pub fn start<S: Simd>(&mut self, simd: S, costs: &Costs, band: Band)
    where
        V: SimdFloat<S, Element = f64>,
    {
        for row in &mut self.rows {
            row.resize(self.columns.len() + 2, V::splat(simd, 0.0));
        }
        let mut border = 0.0;
        for cell in &mut self.rows[0][..=band.columns(0..1).end] {
            *cell = V::splat(simd, border);
            border += costs.insert;
        }
    }

    /// Adds the row of the last symbol of `prefix`. Returns the number of cells in it.
    #[inline(always)]
    pub fn advance<S: Simd>(
        &mut self,
        simd: S,
        costs: &Costs,
        band: Band,
        prefix: &[Symbol],
    ) -> usize
    where
        V: SimdFloat<S, Element = f64>,
    {
        let (index, outside) = (prefix.len() - 1, V::splat(simd, f64::INFINITY));
        let span = band.columns(index..index + 1);
        self.rows.swap(1, 2);
        self.rows.swap(0, 1);
        let [row, above, above_that] = &mut self.rows;
        let (symbol, listed) = (f64::from(prefix[index]), costs.listed_for(prefix[index]));
        let swap =
            costs.transpose.zip(index.checked_sub(1).map(|before| f64::from(prefix[before])));
        let mut left = if span.start == 0 { above[0] + costs.delete } else { outside };
        row[span.start] = left;
        row[span.end + 1] = outside;
        let (cells, targets) = (&mut row[span.start + 1..=span.end], &self.columns[span.clone()]);
        let neighbours = above[span.start..=span.end].windows(2);
        for (column, ((cell, &target), neighbours)) in
            span.clone().zip(cells.iter_mut().zip(targets).zip(neighbours))
        {
            let mut change = target
                .simd_eq(symbol)
                .select(V::splat(simd, 0.0), V::splat(simd, costs.substitute));
            for &(other, cost) in listed {
                change = target.simd_eq(f64::from(other)).select(V::splat(simd, cost), change);
            }
            let mut best = (neighbours[0] + change).min(neighbours[1] + costs.delete);
            if let Some((cost, before)) = swap
                && column > 0
            {
                let is_swapped = target.simd_eq(before) & self.columns[column - 1].simd_eq(symbol);
                best = best.min(is_swapped.select(above_that[column - 1] + cost, outside));
            }
            left = best.min(left + costs.insert);
            *cell = left;
        }
        span.len()
    }

    /// A lower bound on every lane's result once `done` rows are in: a path crosses one of the last two.
    #[inline(always)]
    pub fn lowest<S: Simd>(&self, simd: S, band: Band, done: usize) -> f64
    where
        V: SimdFloat<S, Element = f64>,
    {
        let mut lowest = V::splat(simd, f64::INFINITY);
        for (row, done) in self.rows.iter().zip([done, done - 1]) {
            let span = band.columns(done - 1..done);
            for &cell in &row[span.start..=span.end] {
                lowest = lowest.min(cell);
            }
        }
        lowest.reduce_min()
    }

    /// The cell of one lane `age` rows before row `done`, or infinity outside the band.
    #[inline(always)]
    pub fn cell<S: Simd>(
        &self,
        band: Band,
        done: usize,
        age: usize,
        column: usize,
        lane: usize,
    ) -> f64
    where
        V: SimdFloat<S, Element = f64>,
    {
        let diagonal = column as isize - (done - age) as isize;
        if (band.lowest..=band.highest).contains(&diagonal) {
            self.rows[age][column][lane]
        } else {
            f64::INFINITY
        }
    }
}
