//! Kernel values, for eight patterns against a block of others.
//!
//! Idea: a tile of a matrix product, to which the function of the kernel is applied while it is
//! in cache. A value depends only on its two patterns, never on the tile that it came from.
//! Cost: one multiply-add for each feature, and about 30 operations for an exponential.

use std::f64::consts::LOG2_E;

use fearless_simd::{dispatch, f64x8, prelude::*};
use patternkit_core::data::Matrix;
use patternkit_core::kernels::vector::fold::FusedProduct;
use patternkit_core::kernels::vector::panel::{self, LANES, Line, Panels};
use patternkit_core::kernels::vector::power;
use patternkit_core::kernels::vector::product::{Crossed, Step};
use patternkit_core::runtime::simd;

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
    /// Subtracted from every pattern, unless empty.
    pub origin: Vec<f64>,
}

/// Some rows of the data, laid out for [`Kernel::cross`].
pub struct Packed<'a> {
    data: &'a Matrix<'a>,
    rows: Vec<usize>,
    panels: Panels,
    squared_lengths: Vec<Line>,
}

impl Packed<'_> {
    /// How many lines hold one value for each row.
    pub fn lines(&self) -> usize {
        self.rows.len().div_ceil(LANES)
    }
}

impl Kernel {
    /// The features that a value is computed from.
    pub(super) fn depth(&self, data: &Matrix) -> usize {
        if self.formula == Formula::Precomputed { 0 } else { data.columns }
    }

    /// About how many CPU cycles a value takes.
    pub(super) fn cycles(&self, data: &Matrix) -> usize {
        4 + self.depth(data) / 7
    }

    /// How many patterns to pack together, so that they stay in cache.
    pub(super) fn block_len(&self, data: &Matrix) -> usize {
        panel::block_len(8 * self.depth(data).max(128))
    }

    pub(super) fn pack<'a>(&self, data: &'a Matrix<'a>, rows: Vec<usize>) -> Packed<'a> {
        let (depth, mut panels, mut squared_lengths) =
            (self.depth(data), Panels::default(), vec![]);
        if depth > 0 {
            panel::pack(data, rows.iter().copied(), 0..depth, &mut panels);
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
        Packed { data, rows, panels, squared_lengths }
    }

    /// Fills `out` with a row of `others.lines()` lines for each pattern in one panel of `own`.
    pub(super) fn cross(&self, own: &Packed, panel: usize, others: &Packed, out: &mut [Line]) {
        let rows = &own.rows[panel * LANES..own.rows.len().min((panel + 1) * LANES)];
        if self.formula == Formula::Precomputed {
            for (&row, out) in rows.iter().zip(out.chunks_exact_mut(others.lines())) {
                for (value, &column) in out.as_flattened_mut().iter_mut().zip(&others.rows) {
                    *value = own.data.get(row, column);
                }
            }
            return;
        }
        let depth = own.data.columns;
        let crossed = Crossed {
            own: &own.panels[panel * depth..][..depth],
            rows: rows.len(),
            others: &others.panels,
            sums: &mut out[..rows.len() * others.lines()],
        };
        let lengths = (&own.squared_lengths[panel], &others.squared_lengths[..]);
        dispatch!(simd::level(), simd => self.evaluate(simd, crossed, lengths));
    }

    #[inline(always)]
    fn evaluate<S: Simd>(
        &self,
        simd: S,
        Crossed { own, rows, others, sums }: Crossed<f64, LANES>,
        (own_squares, other_squares): (&Line, &[Line]),
    ) {
        let crossed = Crossed { own, rows, others, sums: &mut *sums };
        if self.formula == Formula::Radial {
            crossed.multiply(simd, SquaredDifference, |sum: f64x8<S>, _, _| sum);
        } else {
            crossed.multiply(simd, FusedProduct, |sum: f64x8<S>, _, _| sum);
        }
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
