//! One task of [`Moments`]: the sums over some rows, for one band of the scatter matrices.
//!
//! Idea: rows are centred into panels of a few features each, and their own sums are taken on the
//! way. Only the lower triangle of the products of panels is multiplied out. A panel that is all
//! zeros, as at the edge of an image or in a rare category, is left out.

use std::ops::Range;

use fearless_simd::prelude::*;
use patternkit_core::error::Result;
use patternkit_core::kernels::interleave::{self, interleave};
use patternkit_core::runtime::{Checkpoint, Run, memory, simd};

use super::request::{Moments, Table};
use super::tile::{self, Ahead, Aligned, Float, PANELS, Tiled};

/// The weighted sums of 1, of the gap from the origin and of its square; and that of its size.
pub const FIELDS: usize = 4;

/// The rows whose products are summed in registers.
const DEPTH: usize = 384;
/// The rows that are read side by side.
const STRIPE: usize = 16;
/// A block of rows is visited once for each class, so it should stay in the second-level cache...
const BLOCK_BYTES: usize = 1 << 18;
/// ...but give each class enough rows to repay its visit.
const ROWS_PER_CLASS: usize = 64;

pub fn triangle(side: usize) -> usize {
    side * (side + 1) / 2
}

pub struct Tally {
    /// The panels whose products with themselves and all earlier ones are held.
    pub band: Range<usize>,
    /// [`FIELDS`] rows for each class, as far as the end of the band.
    pub fields: Aligned<f64>,
    /// For each matrix, a square block for each pair of panels.
    products: Aligned<f64>,
}

impl Tally {
    #[inline(always)]
    fn place(&self, matrix: usize, high: usize, low: usize) -> usize {
        let before = triangle(self.band.start);
        matrix * (triangle(self.band.end) - before) + triangle(high) - before + low
    }

    /// A row for each feature of panel `high`, with a value for each of panel `low`.
    #[inline(always)]
    pub fn block(&self, matrix: usize, high: usize, low: usize, lanes: usize) -> &[f64] {
        &self.products.values()[self.place(matrix, high, low) * lanes * lanes..][..lanes * lanes]
    }
}

pub struct Task<'a, 'c, X> {
    pub moments: &'a Moments<'a>,
    pub table: Table<'a, X>,
    pub rows: Range<usize>,
    pub band: Range<usize>,
    pub checkpoint: &'a mut Checkpoint<'c>,
}

impl<X: interleave::Float + Default + Into<T>, T: Float> Tiled<T> for Task<'_, '_, X> {
    type Output = Result<Tally>;

    #[inline(always)]
    fn run<S, V, const L: usize, const ROWS: usize>(self, simd: S) -> Result<Tally>
    where
        S: Simd,
        V: SimdFloat<S, Element = T, Array = [T; L]>,
    {
        let Self { moments, table, rows, band, checkpoint } = self;
        let &Moments { features, classes, matrices, .. } = moments;
        let block_len = (BLOCK_BYTES / 8 / features)
            .max(ROWS_PER_CLASS * classes.len())
            .next_multiple_of(DEPTH);
        let tiles =
            matrices.min(1) * (triangle(band.end) - triangle(band.start)) * L / ROWS / PANELS;
        let mut stack = Stack::<T, L>::new(moments, band)?;
        let mut waiting: Vec<&[usize]> = classes
            .iter()
            .map(|own| &own[own.partition_point(|&row| row < rows.start)..])
            .collect();
        let mut copy = vec![];
        for first in rows.clone().step_by(block_len) {
            let end = rows.end.min(first + block_len);
            let values = match table {
                Table::Rows(all) => {
                    let next = &all[end * features..rows.end.min(end + block_len) * features];
                    stack.ahead = Ahead::over(next, (end - first) * (stack.tally.band.end + tiles));
                    &all[first * features..]
                }
                Table::Columns(columns) => side_by_side(columns, first..end, &mut copy)?,
            };
            for (class, waiting) in waiting.iter_mut().enumerate() {
                let near = &waiting[..waiting.len().min(block_len)];
                let mut own;
                (own, *waiting) = waiting.split_at(near.partition_point(|&row| row < end));
                let ends_matrix = matrices != 1 || class + 1 == classes.len();
                loop {
                    let now;
                    (now, own) = own.split_at(own.len().min(DEPTH - stack.depth));
                    stack.push::<S, V, X>(simd, class, now, values, first);
                    checkpoint.spend(20 + 4 * now.len() * stack.tally.band.end)?;
                    if stack.depth == DEPTH || ends_matrix {
                        let matrix = if matrices == 1 { 0 } else { class };
                        stack.multiply::<S, V, ROWS>(simd, matrix, checkpoint)?;
                    }
                    if own.is_empty() {
                        break;
                    }
                }
            }
        }
        Ok(stack.tally)
    }
}

