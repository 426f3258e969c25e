//! Lists points or boxes in the order of the leaves of a k-d tree.
//!
//! Idea: split on the widest axis, by position and not by value, so that duplicates cannot
//! unbalance the tree. Splits fall on multiples of a power of sixteen, so that every page is a
//! whole cell and full. They compare float32 copies: the order decides how fast searches are, never
//! their answers.
//! Source: Friedman, Bentley and Finkel (1977); White and Jain's VAMSplit trees (1996).
//! Cost: O(d·n·log n) time, and 4·(d + 2) bytes for each row.

use std::ops::Range;
use std::sync::Mutex;

use fearless_simd::{dispatch, prelude::*};
use patternkit_core::data::{Matrix, Values};
use patternkit_core::error::{Error, Result};
use patternkit_core::kernels::blocks;
use patternkit_core::runtime::memory::huge_zeroed;
use patternkit_core::runtime::{Checkpoint, Run, simd};

use super::lanes::FANOUT;
use super::median::{self, STEP, floats};

/// The widest axis is judged from about this many vectors of keys.
const SAMPLED_VECTORS: usize = 32;
/// Parts are split one level at a time until there are this many for each thread.
const PARTS_PER_THREAD: f64 = 1.5;
const KEYS_PER_TASK: usize = 1 << 16;
/// Keys are made for this many rows at a time, which stay in cache from one axis to the next.
const ROWS_PER_BLOCK: usize = 128;
const LARGEST_KEY: f64 = 1e37;

/// The rows to order. A row is a point, or a box if its high corner starts at a later column.
#[derive(Clone, Copy)]
pub struct Cloud<'a> {
    pub matrix: Matrix<'a>,
    pub high_column: usize,
    /// How much a unit counts on each of the axes that may be split.
    pub scales: &'a [f64],
}

impl Cloud<'_> {
    #[inline(always)]
    fn centre(&self, row: u32, axis: usize) -> f64 {
        let low = self.matrix.get(row as usize, axis);
        match self.high_column {
            0 => low,
            high => low / 2.0 + self.matrix.get(row as usize, high + axis) / 2.0,
        }
    }
}

#[inline(always)]
pub fn prefetch_row(matrix: &Matrix, row: u32) {
    let first = row as usize * matrix.columns;
    for position in [first, first + matrix.columns - 1] {
        match matrix.values {
            Values::F32(values) => simd::prefetch(values.as_ptr().wrapping_add(position)),
            Values::F64(values) => simd::prefetch(values.as_ptr().wrapping_add(position)),
        }
    }
}

/// The numbers of the rows, cell by cell. Cells of at most `cell` rows, 16 or more, are not split.
pub fn kd_order(cloud: Cloud, cell: usize, run: &Run) -> Result<Vec<u32>> {
    let (len, axes) = (cloud.matrix.rows, cloud.scales.len());
    if len <= cell {
        return Ok((0..len as u32).collect());
    }
    let threads = run.threads_for((len * (axes + 1) * 20) as f64);
    let (mut rows, mut keys) = (huge_zeroed(len)?, huge_zeroed(len * axes)?);
    let mut whole = Part { cloud, rows: &mut rows, columns: keys.chunks_mut(len).collect() };

    let piece_len = (KEYS_PER_TASK / axes).max(ROWS_PER_BLOCK);
    let pieces = whole.pieces(piece_len);
    run.each(threads, pieces.len(), (0..).zip(pieces), |(number, mut piece), _| {
        let first = (number * piece_len) as u32;
        piece.rows.iter_mut().zip(first..).for_each(|(slot, row)| *slot = row);
        piece.load(0..piece.rows.len(), len as u32 / 2, 1.0);
        Ok(())
    })?;

    let small = if threads == 1 {
        len
    } else {
        (len as f64 / (threads as f64 * PARTS_PER_THREAD)) as usize
    }
    .max(cell);
    let mut parts = vec![whole];
    while !parts.is_empty() {
        let halves = Mutex::new(Vec::new());
        run.each(threads, parts.len(), parts.into_iter(), |mut part, checkpoint| {
            let len = part.rows.len();
            let mut scratch =
                Scratch { work: huge_zeroed(median::work_len(len))?, marks: Vec::new(), cell };
            if len <= small {
                return part.order(0..len, &mut scratch, checkpoint);
            }
            let middle = part.split(0..len, &mut scratch, checkpoint)?;
            halves.lock().map_err(|_| Error::Stopped)?.extend(part.cut(middle));
            Ok(())
        })?;
        parts = halves.into_inner().map_err(|_| Error::Stopped)?;
    }
    Ok(rows)
}

struct Scratch {
    cell: usize,
    work: Vec<u32>,
    marks: Vec<u8>,
}

/// Some consecutive places of the order, and for each axis the float32 keys of the rows in them.
struct Part<'a> {
    cloud: Cloud<'a>,
    rows: &'a mut [u32],
    columns: Vec<&'a mut [u32]>,
}

