//! The range, mean and scatter of some rows, in a form that merges with those of other rows.
//!
//! Idea: each feature is mapped onto [−1, 1] by its range, so that no square overflows and a large
//! offset cancels exactly. Two scatters add, with a term for the gap between their means.
//! Source: Chan, Golub and LeVeque (1979).
//! Cost: one symmetric matrix product, in a fixed order: the same bits on any machine.

use std::ops::Range;

use super::{Checked, Invalid, Params};
use crate::data::Matrix;
use crate::error::Result;
use crate::kernels::blocks;
use crate::kernels::vector::fold::{Operands, Term, fold};
use crate::kernels::vector::panel::LANES;
use crate::kernels::vector::product::Crossed;
use crate::runtime::{Run, memory};

/// The rows that are centred and multiplied at a time.
const SLAB_ROWS: usize = 512;

/// Which products of two features to sum.
#[derive(Clone, Copy, PartialEq)]
pub enum Products {
    Squares,
    All,
}

pub struct Moments {
    pub rows: usize,
    lowest: Vec<f64>,
    highest: Vec<f64>,
    /// This and the scatter are of the mapped values.
    mean: Vec<f64>,
    /// The whole matrix, or only its diagonal.
    scatter: Vec<f64>,
}

impl Moments {
    pub fn of(matrix: Matrix, rows: Range<usize>, products: Products, run: &Run) -> Result<Self> {
        let features = matrix.columns;
        let each_value = |visit: &mut dyn FnMut(&[f64])| {
            let mut values = Vec::new();
            run.alone(|checkpoint| {
                rows.clone().try_for_each(|row| {
                    matrix.read(row..row + 1, &mut values);
                    visit(&values);
                    checkpoint.spend(4 * features)
                })
            })
        };
        let [lowest, highest, mean] = [f64::MAX, f64::MIN, 0.0].map(|first| vec![first; features]);
        let mut all = Self { rows: rows.len(), lowest, highest, mean, scatter: Vec::new() };
        each_value(&mut |row| all.widen(row, row))?;
        let frames: Vec<_> = (0..features).map(|at| all.frame(at)).collect();
        let mapped = |at: usize, value: f64| (value - frames[at].0) / frames[at].1;
        each_value(&mut |row| (0..features).for_each(|at| all.mean[at] += mapped(at, row[at])))?;
        all.mean.iter_mut().for_each(|sum| *sum /= rows.len() as f64);
        let centred = |at: usize, value: f64| mapped(at, value) - all.mean[at];
        if products == Products::All {
            all.scatter = scatter(matrix, rows, centred, run)?;
        } else {
            let mut sums = vec![0.0; features];
            each_value(&mut |row| {
                (0..features).for_each(|at| sums[at] += centred(at, row[at]).powi(2));
            })?;
            all.scatter = sums;
        }
        Ok(all)
    }

    pub fn read(summary: &Params) -> Checked<Self> {
        let [lowest, highest, mean, scatter] = ["lowest", "highest", "mean", "scatter"]
            .map(|name| summary.vector(name).map(Option::unwrap_or_default));
        let rows = summary.integer("rows", 0)?.unwrap_or(0);
        Ok(Self { rows, lowest: lowest?, highest: highest?, mean: mean?, scatter: scatter? })
    }

    pub fn merge(first: &Params, second: &Params) -> Checked<Params> {
        let parts = [Self::read(first)?, Self::read(second)?];
        let [features, others] = parts.each_ref().map(Self::features);
        if features != others {
            return Err(Invalid::Value(format!(
                "the data is not rectangular: its parts have {features} and {others} features"
            )));
        }
        let mut all = Self::read(first)?;
        all.rows += parts[1].rows;
        all.widen(&parts[1].lowest, &parts[1].highest);
        // For each part and feature, the factor that takes it to the joint range, and its mean there.
        let [a, b] = parts.each_ref().map(|part| {
            Vec::from_iter((0..features).map(|at| {
                let ((middle, radius), (joint_middle, joint_radius)) =
                    (part.frame(at), all.frame(at));
                let factor = radius / joint_radius;
                (factor, part.mean[at] * factor + (middle - joint_middle) / joint_radius)
            }))
        });
        let share = parts[1].rows as f64 / all.rows as f64;
        let gap = |at: usize| b[at].1 - a[at].1;
        all.mean = (0..features).map(|at| a[at].1 + share * gap(at)).collect();
        let is_diagonal = all.scatter.len() == features;
        for (cell, sum) in all.scatter.iter_mut().enumerate() {
            let (i, j) =
                if is_diagonal { (cell, cell) } else { (cell / features, cell % features) };
            *sum = *sum * (a[i].0 * a[j].0)
                + parts[1].scatter[cell] * (b[i].0 * b[j].0)
                + gap(i) * gap(j) * share * parts[0].rows as f64;
        }
        Ok(all.into())
    }

