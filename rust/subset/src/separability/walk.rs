//! A depth-first walk over choices of candidates, on single numbers or on eight problems at once.
//!
//! Each step leaves the Schur complement of the later candidates. The last choice needs only its
//! diagonal.

use fearless_simd::{f64x8, prelude::*};
use patternkit_core::error::Result;
use patternkit_core::runtime::Checkpoint;

use super::model::Model;
use super::step::{LANES, Number, Window, add_gains, eliminate, subtract};

/// What a walk does with its findings.
pub trait Visitor<T> {
    /// How many of the last candidates the visitor would rather choose among itself.
    fn tail(&self) -> usize {
        0
    }

    fn defer(&mut self, _: Pending<T>, _: &mut Checkpoint) -> Result<()> {
        Ok(())
    }

    fn threshold(&self) -> f64;
    fn found(&mut self, path: &[usize], lane: usize, checkpoint: &mut Checkpoint) -> Result<()>;
}

/// A walk that has reached the tail.
pub struct Pending<'a, T> {
    pub table: &'a [T],
    pub path: &'a [usize],
    pub need: usize,
    pub value: T,
}

/// A *table* holds, for each term, its state and then the rows of M, of which the part above the
/// diagonal is kept up to date. A vector may be read from any place in it.
pub struct Walk<'a, T> {
    pub model: &'a Model,
    pub count: usize,
    step_cycles: usize,
    /// The rank of G, if the model is one term without a determinant.
    plain_rank: Option<usize>,
    /// For each number left to choose, a table and the values after one more choice.
    levels: Vec<(Vec<T>, Vec<T>)>,
    last_values: Vec<T>,
    squares: Vec<T>,
    path: Vec<usize>,
}

impl<'a, T: Number> Walk<'a, T> {
    pub fn new(model: &'a Model, count: usize, zero: T) -> Self {
        let (last_values, squares) = (vec![zero; count], vec![zero; count]);
        let step_cycles = model.table_len(count) / count.max(1);
        let plain_rank = match &model.terms[..] {
            [term] if term.log_weight == 0.0 => Some(term.rank),
            _ => None,
        };
        let (levels, path) = (Vec::new(), Vec::new());
        Self { model, count, step_cycles, plain_rank, levels, last_values, squares, path }
    }

    /// Chooses `need` of the candidates from `first` on. Recursion stops inlining, so each call
    /// enters the SIMD level anew.
    pub fn descend<S: Simd, V: Visitor<T>>(
        &mut self,
        simd: S,
        table: &[T],
        (first, need): (usize, usize),
        value: T,
        visitor: &mut V,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        if self.levels.len() <= need {
            self.levels.resize(need + 1, Default::default());
        }
        let (mut next, mut values) = std::mem::take(&mut self.levels[need]);
        if next.is_empty() {
            let zero = value.like(0.0);
            next = vec![zero; self.model.table_len(self.count) + LANES];
            values = vec![zero; self.count];
        }
        simd.vectorize(
            #[inline(always)]
            || {
                let tail = if need > 2 { visitor.tail() } else { 0 };
                let end = self.count + 1 - need.max(tail + 1);
                let values = &mut values[first.min(end)..end];
                score_next_choices(
                    self.model,
                    table,
                    self.count,
                    first,
                    value,
                    values,
                    &mut self.squares,
                );
                for (pivot, &value) in (first..).zip(&*values) {
                    if need == 2 && self.falls_short(simd, table, pivot, value, visitor.threshold())
                    {
                        continue;
                    }
                    self.step(table, pivot, need > 2, &mut next);
                    self.path.push(pivot);
                    if need == 2 {
                        self.finish(&next, pivot + 1, value, visitor, checkpoint)?;
                    } else {
                        self.descend(
                            simd,
                            &next,
                            (pivot + 1, need - 1),
                            value,
                            visitor,
                            checkpoint,
                        )?;
                    }
                    self.path.pop();
                }
                if need <= tail {
                    visitor.defer(Pending { table, path: &self.path, need, value }, checkpoint)?;
                }
                checkpoint.spend(values.len() * self.step_cycles * (need - 1).min(4) + 50)
            },
        )?;
        self.levels[need] = (next, values);
        Ok(())
    }

