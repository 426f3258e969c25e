//! Writes the distances of a scan into an array that the caller owns.

use std::mem::take;
use std::ops::Range;

use fearless_simd::dispatch;

use super::tiling::{Tiling, threads_and_tasks};
use crate::error::{Error, Result};
use crate::kernels::{Scan, Segment, Sink, Tile, blocks};
use crate::metric::{Binding, Metric, Patterns, Purpose};
use crate::runtime::{Checkpoint, Run, simd};

#[derive(Clone, Copy)]
pub enum Layout {
    /// One row for each query.
    Rows,
    /// One row for each target, which lets a few patterns be the queries of many.
    Transposed,
    /// The upper triangle of a collection against itself, row by row.
    Condensed,
    /// Query `i` against target `i`.
    Paired,
}

/// A type of matrix entry. It says what stands in for a distance past the cutoff.
pub trait Cell: Copy + Send {
    fn from_real(distance: f64, cutoff: f64) -> Self;

    #[inline(always)]
    fn from_count(count: u16, cutoff: f64) -> Self {
        Self::from_real(count.into(), cutoff)
    }
}

impl Cell for f64 {
    #[inline(always)]
    fn from_real(distance: f64, cutoff: f64) -> Self {
        if distance <= cutoff { distance } else { f64::INFINITY }
    }
}

impl Cell for i32 {
    #[inline(always)]
    fn from_real(distance: f64, cutoff: f64) -> Self {
        (distance as i32).min((cutoff as i32).saturating_add(1))
    }

    #[inline(always)]
    fn from_count(count: u16, cutoff: f64) -> Self {
        i32::from(count).min((cutoff as i32).saturating_add(1))
    }
}

/// Fills `out`, whose length must suit `layout`. An infinite `cutoff` is no cutoff.
pub fn fill<T: Cell>(
    scan: &dyn Scan,
    layout: Layout,
    cutoff: f64,
    out: &mut [T],
    run: &Run,
) -> Result<()> {
    if out.is_empty() {
        return Ok(());
    }
    match layout {
        Layout::Rows => fill_rows(scan, false, cutoff, out, run),
        Layout::Condensed => fill_rows(scan, true, cutoff, out, run),
        Layout::Transposed => fill_transposed(scan, cutoff, out, run),
        Layout::Paired => fill_paired(scan, cutoff, out, run),
    }
}

fn fill_rows<T: Cell>(
    scan: &dyn Scan,
    is_triangular: bool,
    cutoff: f64,
    mut out: &mut [T],
    run: &Run,
) -> Result<()> {
    let tiling = &Tiling::new(scan.plan(), is_triangular, run);
    let tasks = tiling.chunks().flat_map(move |chunk| {
        let mut parts: Vec<_> =
            tiling.shares().map(|share| (chunk.clone(), share, Vec::new())).collect();
        for query in chunk {
            for (_, share, rows) in &mut parts {
                let first_target = tiling.first_target(query).clamp(share.start, share.end);
                let row;
                (row, out) = take(&mut out).split_at_mut(share.end - first_target);
                rows.push((first_target, row));
            }
        }
        parts
    });
    run.each(tiling.threads, tiling.task_count(), tasks, |(chunk, share, rows), checkpoint| {
        let mut sink = RowSink { first_query: chunk.start, rows, cutoff };
        tiling.tile(chunk, share).map_or(Ok(()), |tile| scan.measure(tile, &mut sink, checkpoint))
    })
}

fn fill_transposed<T: Cell>(scan: &dyn Scan, cutoff: f64, out: &mut [T], run: &Run) -> Result<()> {
    let plan = scan.plan();
    let (threads, tasks) = threads_and_tasks(out.len() as f64 * plan.pair_cycles, run);
    let share = plan.targets.div_ceil(tasks).next_multiple_of(plan.block);
    let tasks = blocks(0..plan.targets, share).zip(out.chunks_mut(share * plan.queries));
    run.each(threads, tasks.len(), tasks, |(targets, out), checkpoint| {
        let (first_target, target_stride) = (targets.start, plan.queries);
        let mut sink = StridedSink { out, first_target, target_stride, query_stride: 1, cutoff };
        blocks(0..plan.queries, plan.chunk).try_for_each(|queries| {
            scan.measure(Tile { queries, targets: targets.clone() }, &mut sink, checkpoint)
        })
    })
}

fn fill_paired<T: Cell>(scan: &dyn Scan, cutoff: f64, out: &mut [T], run: &Run) -> Result<()> {
    /// A single pair shares no set-up with others, and costs about this many pairs of a tile.
    const SINGLE_PAIR_FACTOR: f64 = 8.0;
    const MAX_ROWS_PER_TASK: usize = 1 << 14;
    let cycles = out.len() as f64 * scan.plan().pair_cycles * SINGLE_PAIR_FACTOR;
    let (threads, tasks) = threads_and_tasks(cycles, run);
    let size = out.len().div_ceil(tasks).min(MAX_ROWS_PER_TASK);
    let tasks = blocks(0..out.len(), size).zip(out.chunks_mut(size));
    run.each(threads, tasks.len(), tasks, |(rows, out), checkpoint| {
        fill_pairs(scan, rows, cutoff, out, checkpoint)
    })
}