    pub fn features(&self) -> usize {
        self.mean.len()
    }

    pub fn constant_features(&self) -> Vec<usize> {
        (0..self.features()).filter(|&at| self.lowest[at] == self.highest[at]).collect()
    }

    /// The sample standard deviations, with divisor n − 1.
    pub fn deviations(&self) -> Vec<f64> {
        let deviation = |at| (self.square(at) / (self.rows - 1) as f64).sqrt() * self.frame(at).1;
        (0..self.features()).map(deviation).collect()
    }

    /// The correlation of any two features. It needs `Products::All`.
    pub fn correlations(&self) -> impl Fn(usize, usize) -> f64 {
        let lengths: Vec<_> = (0..self.features()).map(|at| self.square(at).sqrt()).collect();
        move |i, j| self.scatter[i * lengths.len() + j] / (lengths[i] * lengths[j])
    }

    fn square(&self, at: usize) -> f64 {
        let is_diagonal = self.scatter.len() == self.features();
        self.scatter[if is_diagonal { at } else { at * (self.features() + 1) }]
    }

    fn widen(&mut self, lowest: &[f64], highest: &[f64]) {
        self.lowest.iter_mut().zip(lowest).for_each(|(own, &other)| *own = own.min(other));
        self.highest.iter_mut().zip(highest).for_each(|(own, &other)| *own = own.max(other));
    }

    /// The middle of a feature's range, and a positive radius that covers it.
    fn frame(&self, at: usize) -> (f64, f64) {
        let (low, high) = (self.lowest[at] / 2.0, self.highest[at] / 2.0);
        (low + high, (high - low).max(f64::MIN_POSITIVE))
    }
}

impl From<Moments> for Params {
    fn from(Moments { rows, lowest, highest, mean, scatter }: Moments) -> Self {
        let range = Self::default().with("lowest", lowest).with("highest", highest);
        range.with("rows", rows).with("mean", mean).with("scatter", scatter)
    }
}

/// Σ c·cᵀ over the centred rows c. The kernel's "vectors" are here the columns of a slab of rows.
fn scatter(
    matrix: Matrix,
    rows: Range<usize>,
    centred: impl Fn(usize, f64) -> f64,
    run: &Run,
) -> Result<Vec<f64>> {
    let features = matrix.columns;
    let mut scatter = memory::filled(0.0, features * features)?;
    let mut panels = memory::filled([0.0; LANES], features.div_ceil(LANES) * SLAB_ROWS)?;
    for rows in blocks(rows, SLAB_ROWS) {
        let depth = rows.len();
        for (line, row) in rows.enumerate() {
            for at in 0..features {
                panels[at / LANES * depth + line][at % LANES] = centred(at, matrix.get(row, at));
            }
        }
        let threads = run.threads_for((depth * features * features / 8) as f64);
        let tasks = scatter.chunks_mut(LANES * features).enumerate();
        run.each(threads, tasks.len(), tasks, |(panel, into), _| {
            let (own, others) = (&panels[panel * depth..][..depth], &panels[..(panel + 1) * depth]);
            let sums = &mut vec![[0.0; LANES]; LANES * (panel + 1)];
            fold(
                Term::Product,
                None,
                Operands::Crossed(Crossed { own, rows: LANES, others, sums }),
            );
            for (into, sums) in into.chunks_mut(features).zip(sums.chunks(panel + 1)) {
                into.iter_mut().zip(sums.as_flattened()).for_each(|(total, sum)| *total += sum);
            }
            Ok(())
        })?;
    }
    for i in 0..features {
        (0..i).for_each(|j| scatter[j * features + i] = scatter[i * features + j]);
    }
    Ok(scatter)
}
