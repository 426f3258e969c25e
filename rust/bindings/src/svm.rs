//! Support vector machines, on arguments that Python has checked.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use patternkit_learn::svm::{self, Formula, Kernel, Machine, Settings};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::FloatArray;
use crate::runtime::detached;

/// The fields of a [`Machine`], in order.
type Trained<'py> = (Bound<'py, PyArray1<usize>>, Bound<'py, PyArray1<f64>>, f64, f64, u64, bool);

#[pyclass(frozen, module = "patternkit._native")]
pub struct SvmKernel(Kernel);

#[pymethods]
impl SvmKernel {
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

    fn train<'py>(
        &self,
        py: Python<'py>,
        data: FloatArray,
        classes: Vec<PyReadonlyArray1<usize>>,
        penalties: PyReadonlyArray1<f64>,
        settings: (f64, u64, usize, bool),
        n_jobs: Option<isize>,
    ) -> PyResult<Vec<Trained<'py>>> {
        let (tolerance, max_steps, cache_bytes, shrinking) = settings;
        let settings = Settings { tolerance, max_steps, cache_bytes, shrinking };
        let classes: Vec<_> = classes.iter().map(|rows| rows.as_array().to_vec()).collect();
        let penalties = penalties.as_slice()?;
        let machines = data.view(py, |data| {
            detached(py, n_jobs, None, |run| {
                svm::train(&self.0, &data, &classes, penalties, &settings, run)
            })
        })?;
        let export = |machine| {
            let Machine { support, coefficients, intercept, objective, steps, converged } = machine;
            let (support, coefficients) = (support.into_pyarray(py), coefficients.into_pyarray(py));
            (support, coefficients, intercept, objective, steps, converged)
        };
        Ok(machines.into_iter().map(export).collect())
    }

    /// `support` holds the vectors, their classes, and a row of coefficients for each.
    fn decide(
        &self,
        py: Python<'_>,
        support: (FloatArray, PyReadonlyArray1<usize>, PyReadonlyArray2<f64>),
        queries: FloatArray,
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