impl<'a> Part<'a> {
    fn cut(self, middle: usize) -> [Self; 2] {
        let (cloud, (left, right)) = (self.cloud, self.rows.split_at_mut(middle));
        let (lefts, rights) =
            self.columns.into_iter().map(|keys| keys.split_at_mut(middle)).unzip();
        [Self { cloud, rows: left, columns: lefts }, Self { cloud, rows: right, columns: rights }]
    }

    fn pieces(&mut self, size: usize) -> Vec<Part<'_>> {
        let mut columns: Vec<_> =
            self.columns.iter_mut().map(|keys| keys.chunks_mut(size)).collect();
        let piece = |rows| Part {
            cloud: self.cloud,
            rows,
            columns: columns.iter_mut().filter_map(Iterator::next).collect(),
        };
        self.rows.chunks_mut(size).map(piece).collect()
    }

    /// Makes the keys relative to one row, near which they are then most precise.
    fn load(&mut self, places: Range<usize>, origin: u32, unit: f64) {
        let cloud = self.cloud;
        for places in blocks(places, ROWS_PER_BLOCK) {
            for (axis, keys) in self.columns.iter_mut().enumerate() {
                let (zero, scale) = (cloud.centre(origin, axis), cloud.scales[axis] / unit);
                for (key, &row) in keys[places.clone()].iter_mut().zip(&self.rows[places.clone()]) {
                    let offset = (cloud.centre(row, axis) - zero) * scale;
                    let offset = if offset.is_nan() { 0.0 } else { offset };
                    *key = (offset.clamp(-LARGEST_KEY, LARGEST_KEY) as f32).to_bits();
                }
            }
        }
    }

    fn order(
        &mut self,
        places: Range<usize>,
        scratch: &mut Scratch,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        if places.len() <= scratch.cell {
            return Ok(());
        }
        let middle = self.split(places.clone(), scratch, checkpoint)?;
        self.order(places.start..middle, scratch, checkpoint)?;
        self.order(middle..places.end, scratch, checkpoint)
    }

    /// Splits more than a page of rows in two, and returns where the second half starts.
    fn split(
        &mut self,
        places: Range<usize>,
        scratch: &mut Scratch,
        checkpoint: &mut Checkpoint,
    ) -> Result<usize> {
        let len = places.len();
        let child = FANOUT.pow((len - 1).ilog2() / FANOUT.ilog2());
        let rank = len.div_ceil(child) / 2 * child;
        let Scratch { work, marks, cell } = scratch;
        dispatch!(simd::level(), simd => {
            for may_reload in [true, false] {
                let widest = self.widest_axis(simd, places.clone());
                let keys = &self.columns[widest.unwrap_or(0)][places.clone()];
                let (pivot, below) = median::select(simd, keys, rank, work);
                if may_reload
                    && (rank - below > 1 + len / 64)
                    && let Some((origin, unit)) = self.blur(places.clone(), widest, pivot)
                {
                    self.load(places.clone(), origin, unit);
                    continue;
                }
                median::mark(simd, keys, pivot, rank - below, marks);
                break;
            }
            // Once both halves are cells, the keys are not needed again.
            let moved = if rank.max(len - rank) > *cell { self.columns.len() } else { 0 };
            for column in self.columns[..moved].iter_mut().chain([&mut self.rows]) {
                median::partition(simd, &mut column[places.clone()], marks, work);
                checkpoint.spend(len)?;
            }
            Ok(places.start + rank)
        })
    }

    /// `None` if all the keys coincide.
    #[inline(always)]
    fn widest_axis<S: Simd>(&self, simd: S, places: Range<usize>) -> Option<usize> {
        for stride in [(places.len() / SAMPLED_VECTORS).max(STEP), STEP] {
            let (mut widest, mut width) = (0, 0.0);
            for (axis, keys) in self.columns.iter().enumerate() {
                let keys = &keys[places.clone()];
                let [mut low, mut high] = [floats(simd, &keys[keys.len() - STEP..]); 2];
                let mut start = 0;
                while start + STEP < keys.len() {
                    let chunk = floats(simd, &keys[start..]);
                    (low, high, start) = (low.min(chunk), high.max(chunk), start + stride);
                }
                let own = high.reduce_max() - low.reduce_min();
                (widest, width) =
                    std::hint::select_unpredictable(own > width, (axis, own), (widest, width));
            }
            if width > 0.0 {
                return Some(widest);
            }
        }
        None
    }

    /// If rows that tie with the pivot differ in float64: one of them, and how far off another is.
    #[cold]
    fn blur(&self, places: Range<usize>, widest: Option<usize>, pivot: f32) -> Option<(u32, f64)> {
        let keys = &self.columns[widest.unwrap_or(0)][places.clone()];
        let mut tied =
            self.rows[places].iter().zip(keys).filter(|(_, key)| f32::from_bits(**key) == pivot);
        let (cloud, &first) = (self.cloud, tied.next()?.0);
        let axes = widest.map_or(0..self.columns.len(), |axis| axis..axis + 1);
        tied.find_map(|(&row, _)| {
            let gap = |axis| {
                (cloud.centre(row, axis) - cloud.centre(first, axis)).abs() * cloud.scales[axis]
            };
            axes.clone().map(gap).find(|&gap| gap > 0.0).map(|gap| (first, gap))
        })
    }
}
