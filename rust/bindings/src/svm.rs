//! Support vector machines, on arguments that Python has checked.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use patternkit_learn::svm::{
    self, Calibration, Expansion, Formula, Kernel, Machine, Settings, Training,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::products::{VectorArray, slices};
use crate::runtime::detached;

/// The patterns, the rows of each class, and the C of each row.
type Problem<'py> = (VectorArray, Vec<PyReadonlyArray1<'py, usize>>, PyReadonlyArray1<'py, f64>);

#[pyclass(frozen, module = "patternkit._native")]
pub struct SvmKernel(Kernel);

#[pymethods]
impl SvmKernel {
    /// With an `origin`, which is empty for sparse patterns, the RBF kernel uses dot products.
    #[new]
    fn new(
        name: &str,
        gamma: f64,
        coef0: f64,
        degree: u16,
        origin: Option<PyReadonlyArray1<f64>>,
    ) -> PyResult<Self> {
        let formula = match name {
            "linear" => Formula::Linear,
            "poly" => Formula::Polynomial { degree },
            "sigmoid" => Formula::Sigmoid,
            "rbf" if origin.is_some() => Formula::RadialByDots,
            "rbf" => Formula::Radial,
            "precomputed" => Formula::Precomputed,
            _ => return Err(PyValueError::new_err(format!("unknown kernel: {name}"))),
        };
        let origin = origin.map_or(vec![], |origin| origin.as_array().to_vec());
        Ok(Self(Kernel { formula, gamma, coef0, origin }))
    }

    /// Returns arrays by name: the expansion, and one for each field of the machines.
    fn train<'py>(
        &self,
        py: Python<'py>,
        problem: Problem<'py>,
        settings: (f64, u64, u64, usize, bool),
        calibration: Option<(u8, PyReadonlyArray1<u8>, PyReadonlyArray1<f64>)>,
        mut weights: PyReadwriteArray2<f64>,
        running: (Option<isize>, Option<Py<PyAny>>),
    ) -> PyResult<Bound<'py, PyDict>> {
        let (tolerance, max_steps, max_passes, cache_bytes, shrinking) = settings;
        let settings = &Settings { tolerance, max_steps, max_passes, cache_bytes, shrinking };
        let (data, classes, penalties) = (&problem.0, &slices(&problem.1)?, problem.2.as_slice()?);
        let calibration = match &calibration {
            None => None,
            Some((folds, fold_of, weights)) => Some(Calibration {
                folds: *folds,
                fold_of: fold_of.as_slice()?,
                weights: weights.as_slice()?,
            }),
        };
        let weights = weights.as_slice_mut()?;
        let (expansion, machines) = data.view(py, |data| {
            detached(py, running.0, running.1.as_ref(), |run| {
                let (kernel, data) = (&self.0, &data);
                let training = Training { kernel, data, classes, penalties, settings, calibration };
                let machines = training.train(weights, run)?;
                Ok((Expansion::new(&machines, classes, data.rows())?, machines))
            })
        })?;
        let trained = PyDict::new(py);
        trained.set_item("support", expansion.support.into_pyarray(py))?;
        trained.set_item("coefficients", expansion.coefficients.into_pyarray(py))?;
        let export = |name: &str, field: fn(&Machine) -> f64| {
            trained.set_item(name, machines.iter().map(field).collect::<Vec<_>>().into_pyarray(py))
        };
        export("intercepts", |machine| machine.intercept)?;
        export("objectives", |machine| machine.objective)?;
        export("squared_norms", |machine| machine.squared_norm)?;
        export("iterations", |machine| machine.iterations as f64)?;
        export("converged", |machine| machine.converged.into())?;
        export("slopes", |machine| machine.sigmoid[0])?;
        export("offsets", |machine| machine.sigmoid[1])?;
        Ok(trained)
    }

    /// `support` holds the vectors, their classes, and a row of coefficients for each.
    fn decide(
        &self,
        py: Python<'_>,
        support: (VectorArray, PyReadonlyArray1<usize>, PyReadonlyArray2<f64>),
        queries: VectorArray,
        mut out: PyReadwriteArray2<f64>,
        n_jobs: Option<isize>,
    ) -> PyResult<()> {
        let (vectors, classes, coefficients) = support;
        let coefficients = (coefficients.as_slice()?, coefficients.as_array().ncols());
        let (classes, out) = (classes.as_slice()?, out.as_slice_mut()?);
        vectors.view(py, |vectors| {
            queries.view(py, |queries| {
                detached(py, n_jobs, None, |run| {
                    svm::decide(&self.0, (&vectors, classes), coefficients, &queries, out, run)
                })
            })
        })
    }
}

/// Fills `out` with the probability of each class, from the log odds of each pair.
#[pyfunction]
pub fn couple_pairs(
    py: Python<'_>,
    log_odds: PyReadonlyArray2<f64>,
    mut out: PyReadwriteArray2<f64>,
    n_jobs: Option<isize>,
) -> PyResult<()> {
    let classes = out.as_array().ncols();
    let (log_odds, out) = (log_odds.as_slice()?, out.as_slice_mut()?);
    detached(py, n_jobs, None, |run| svm::couple(log_odds, classes, out, run))
}
