//! The perceptron and Widrow-Hoff. Each changes `weights` in place, and returns (epochs, updates,
//! converged).

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray1};
use patternkit_core::error::Result;
use patternkit_core::runtime::Checkpoint;
use patternkit_learn::linear::{DenseRows, Outcome, Perceptron, SparseRows, WidrowHoff};
use pyo3::prelude::*;

use crate::runtime::detached;
use crate::sparse::SparseArray;

type Report = PyResult<(u64, u64, bool)>;

/// The signed rows themselves; or sparse patterns, their signs, and the centre to measure from.
#[derive(FromPyObject)]
pub enum SignedArrays<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    Sparse(SparseArray, PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, f64>),
}

/// Evaluates `$train` without the GIL, with `$rows` bound to whichever form the arrays have.
macro_rules! train {
    ($py:ident, $rows:ident, |$checkpoint:ident| $train:expr) => {
        match &$rows {
            SignedArrays::Dense(array) => {
                let $rows =
                    DenseRows { values: array.as_slice()?, width: array.as_array().ncols() };
                report($py, |$checkpoint| $train)
            }
            SignedArrays::Sparse(array, signs, center) => array.view($py, |patterns| {
                let $rows = SparseRows::new(patterns, signs.as_slice()?, center.as_slice()?);
                report($py, |$checkpoint| $train)
            }),
        }
    };
}

#[pyfunction]
pub fn perceptron(
    py: Python<'_>,
    rows: SignedArrays,
    importance: PyReadonlyArray1<f64>,
    mut weights: PyReadwriteArray1<f64>,
    settings: (bool, f64, f64, bool, Option<u64>, u64),
) -> Report {
    let (is_batch, rate, margin, has_pocket, seed, max_epochs) = settings;
    let learner = Perceptron { is_batch, rate, margin, has_pocket, seed, max_epochs };
    let (importance, weights) = (importance.as_slice()?, weights.as_slice_mut()?);
    train!(py, rows, |checkpoint| learner.train(&rows, importance, weights, checkpoint))
}

#[pyfunction]
pub fn widrow_hoff(
    py: Python<'_>,
    rows: SignedArrays,
    targets: PyReadonlyArray1<f64>,
    importance: PyReadonlyArray1<f64>,
    mut weights: PyReadwriteArray1<f64>,
    settings: (f64, f64, f64, u64),
) -> Report {
    let (rate, half_life, tolerance, max_epochs) = settings;
    let learner = WidrowHoff { rate, half_life, tolerance, max_epochs };
    let (targets, importance) = (targets.as_slice()?, importance.as_slice()?);
    let weights = weights.as_slice_mut()?;
    train!(py, rows, |checkpoint| learner.train(&rows, targets, importance, weights, checkpoint))
}

fn report(py: Python<'_>, train: impl FnOnce(&mut Checkpoint) -> Result<Outcome> + Send) -> Report {
    let outcome = detached(py, Some(1), None, |run| run.alone(train))?;
    Ok((outcome.epochs, outcome.updates, outcome.converged))
}
