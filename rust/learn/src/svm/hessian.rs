//! The sum of the outer products of (x, 1) over a set of rows that changes a little at a time.

use fearless_simd::{dispatch, f64x8};
use patternkit_core::error::Result;
use patternkit_core::kernels::vector::fold::FusedProduct;
use patternkit_core::kernels::vector::panel::{LANES, Panels};
use patternkit_core::kernels::vector::product::Crossed;
use patternkit_core::runtime::{memory, simd};

use super::threads::Threads;
use crate::arithmetic::add_multiple;
use crate::vectors::{Centered, Vectors};

const ROWS_AT_ONCE: usize = 128;

pub struct OuterProducts {
    /// One more than the features.
    pub size: usize,
    /// Only the lower triangle is right.
    pub sums: Vec<f64>,
}

impl OuterProducts {
    pub fn new(features: usize) -> Result<Self> {
        Ok(Self { size: features + 1, sums: memory::filled(0.0, (features + 1).pow(2))? })
    }

    /// Adds some rows if `sign` is 1, and removes them if it is −1.
    pub fn add(
        &mut self,
        data: &Centered,
        rows: &[usize],
        sign: f64,
        threads: &mut Threads,
    ) -> Result<()> {
        let mut panels = Panels::default();
        match data.vectors {
            Vectors::Dense(_) => rows
                .chunks(ROWS_AT_ONCE)
                .try_for_each(|rows| self.add_dense(data, rows, sign, &mut panels, threads)),
            Vectors::Sparse(matrix) => rows.iter().try_for_each(|&row| {
                let last = self.size - 1;
                let mut add_row = |column: usize, factor: f64| {
                    let sums = &mut self.sums[column * self.size..][..self.size];
                    matrix.for_each(row, |other, value| sums[other] += factor * value);
                    sums[last] += factor;
                };
                matrix.for_each(row, |column, value| add_row(column, sign * value));
                add_row(last, sign);
                threads.checkpoint.spend(20 + 2 * matrix.span(row).len().pow(2))
            }),
        }
    }

    /// A matrix product, in which each panel holds eight features of all the rows.
    fn add_dense(
        &mut self,
        data: &Centered,
        rows: &[usize],
        sign: f64,
        panels: &mut Panels,
        threads: &mut Threads,
    ) -> Result<()> {
        let (size, depth) = (self.size, rows.len());
        panels.resize(size.div_ceil(LANES) * depth);
        let mut values = vec![0.0; size.next_multiple_of(LANES)];
        for (place, &row) in rows.iter().enumerate() {
            values.fill(0.0);
            values[size - 1] = 1.0;
            data.add_to(&mut values, 1.0, row);
            for (panel, &line) in values.as_chunks().0.iter().enumerate() {
                panels[panel * depth + place] = line;
            }
        }
        // The longest strips go first, so that the threads finish together.
        let (panels, strips) = (&panels[..], self.sums.chunks_mut(LANES * size).enumerate().rev());
        threads.each(depth * size * size / 20, strips, |(panel, strip)| {
            let (rows, lines) = (strip.len() / size, panel + 1);
            let mut sums = vec![[0.0; LANES]; rows * lines];
            let (own, others) = (&panels[panel * depth..][..depth], &panels[..lines * depth]);
            dispatch!(simd::level(), simd => {
                let crossed = Crossed { own, rows, others, sums: &mut sums };
                crossed.multiply(simd, FusedProduct, |sum: f64x8<_>, _, _| sum);
                for (row, sums) in strip.chunks_exact_mut(size).zip(sums.chunks_exact(lines)) {
                    add_multiple(row, sign, sums.as_flattened());
                }
            });
        })
    }
}
