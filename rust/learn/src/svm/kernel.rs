//! Kernel values, for eight patterns against a block of others.
//!
//! Idea: a tile of a matrix product, to which the function of the kernel is applied while it is
//! in cache. A value depends only on its two patterns, never on the tile that it came from.
//! Cost: one multiply-add for each feature, and about 30 operations for an exponential.

use std::f64::consts::LOG2_E;
use std::sync::OnceLock;

use fearless_simd::{dispatch, f64x8, prelude::*};
use patternkit_core::kernels::vector::fold::FusedProduct;
use patternkit_core::kernels::vector::panel::{self, LANES, Line, Panels};
use patternkit_core::kernels::vector::power;
use patternkit_core::kernels::vector::product::{Crossed, Step};
use patternkit_core::runtime::simd;

use super::postings::{Postings, squared_distance};
use crate::vectors::Vectors;

/// Finding a column among the postings is paid once for a block, so sparse blocks are long.
const SPARSE_BLOCK_LEN: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Formula {
    Linear,
    Polynomial {
        degree: u16,
    },
    Sigmoid,
    /// The RBF kernel, from differences.
    Radial,
    /// The same from dot products: faster, but only for data near enough to the origin.
    RadialByDots,
    /// The data is the kernel matrix itself.
    Precomputed,
}

pub struct Kernel {
    pub formula: Formula,
    pub gamma: f64,
    pub coef0: f64,
    /// Subtracted from every dense pattern, unless empty.
    pub origin: Vec<f64>,
}

/// Some rows of the data, laid out for [`Kernel::cross`].
pub struct Packed<'a> {
    data: &'a Vectors<'a>,
    rows: Vec<usize>,
    panels: Panels,
    squared_lengths: Vec<Line>,
    /// In place of `panels` for sparse rows. Only the `others` of a crossing need them.
    postings: OnceLock<Postings>,
}

impl Packed<'_> {
    /// How many lines hold one value for each row.
    pub fn lines(&self) -> usize {
        self.rows.len().div_ceil(LANES)
    }
}

impl Kernel {
    /// The size of a packed pattern, in numbers.
    pub(super) fn depth(&self, data: &Vectors) -> usize {
        match data {
            _ if self.formula == Formula::Precomputed => 0,
            Vectors::Dense(matrix) => matrix.columns,
            Vectors::Sparse(matrix) => 1 + 5 * matrix.values_per_row() / 2,
        }
    }

    /// About how many CPU cycles a value takes.
    pub(super) fn cycles(&self, data: &Vectors) -> usize {
        4 + self.depth(data) / 7
    }

    /// How many patterns to pack together, so that they stay in cache.
    pub(super) fn block_len(&self, data: &Vectors) -> usize {
        match data {
            Vectors::Dense(_) => panel::block_len(8 * self.depth(data).max(128)),
            Vectors::Sparse(_) => SPARSE_BLOCK_LEN,
        }
    }

    pub(super) fn pack<'a>(&self, data: &'a Vectors<'a>, rows: Vec<usize>) -> Packed<'a> {
        let (depth, mut panels, mut squared_lengths) =
            (self.depth(data), Panels::default(), vec![]);
        if let Vectors::Sparse(matrix) = data {
            squared_lengths.resize(rows.len().div_ceil(LANES), [0.0; LANES]);
            for (sum, &row) in squared_lengths.as_flattened_mut().iter_mut().zip(&rows) {
                matrix.for_each(row, |_, value| *sum += value * value);
            }
        } else if let Vectors::Dense(matrix) = data
            && depth > 0
        {
            panel::pack(matrix, rows.iter().copied(), 0..depth, &mut panels);
            dispatch!(simd::level(), simd => for panel in panels.chunks_exact_mut(depth) {
                let mut sum = f64x8::splat(simd, 0.0);
                for (line, &origin) in panel.iter_mut().zip(&self.origin) {
                    let shifted = f64x8::load_array(simd, *line) - origin;
                    sum = shifted.mul_add(shifted, sum);
                    *line = shifted.to_array();
                }
                squared_lengths.push(sum.to_array());
            });
        }
        Packed { data, rows, panels, squared_lengths, postings: OnceLock::new() }
    }

