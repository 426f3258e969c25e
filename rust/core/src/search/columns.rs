//! Measures the vectors in each row of two tables that are stored by column, without a copy of either.
//!
//! Idea: a pair costs so little that writing whole tables out as rows would take most of the time.
//! So each thread turns one block into rows, and checks and measures it while it is in the cache.
//! Cost: one pass over the tables, in memory for one block on each thread.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fearless_simd::dispatch;

use super::matrix::fill_block;
use super::tiling::threads_and_tasks;
use crate::data::{Matrix, Patterns, Values};
use crate::error::{Error, Result};
use crate::kernels::blocks;
use crate::kernels::interleave::{Float, interleave_rows};
use crate::kernels::screen::all_finite;
use crate::metric::Metric;
use crate::runtime::{Run, memory, simd};

/// A block of both tables then fits in the second-level cache.
const VALUES_PER_BLOCK: usize = 1 << 14;
/// Fewer rows would use too little of what is fetched from each column.
const MIN_ROWS_PER_BLOCK: usize = 64;
const LINE_BYTES: usize = 64;
const CYCLES_PER_VALUE: f64 = 4.0;

/// Vectors of at least one feature, whose values have not been checked.
pub enum Table<'a> {
    Rows(Matrix<'a>),
    NarrowColumns(Vec<&'a [f32]>),
    Columns(Vec<&'a [f64]>),
}

impl Table<'_> {
    pub fn shape(&self) -> [usize; 2] {
        match self {
            Self::Rows(matrix) => [matrix.rows, matrix.columns],
            Self::NarrowColumns(all) => [all[0].len(), all.len()],
            Self::Columns(all) => [all[0].len(), all.len()],
        }
    }

    /// Some rows, unless one has a value that `metric` refuses.
    fn block<'a>(
        &'a self,
        rows: Range<usize>,
        metric: &dyn Metric,
        spare: &'a mut (Vec<f32>, Vec<f64>),
    ) -> Result<Option<Patterns<'a>>> {
        let columns = self.shape()[1];
        let span = rows.start * columns..rows.end * columns;
        let values = match self {
            Self::Rows(Matrix { values: Values::F32(all), .. }) => Values::F32(&all[span]),
            Self::Rows(Matrix { values: Values::F64(all), .. }) => Values::F64(&all[span]),
            Self::NarrowColumns(all) => Values::F32(as_rows(all, &rows, &mut spare.0)?),
            Self::Columns(all) => Values::F64(as_rows(all, &rows, &mut spare.1)?),
        };
        let is_finite = dispatch!(simd::level(), _ => match values {
            Values::F32(values) => all_finite(values),
            Values::F64(values) => all_finite(values),
        });
        let block = Patterns::Vectors(Matrix { values, rows: rows.len(), columns });
        Ok((is_finite && metric.check(block, "").is_ok()).then_some(block))
    }
}

fn as_rows<'a, T: Float>(
    columns: &[&[T]],
    rows: &Range<usize>,
    spare: &'a mut Vec<T>,
) -> Result<&'a [T]> {
    let len = rows.len() * columns.len();
    if spare.len() < len + LINE_BYTES {
        *spare = memory::filled(T::default(), len + LINE_BYTES)?;
    }
    // A store that straddles two cache lines takes twice as long.
    let start = spare.as_ptr().addr().wrapping_neg() % LINE_BYTES / size_of::<T>();
    let block = &mut spare[start..][..len];
    interleave_rows(columns, rows.start, block);
    Ok(block)
}

/// Fills `out` with the distance in each row of two tables of one shape, under a metric that has
/// nothing to learn. Gives false if some row has an error, which reading them whole will word.
pub fn fill_paired_tables(
    metric: &dyn Metric,
    tables: [&Table; 2],
    cutoff: f64,
    out: &mut [f64],
    run: &Run,
) -> Result<bool> {
    let width = tables[0].shape()[1];
    let (threads, tasks) = threads_and_tasks((out.len() * width) as f64 * CYCLES_PER_VALUE, run);
    let block_len = VALUES_PER_BLOCK.div_ceil(width).next_multiple_of(MIN_ROWS_PER_BLOCK);
    let share = out.len().div_ceil(tasks).max(1);
    let tasks = blocks(0..out.len(), share).zip(out.chunks_mut(share));
    let is_flawed = AtomicBool::new(false);
    let outcome = run.each(threads, tasks.len(), tasks, |(rows, out), checkpoint| {
        let (mut left, mut right) = Default::default();
        blocks(rows, block_len).zip(out.chunks_mut(block_len)).try_for_each(|(rows, out)| {
            let queries = tables[0].block(rows.clone(), metric, &mut left)?;
            let Some(both) = queries.zip(tables[1].block(rows, metric, &mut right)?) else {
                is_flawed.store(true, Relaxed);
                return Err(Error::Stopped);
            };
            fill_block(metric, both.into(), cutoff, out, checkpoint)
        })
    });
    if is_flawed.into_inner() || matches!(outcome, Err(Error::Overflow { .. })) {
        return Ok(false);
    }
    outcome.map(|()| true)
}
