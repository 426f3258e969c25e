//! Trains one machine for each pair of classes, sharing out the threads and the memory.

use std::sync::{Mutex, PoisonError};

use patternkit_core::error::Result;
use patternkit_core::runtime::{Run, memory};

use super::decompose::{Decomposition, WHOLE};
use super::dual::Dual;
use super::expansion::{Machine, class_pairs};
use super::kernel::{Formula, Kernel};
use super::linear::{LinearSolver, MOST_NEWTON_FEATURES};
use super::platt::fit_sigmoid;
use super::primal::Primal;
use super::solver::{Settings, Solver};
use super::threads::Threads;
use crate::vectors::{Centered, Vectors};

/// What a solver holds for each variable, besides its pattern and its kernel row.
const BYTES_PER_VARIABLE: usize = 200;
/// Held-out scores only feed a sigmoid, so their tolerance is this many times the machine's.
const FOLD_SLACK: f64 = 20.0;

pub struct Training<'a> {
    pub kernel: &'a Kernel,
    pub data: &'a Vectors<'a>,
    /// The rows of each class.
    pub classes: &'a [&'a [usize]],
    /// The C of each row, which is positive in those that are listed.
    pub penalties: &'a [f64],
    pub settings: &'a Settings,
    pub calibration: Option<Calibration<'a>>,
}

/// How to fit each machine's sigmoid.
pub struct Calibration<'a> {
    pub folds: u8,
    /// For each row: the fold that holds it out, and its weight.
    pub fold_of: &'a [u8],
    pub weights: &'a [f64],
}