    /// Fills `out` with a row of `others.lines()` lines for each pattern in one panel of `own`.
    /// Both must be dense, or both sparse.
    pub(super) fn cross(&self, own: &Packed, panel: usize, others: &Packed, out: &mut [Line]) {
        let rows = &own.rows[panel * LANES..own.rows.len().min((panel + 1) * LANES)];
        let sums = &mut out[..rows.len() * others.lines()];
        let each_row =
            rows.iter().zip(sums.chunks_exact_mut(others.lines()).map(<[Line]>::as_flattened_mut));
        match (own.data, others.data) {
            (Vectors::Sparse(a), Vectors::Sparse(b)) if self.formula == Formula::Radial => {
                for (&row, out) in each_row {
                    for (value, &other) in out.iter_mut().zip(&others.rows) {
                        *value = squared_distance((a, row), (b, other));
                    }
                }
            }
            (Vectors::Sparse(a), Vectors::Sparse(b)) => {
                let postings = others.postings.get_or_init(|| Postings::new(b, &others.rows));
                each_row.for_each(|(&row, out)| postings.dots(a, row, out));
            }
            (Vectors::Dense(matrix), _) if self.formula == Formula::Precomputed => {
                for (&row, out) in each_row {
                    for (value, &column) in out.iter_mut().zip(&others.rows) {
                        *value = matrix.get(row, column);
                    }
                }
            }
            _ => {
                let depth = own.data.columns();
                let (own, others) = (&own.panels[panel * depth..][..depth], &others.panels);
                let crossed = Crossed { own, rows: rows.len(), others, sums: &mut *sums };
                dispatch!(simd::level(), simd => if self.formula == Formula::Radial {
                    crossed.multiply(simd, SquaredDifference, |sum: f64x8<_>, _, _| sum);
                } else {
                    crossed.multiply(simd, FusedProduct, |sum: f64x8<_>, _, _| sum);
                });
            }
        }
        if self.formula != Formula::Precomputed {
            let lengths = (&own.squared_lengths[panel], &others.squared_lengths[..]);
            dispatch!(simd::level(), simd => self.evaluate(simd, sums, lengths));
        }
    }

    /// Turns dot products, or the squared distances of `Radial`, into kernel values.
    #[inline(always)]
    fn evaluate<S: Simd>(
        &self,
        simd: S,
        sums: &mut [Line],
        (own_squares, other_squares): (&Line, &[Line]),
    ) {
        let (gamma, coef0, decay) = (self.gamma, self.coef0, -self.gamma * LOG2_E);
        for (row, &own_square) in sums.chunks_exact_mut(other_squares.len()).zip(own_squares) {
            for (line, &squares) in row.iter_mut().zip(other_squares) {
                let sum = f64x8::load_array(simd, *line);
                let value = match self.formula {
                    Formula::Linear | Formula::Precomputed => return,
                    Formula::Radial => power::of_two(sum * decay),
                    Formula::RadialByDots => {
                        let squares = f64x8::load_array(simd, squares) + own_square;
                        power::of_two(sum.mul_add(-2.0, squares) * decay)
                    }
                    Formula::Polynomial { degree } => {
                        power::in_halves(sum.mul_add(gamma, coef0), 2 * u32::from(degree))
                    }
                    Formula::Sigmoid => {
                        let growth = power::of_two(sum.mul_add(gamma, coef0) * (2.0 * LOG2_E));
                        f64x8::splat(simd, -2.0) / (growth + 1.0) + 1.0
                    }
                };
                *line = value.to_array();
            }
        }
    }
}

#[derive(Clone, Copy)]
struct SquaredDifference;

impl<S: Simd> Step<S, f64x8<S>> for SquaredDifference {
    #[inline(always)]
    fn step(self, sum: f64x8<S>, x: f64x8<S>, y: f64x8<S>, _: usize) -> f64x8<S> {
        (x - y).mul_add(x - y, sum)
    }
}

/// Adds `factor` times `values` to `sums`.
#[inline(always)]
pub(super) fn add_scaled<S: Simd>(simd: S, sums: &mut [Line], factor: f64, values: &[Line]) {
    for (sum, &line) in sums.iter_mut().zip(values) {
        let added = f64x8::load_array(simd, line).mul_add(factor, f64x8::load_array(simd, *sum));
        *sum = added.to_array();
    }
}