fn side_by_side<'c, X>(
    columns: &[&[X]],
    rows: Range<usize>,
    copy: &'c mut Vec<X>,
) -> Result<&'c [X]>
where
    X: interleave::Float + Default,
{
    let len = rows.len() * columns.len();
    if copy.len() < len {
        *copy = memory::filled(X::default(), len)?;
    }
    let parts: Vec<&[X]> = columns.iter().map(|column| &column[rows.clone()]).collect();
    interleave(&parts, &mut copy[..len], &Run::inline())?;
    Ok(&copy[..len])
}

/// Centred rows that wait to be multiplied, and the sums of all that have been.
struct Stack<'a, T, const L: usize> {
    moments: &'a Moments<'a>,
    tally: Tally,
    panels: Aligned<T>,
    /// The lines from one panel to the next. It is odd, so that they share no set of the cache.
    stride: usize,
    depth: usize,
    /// Whether each panel holds anything but zeros.
    is_used: Vec<bool>,
    /// For each panel, a line of the origin, and then the fields of the rows that are being pushed.
    running: Aligned<T>,
    ahead: Ahead,
}

impl<'a, T: Float, const L: usize> Stack<'a, T, L> {
    fn new(moments: &'a Moments, band: Range<usize>) -> Result<Self> {
        let (count, blocks) = (band.end, triangle(band.end) - triangle(band.start));
        let stride = if moments.matrices == 0 { 0 } else { DEPTH + 1 };
        let fields = Aligned::zeros(moments.classes.len() * FIELDS * count * L)?;
        Ok(Self {
            moments,
            tally: Tally {
                band,
                fields,
                products: Aligned::zeros(moments.matrices * blocks * L * L)?,
            },
            panels: Aligned::zeros((count * stride + DEPTH) * L)?,
            stride,
            depth: 0,
            is_used: vec![false; count],
            running: Aligned::zeros(count * (1 + FIELDS) * L)?,
            ahead: Ahead::default(),
        })
    }