    /// Whether no last choice after `pivot` can reach the threshold. Nearly all pairs end here,
    /// without a division or a store for each.
    #[inline(always)]
    fn falls_short<S: Simd>(
        &self,
        simd: S,
        table: &[T],
        pivot: usize,
        value: T,
        threshold: f64,
    ) -> bool {
        let room = value.like(threshold - self.model.per_feature) - value;
        match self.plain_rank {
            None => false,
            // Two classes compile by themselves.
            Some(1) => self.gains_less(simd, table, pivot, 1, room),
            Some(rank) => self.gains_less(simd, table, pivot, rank, room),
        }
    }

    #[inline(always)]
    fn gains_less<S: Simd>(
        &self,
        simd: S,
        table: &[T],
        pivot: usize,
        rank: usize,
        room: T,
    ) -> bool {
        let (count, room) = (self.count, f64x8::load_array(simd, room.repeated()));
        let inverse = f64x8::load_array(simd, (table[pivot].like(1.0) / table[pivot]).repeated());
        let (mut first, mut reached) = (pivot + 1, 0);
        while first < count {
            let link =
                f64x8::load_array(simd, T::line(&table[(rank + 1 + pivot) * count + first..]));
            let (factor, mut squares) = (link * inverse, f64x8::splat(simd, 0.0));
            for row in 1..rank + 1 {
                let own = f64x8::load_array(simd, table[row * count + pivot].repeated());
                let gap = f64x8::load_array(simd, T::line(&table[row * count + first..]));
                let left = gap - factor * own;
                squares += left * left;
            }
            let diagonal = f64x8::load_array(simd, T::line(&table[first..])) - factor * link;
            let short = (squares * self.model.sign).simd_lt(room * diagonal).to_bitmask();
            let lanes = if T::PER_VECTOR == 1 { LANES } else { LANES.min(count - first) };
            reached |= !short & ((1 << lanes) - 1);
            first += T::PER_VECTOR;
        }
        reached == 0
    }

    #[inline(always)]
    fn step(&self, table: &[T], pivot: usize, with_matrix: bool, next: &mut [T]) {
        let (count, mut start) = (self.count, 0);
        let window = Window { stride: count, columns: pivot + 1..count };
        for term in &self.model.terms {
            let (table, next, matrix) = (&table[start..], &mut next[start..], term.rank + 1);
            let row = &table[window.of(matrix + pivot)];
            let inverse = table[pivot].like(1.0) / table[pivot];
            eliminate(term.rank, table, pivot, inverse, row, &window, next);
            if with_matrix {
                for (place, later) in (pivot + 1..count - 1).enumerate() {
                    let right = (matrix + later) * count + later + 1..(matrix + later + 1) * count;
                    let (factor, links) = (row[place] * inverse, &row[place + 1..]);
                    subtract(&mut next[right.clone()], &table[right], factor, links);
                }
            }
            start += (matrix + count) * count;
        }
    }

    /// Chooses the last candidate.
    #[inline(always)]
    fn finish<V: Visitor<T>>(
        &mut self,
        table: &[T],
        first: usize,
        value: T,
        visitor: &mut V,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (values, threshold) = (&mut self.last_values[first..], visitor.threshold());
        score_next_choices(self.model, table, self.count, first, value, values, &mut self.squares);
        let mut any = 0;
        for value in &*values {
            any |= value.reaches(threshold);
        }
        if any != 0 {
            for (last, value) in (first..).zip(values) {
                self.path.push(last);
                let lanes = value.reaches(visitor.threshold());
                for lane in (0..LANES).filter(|lane| lanes >> lane & 1 == 1) {
                    visitor.found(&self.path, lane, checkpoint)?;
                }
                self.path.pop();
            }
        }
        Ok(())
    }
}

/// Fills `values` with those after choosing each candidate from `first` on.
#[inline(always)]
fn score_next_choices<T: Number>(
    model: &Model,
    table: &[T],
    count: usize,
    first: usize,
    value: T,
    values: &mut [T],
    squares: &mut [T],
) {
    let (window, mut start) = (Window { stride: count, columns: first..first + values.len() }, 0);
    values.fill(value + value.like(model.per_feature));
    for term in &model.terms {
        add_gains(
            (term.rank, term.log_weight),
            model.sign,
            &table[start..],
            &window,
            values,
            squares,
        );
        start += (term.rank + 1 + count) * count;
    }
}