impl Training<'_> {
    /// The machines, in the order of [`class_pairs`]. Under the linear kernel, `weights` must be
    /// zeros, and receives a row for each feature with a column for each machine.
    pub fn train(&self, weights: &mut [f64], run: &Run) -> Result<Vec<Machine>> {
        let count = self.classes.len() * (self.classes.len() - 1) / 2;
        let mut machines = memory::filled(Machine::default(), count)?;
        let threads = run
            .threads_for((self.data.rows() as f64).powi(2) * self.kernel.cycles(self.data) as f64);
        let (at_once, cache_bytes) = self.share_memory(threads.min(count / 2))?;
        let data = Centered { vectors: *self.data, origin: &self.kernel.origin };
        let is_linear = self.kernel.formula == Formula::Linear;
        let rows = if is_linear { self.data.rows() } else { 0 };
        let squares = memory::collect((0..rows).map(|row| data.squared_length(row)))?;
        let weights = Mutex::new(weights);
        let tasks = class_pairs(self.classes.len()).zip(&mut machines).enumerate();
        run.each(at_once, count, tasks, |(number, ((a, b), machine)), checkpoint| {
            let threads = &mut Threads { run, count: threads / at_once, checkpoint };
            let (rows, positives) =
                ([self.classes[a], self.classes[b]].concat(), self.classes[a].len());
            let signs: Vec<f64> =
                (0..rows.len()).map(|at| if at < positives { 1.0 } else { -1.0 }).collect();
            let limits: Vec<f64> =
                rows.iter().zip(&signs).map(|(&row, y)| y * self.penalties[row]).collect();
            let (mut dual, settings) = (Dual::new(rows, &limits), self.settings);
            let own = vec![0.0; if is_linear { self.data.columns() } else { 0 }];
            let mut primal = Primal {
                data,
                squares: &squares,
                signs: &signs,
                weights: own,
                intercept: 0.0,
                visits: 0,
            };
            // A small dense problem is solved fastest from its whole kernel matrix.
            let is_small = dual.len() <= WHOLE && matches!(self.data, Vectors::Dense(_));
            let (mut linear, mut general);
            let (solver, own): (&mut dyn Solver, _) = if is_linear && !is_small {
                linear = LinearSolver { primal, settings };
                *machine = self.solve(&mut linear, &mut dual, threads)?;
                let own = linear.primal.weights.clone();
                (&mut linear, own)
            } else {
                general = Decomposition {
                    kernel: self.kernel,
                    data: self.data,
                    settings,
                    cache_bytes,
                    steps: 0,
                };
                *machine = self.solve(&mut general, &mut dual, threads)?;
                for &(row, beta) in machine.support.iter().filter(|_| is_linear) {
                    data.add_to(&mut primal.weights, beta, row);
                }
                (&mut general, primal.weights)
            };
            if is_linear {
                machine.squared_norm = own.iter().map(|weight| weight * weight).sum();
                let used: Vec<_> =
                    own.into_iter().enumerate().filter(|cell| cell.1 != 0.0).collect();
                let mut weights = weights.lock().unwrap_or_else(PoisonError::into_inner);
                used.into_iter()
                    .for_each(|(feature, weight)| weights[feature * count + number] = weight);
            }
            if let Some(calibration) = &self.calibration {
                let scores = self.held_out_scores(solver, &dual, &signs, calibration, threads)?;
                let weights: Vec<f64> =
                    dual.rows.iter().map(|&row| calibration.weights[row]).collect();
                machine.sigmoid = fit_sigmoid(&scores, &weights, positives);
            }
            Ok(())
        })?;
        Ok(machines)
    }

    /// How many problems to solve at once, at most `wanted`, and each one's bytes of cache.
    fn share_memory(&self, wanted: usize) -> Result<(usize, usize)> {
        let mut sizes: Vec<usize> = self.classes.iter().map(|rows| rows.len()).collect();
        sizes.sort_unstable();
        let largest: usize = sizes.iter().rev().take(2).sum();
        if self.kernel.formula == Formula::Linear {
            let features = self.data.columns();
            let hessians =
                if features > MOST_NEWTON_FEATURES { 0 } else { 16 * features * features };
            let at_once = wanted.max(1);
            memory::require(at_once * (largest * BYTES_PER_VARIABLE + 32 * features + hessians))?;
            return Ok((at_once, 0));
        }
        // Each problem packs its own patterns. Past one copy of the data, that comes out of the
        // cache.
        let row_bytes = 8 * self.kernel.depth(self.data);
        let (copy, packed) = (self.data.rows() * row_bytes, largest * row_bytes);
        let at_once = wanted.min((copy + self.settings.cache_bytes / 2) / packed.max(1)).max(1);
        let spare = self.settings.cache_bytes - (at_once * packed).saturating_sub(copy);
        let mut cache_bytes = (spare / at_once).min(largest.saturating_mul(16 * largest));
        // The cache only saves time, so it gives way when memory is short.
        let fixed = packed + largest * BYTES_PER_VARIABLE + 32 * WHOLE * (WHOLE + row_bytes / 4);
        while cache_bytes > 0 && memory::require(at_once * (fixed + 2 * cache_bytes)).is_err() {
            cache_bytes /= 2;
        }
        memory::require(at_once * fixed)?;
        Ok((at_once, cache_bytes))
    }

    fn solve(
        &self,
        solver: &mut dyn Solver,
        dual: &mut Dual,
        threads: &mut Threads,
    ) -> Result<Machine> {
        let converged = solver.solve(dual, self.settings.tolerance, threads)?;
        let used = (0..dual.len()).filter(|&at| dual.beta[at] != 0.0);
        let mut support = memory::with_capacity(used.clone().count())?;
        support.extend(used.map(|at| (dual.rows[at], dual.beta[at])));
        let (intercept, objective) = (dual.intercept(), dual.objective());
        let squared_norm = 2.0 * (dual.beta.iter().map(|beta| beta.abs()).sum::<f64>() - objective);
        let (iterations, sigmoid) = (solver.iterations(), [0.0; 2]);
        Ok(Machine { support, intercept, objective, squared_norm, iterations, converged, sigmoid })
    }

    /// The score of each pattern under a machine that was trained without its fold.
    ///
    /// Each fold starts from the whole solution, with its own coefficients held at 0. The solver
    /// keeps their residuals up to date, and those give the scores. A class with fewer patterns
    /// than there are folds cannot spare any, and the scores are then those of the whole.
    fn held_out_scores(
        &self,
        solver: &mut dyn Solver,
        whole: &Dual,
        signs: &[f64],
        calibration: &Calibration,
        threads: &mut Threads,
    ) -> Result<Vec<f64>> {
        let intercept = whole.intercept();
        let mut scores: Vec<f64> =
            signs.iter().zip(&whole.residual).map(|(y, r)| y - r + intercept).collect();
        let positives = signs.partition_point(|&sign| sign > 0.0);
        if positives.min(signs.len() - positives) < calibration.folds.into()
            || !intercept.is_finite()
        {
            return Ok(scores);
        }
        for fold in 0..calibration.folds {
            let is_held_out = |&at: &usize| calibration.fold_of[whole.rows[at]] == fold;
            let (mut dual, held_out) = (whole.clone(), (0..whole.len()).filter(is_held_out));
            let rises = dual.exclude(held_out.clone());
            solver.restart(&mut dual, &rises, threads)?;
            solver.solve(&mut dual, FOLD_SLACK * self.settings.tolerance, threads)?;
            let intercept = dual.intercept();
            held_out.for_each(|at| scores[at] = signs[at] - dual.residual[at] + intercept);
        }
        Ok(scores)
    }
}