/// [`Layout::Paired`] for one short block of queries and targets, on this thread.
pub fn fill_block<T: Cell>(
    metric: &dyn Metric,
    [queries, targets]: [Patterns; 2],
    cutoff: f64,
    out: &mut [T],
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    let run = &Run::inline();
    Binding::new(metric, targets, Purpose::Paired, run)?.drive(
        metric,
        Some(queries),
        targets,
        run,
        |scan| fill_pairs(scan, 0..out.len(), cutoff, out, checkpoint),
    )
}

/// One task of [`Layout::Paired`]: `out` has a cell for each of `rows`.
fn fill_pairs<T: Cell>(
    scan: &dyn Scan,
    rows: Range<usize>,
    cutoff: f64,
    out: &mut [T],
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    let mut sink =
        StridedSink { out, first_target: rows.start, target_stride: 1, query_stride: 0, cutoff };
    scan.paired(rows, &mut sink, checkpoint)
}

/// Converts distances into cells. Without a cutoff, it fails with the position of an infinity.
#[inline(always)]
fn convert<'a, T: Cell + 'a>(
    distances: Segment,
    skip: usize,
    cutoff: f64,
    cells: impl Iterator<Item = &'a mut T>,
) -> std::result::Result<(), usize> {
    match distances {
        Segment::Counts(counts) => {
            let counts = counts.get(skip..).unwrap_or_default();
            cells.zip(counts).for_each(|(cell, &count)| *cell = T::from_count(count, cutoff));
        }
        Segment::Real(reals) => {
            let reals = reals.get(skip..).unwrap_or_default();
            let mut overflowed = false;
            for (cell, &real) in cells.zip(reals) {
                *cell = T::from_real(real, cutoff);
                overflowed |= real == f64::INFINITY;
            }
            if overflowed && cutoff == f64::INFINITY {
                return Err(skip + reals.iter().take_while(|real| real.is_finite()).count());
            }
        }
    }
    Ok(())
}

/// Each query has a run of cells that starts at some target; earlier targets are dropped.
struct RowSink<'a, T> {
    first_query: usize,
    rows: Vec<(usize, &'a mut [T])>,
    cutoff: f64,
}

impl<T: Cell> Sink for RowSink<'_, T> {
    fn limit(&self, _: usize) -> f64 {
        self.cutoff
    }

    fn keeps(&self) -> Option<usize> {
        None
    }

    fn first_wanted(&self, query: usize) -> usize {
        self.rows[query - self.first_query].0
    }

    fn put_one(&mut self, query: usize, target: usize, distance: f64) -> Result<()> {
        self.put(query, target, Segment::Real(&[distance]))
    }

    fn put(&mut self, query: usize, first_target: usize, distances: Segment) -> Result<()> {
        let (first_wanted, row) = &mut self.rows[query - self.first_query];
        let skip = first_wanted.saturating_sub(first_target);
        let cells = row[first_target + skip - *first_wanted..].iter_mut();
        let cutoff = self.cutoff;
        dispatch!(simd::level(), _ => convert(distances, skip, cutoff, cells))
            .map_err(|position| Error::Overflow { query, target: first_target + position })
    }
}

/// The cells of a query lie `target_stride` apart. Errors name the target first, as `out` does.
struct StridedSink<'a, T> {
    out: &'a mut [T],
    first_target: usize,
    target_stride: usize,
    query_stride: usize,
    cutoff: f64,
}

impl<T: Cell> Sink for StridedSink<'_, T> {
    fn limit(&self, _: usize) -> f64 {
        self.cutoff
    }

    fn keeps(&self) -> Option<usize> {
        None
    }

    fn put_one(&mut self, query: usize, target: usize, distance: f64) -> Result<()> {
        let cell = &mut self.out
            [(target - self.first_target) * self.target_stride + query * self.query_stride];
        convert(Segment::Real(&[distance]), 0, self.cutoff, std::iter::once(cell))
            .map_err(|_| Error::Overflow { query: target, target: query })
    }

    fn put(&mut self, query: usize, first_target: usize, distances: Segment) -> Result<()> {
        let start =
            (first_target - self.first_target) * self.target_stride + query * self.query_stride;
        let cells = self.out[start..].iter_mut().step_by(self.target_stride);
        convert(distances, 0, self.cutoff, cells)
            .map_err(|position| Error::Overflow { query: first_target + position, target: query })
    }
}
