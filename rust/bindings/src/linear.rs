//! The linear rules. Each changes `weights` in place, and returns (epochs, updates, converged).

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray1};
use patternkit_core::error::Result;
use patternkit_core::runtime::Checkpoint;
use patternkit_learn::linear::{Outcome, Perceptron, WidrowHoff};
use pyo3::prelude::*;

use crate::runtime::detached;

#[pyfunction]
pub fn perceptron(
    py: Python<'_>,
    rows: PyReadonlyArray2<f64>,
    mut weights: PyReadwriteArray1<f64>,
    settings: (bool, f64, f64, bool, Option<u64>, u64),
) -> PyResult<(u64, u64, bool)> {
    let (is_batch, rate, margin, has_pocket, seed, max_epochs) = settings;
    let rule = Perceptron { is_batch, rate, margin, has_pocket, seed, max_epochs };
    let (rows, weights) = (rows.as_slice()?, weights.as_slice_mut()?);
    report(py, |checkpoint| rule.train(rows, weights, checkpoint))
}

#[pyfunction]
pub fn widrow_hoff(
    py: Python<'_>,
    rows: PyReadonlyArray2<f64>,
    targets: PyReadonlyArray1<f64>,
    mut weights: PyReadwriteArray1<f64>,
    settings: (f64, f64, f64, u64),
) -> PyResult<(u64, u64, bool)> {
    let (rate, half_life, tolerance, max_epochs) = settings;
    let rule = WidrowHoff { rate, half_life, tolerance, max_epochs };
    let (rows, targets, weights) = (rows.as_slice()?, targets.as_slice()?, weights.as_slice_mut()?);
    report(py, |checkpoint| rule.train(rows, targets, weights, checkpoint))
}

fn report(
    py: Python<'_>,
    train: impl FnOnce(&mut Checkpoint) -> Result<Outcome> + Send,
) -> PyResult<(u64, u64, bool)> {
    let outcome = detached(py, Some(1), None, |run| run.alone(train))?;
    Ok((outcome.epochs, outcome.updates, outcome.converged))
}
