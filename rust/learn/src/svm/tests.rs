//! Each solver, forced, against the optimality conditions under the plain kernel.

use patternkit_core::error::Result;
use patternkit_core::kernels::vector::panel::LANES;
use patternkit_core::runtime::Run;

use super::decompose::Decomposition;
use super::dual::Dual;
use super::kernel::{Formula, Kernel};
use super::primal::Primal;
use super::solver::{Settings, Solver};
use super::threads::Threads;
use super::{descent, newton};
use crate::samples::{Sample, assert_close};
use crate::vectors::{Centered, Vectors};

const TOLERANCE: f64 = 1e-6;
const SETTINGS: Settings = Settings {
    tolerance: TOLERANCE,
    max_steps: 10_000_000,
    max_passes: 100_000,
    cache_bytes: 1 << 16,
    shrinking: true,
};

type Method = fn(&mut Primal, &mut Dual, &mut Threads) -> Result<bool>;

/// Solves a linear problem in both forms, with all its rows and without every fifth.
fn assert_solves(method: Method, rows: usize, features: usize, limit: f64) {
    let (sample, origin, run) =
        (Sample::new(rows, features, 0.6), vec![0.0; features], Run::inline());
    let signs: Vec<f64> = (0..rows).map(|row| [-1.0, 1.0][row % 2]).collect();
    let limits: Vec<f64> = signs.iter().map(|sign| sign * limit).collect();
    let squares: Vec<f64> = (0..rows).map(|row| sample.dot(row, row)).collect();
    for (vectors, excluded) in sample.both().into_iter().flat_map(|form| [(form, 0), (form, rows)])
    {
        let (data, weights) = (Centered { vectors, origin: &origin }, origin.clone());
        let mut primal =
            Primal { data, squares: &squares, signs: &signs, weights, intercept: 0.0, visits: 0 };
        let mut dual = Dual::new((0..rows).collect(), &limits);
        dual.exclude((0..excluded).step_by(5));
        let solved = run.alone(|checkpoint| {
            method(&mut primal, &mut dual, &mut Threads { run: &run, count: 1, checkpoint })
        });
        assert!(solved.unwrap());
        assert_close(dual.beta.iter().sum(), 0.0, 1e-10);
        for (at, sign) in signs.iter().enumerate() {
            let score: f64 = (0..rows).map(|other| dual.beta[other] * sample.dot(at, other)).sum();
            assert_close(dual.residual[at], sign - score, TOLERANCE / 10.0);
            assert!(dual.lower[at] <= dual.beta[at] && dual.beta[at] <= dual.upper[at]);
        }
        assert!(dual.extremes().gap() < TOLERANCE);
    }
}

fn assert_solves_all_shapes(method: Method) {
    assert_solves(method, 301, 5, 1.0);
    assert_solves(method, 150, 19, 0.001);
    assert_solves(method, 91, 200, 1e-5);
    assert_solves(method, 30, 70, f64::INFINITY);
}

#[test]
fn descent_reaches_the_optimum() {
    assert_solves_all_shapes(|primal, dual, threads| {
        descent::descend(primal, dual, (TOLERANCE, 1 << 26, true), threads)
    });
}

#[test]
fn newton_reaches_the_optimum() {
    assert_solves_all_shapes(|primal, dual, threads| {
        newton::minimise(primal, dual, (TOLERANCE, 1 << 18), threads)
    });
}

#[test]
fn decomposition_reaches_the_optimum() {
    assert_solves_all_shapes(|primal, dual, threads| {
        let (origin, data) = (primal.data.origin.to_vec(), &primal.data.vectors);
        let kernel = &Kernel { formula: Formula::Linear, gamma: 0.0, coef0: 0.0, origin };
        Decomposition { kernel, data, settings: &SETTINGS, cache_bytes: 1 << 16, steps: 0 }
            .solve(dual, TOLERANCE, threads)
    });
}

#[test]
fn kernel_values_are_the_plain_ones() {
    let sample = Sample::new(21, 11, 0.4);
    let distance = |a, b| sample.dot(a, a) + sample.dot(b, b) - 2.0 * sample.dot(a, b);
    let plain = |formula, a, b| match formula {
        Formula::Linear => sample.dot(a, b),
        Formula::Polynomial { degree } => (0.3 * sample.dot(a, b) + 0.5).powi(degree.into()),
        Formula::Sigmoid => (0.3 * sample.dot(a, b) + 0.5).tanh(),
        Formula::Radial | Formula::RadialByDots => (-0.3 * distance(a, b)).exp(),
        Formula::Precomputed => sample.row(a)[b],
    };
    let cubic = Formula::Polynomial { degree: 3 };
    let computed =
        [Formula::Linear, cubic, Formula::Sigmoid, Formula::Radial, Formula::RadialByDots];
    let cases = computed.into_iter().flat_map(|formula| sample.both().map(|data| (formula, data)));
    for (formula, data) in cases.chain([(Formula::Precomputed, Vectors::Dense(sample.dense()))]) {
        let kernel = Kernel { formula, gamma: 0.3, coef0: 0.5, origin: vec![0.0; 11] };
        let (own, others) =
            (kernel.pack(&data, (0..21).collect()), kernel.pack(&data, (0..11).collect()));
        for panel in 0..3 {
            let mut values = [[f64::NAN; LANES]; 2 * LANES];
            kernel.cross(&own, panel, &others, &mut values);
            for (a, row) in (panel * LANES..21).zip(values.chunks(2)) {
                (0..11)
                    .for_each(|b| assert_close(row.as_flattened()[b], plain(formula, a, b), 1e-13));
            }
        }
    }
}