    /// Adds some rows of one class. `values` starts at row `first` of the table.
    #[inline(always)]
    fn push<S, V, X>(&mut self, simd: S, class: usize, rows: &[usize], values: &[X], first: usize)
    where
        S: Simd,
        V: SimdFloat<S, Element = T, Array = [T; L]>,
        X: Copy + Into<T>,
    {
        if rows.is_empty() {
            return;
        }
        let &Moments { features, weights, origins, matrices, .. } = self.moments;
        let running = self.running.lines_mut::<L>().as_chunks_mut::<{ 1 + FIELDS }>().0;
        for (panel, lines) in running.iter_mut().enumerate() {
            *lines = [[T::default(); L]; 1 + FIELDS];
            for (rounded, &exact) in
                lines[0].iter_mut().zip(&origins[class * features + panel * L..])
            {
                *rounded = T::rounded(exact);
            }
        }
        let (zero, mut ahead) = (V::splat(simd, T::default()), self.ahead);
        let keeps_nan = V::Mask::splat(simd, matrices > 0);
        let mut stripe = [(0, T::from(1_u8), T::from(1_u8)); STRIPE];
        for rows in rows.chunks(STRIPE) {
            for ((start, weight, root), &row) in stripe.iter_mut().zip(rows) {
                *start = (row - first) * features;
                if let Some(weights) = weights {
                    (*weight, *root) = (T::rounded(weights[row]), T::rounded(weights[row].sqrt()));
                }
            }
            for (panel, held) in running.iter_mut().enumerate() {
                let lines = &mut self.panels.lines_mut::<L>()[panel * self.stride + self.depth..];
                let origin = V::load_array_ref(simd, &held[0]);
                let [mut present, mut sums, mut squares, mut sizes] = [zero; FIELDS];
                for (line, &(start, weight, root)) in lines.iter_mut().zip(&stripe[..rows.len()]) {
                    ahead.step();
                    // Lanes past the last feature read the next row, and their sums are never used.
                    let value: V = tile::read(simd, values, start + panel * L);
                    let is_present = value.simd_eq(value) | keeps_nan;
                    let gap = is_present.select(value - origin, zero);
                    let weighted = gap * root;
                    present += is_present.select(V::splat(simd, weight), zero);
                    sums += gap * weight;
                    squares += weighted * weighted;
                    sizes += gap.abs();
                    *line = weighted.to_array();
                }
                for (held, part) in held[1..].iter_mut().zip([present, sums, squares, sizes]) {
                    *held = (V::load_array_ref(simd, held) + part).to_array();
                }
            }
            self.depth += rows.len();
        }
        self.ahead = ahead;
        let count = running.len();
        let fields = &mut self.tally.fields.lines_mut::<L>()[class * FIELDS * count..];
        for (panel, held) in running.iter().enumerate() {
            for (field, &part) in held[1..].iter().enumerate() {
                add_line(&mut fields[field * count + panel], part);
            }
            self.is_used[panel] |= !V::load_array_ref(simd, &held[FIELDS]).simd_eq(zero).all_true();
        }
    }

    /// Adds the products of the waiting rows to a matrix, if there is any, and drops the rows.
    #[inline(always)]
    fn multiply<S, V, const ROWS: usize>(
        &mut self,
        simd: S,
        matrix: usize,
        checkpoint: &mut Checkpoint,
    ) -> Result<()>
    where
        S: Simd,
        V: SimdFloat<S, Element = T, Array = [T; L]>,
    {
        let depth = std::mem::take(&mut self.depth);
        if depth == 0 || self.moments.matrices == 0 {
            return Ok(());
        }
        let used: Vec<usize> =
            (0..self.is_used.len()).filter(|&panel| self.is_used[panel]).collect();
        self.is_used.fill(false);
        let lines = self.panels.lines::<L>();
        let first_high = used.partition_point(|&panel| panel < self.tally.band.start);
        for (start, lows) in (0..).step_by(PANELS).zip(used.chunks(PANELS)) {
            let mut panels = [lines; PANELS];
            for (panel, low) in panels.iter_mut().zip(lows) {
                *panel = &lines[low * self.stride..];
            }
            for (at, &high) in used.iter().enumerate().skip(start.max(first_high)) {
                let (own, count) =
                    (&lines[high * self.stride..][..depth], lows.len().min(at + 1 - start));
                let place = self.tally.place(matrix, high, 0);
                let products = &mut self.tally.products.lines_mut::<L>()[place * L..];
                for group in 0..L / ROWS {
                    if high * L + group * ROWS >= self.moments.features {
                        break;
                    }
                    for low in &lows[..count] {
                        let target = products[low * L + group * ROWS..][..ROWS].as_flattened();
                        target.iter().step_by(8).for_each(|value| simd::prefetch(value));
                    }
                    tile::multiply::<S, T, V, L, ROWS>(
                        simd,
                        &panels[..count],
                        depth,
                        &mut self.ahead,
                        #[inline(always)]
                        |step, row| own[step][group * ROWS + row],
                        #[inline(always)]
                        |row, panel, sum| {
                            add_line(
                                &mut products[lows[panel] * L + group * ROWS + row],
                                sum.to_array(),
                            )
                        },
                    );
                }
                checkpoint.spend(2 * L * (20 + depth))?;
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn add_line<T: Float, const L: usize>(totals: &mut [f64; L], line: [T; L]) {
    let mut sums = *totals;
    for lane in 0..L {
        sums[lane] += line[lane].into();
    }
    *totals = sums;
}
