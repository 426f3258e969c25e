//! Vectors, bound to a metric whose parameters Python has checked.

use numpy::PyReadonlyArray1;
use patternkit_core::kernels::vector::{Metric, Space};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::FloatArray;
use crate::runtime::detached;

#[pyclass(frozen, module = "patternkit._native")]
pub struct VectorTargets {
    pub array: FloatArray,
    pub space: Space,
}

#[pymethods]
impl VectorTargets {
    #[new]
    fn new(
        py: Python<'_>,
        array: FloatArray,
        kind: &str,
        number: f64,
        values: Option<PyReadonlyArray1<f64>>,
        for_search: bool,
        n_jobs: Option<isize>,
    ) -> PyResult<Self> {
        let metric = as_metric(kind, number, values)?;
        let space = array.view(py, |targets| {
            let mut space = Space::new(metric, &targets);
            if for_search {
                detached(py, n_jobs, None, |run| space.prepare_search(&targets, run))?;
            }
            Ok(space)
        })?;
        Ok(Self { array, space })
    }
}

/// `number` is the order or the rank; `values` are the weights or the flattened factor.
pub fn as_metric(
    kind: &str,
    number: f64,
    values: Option<PyReadonlyArray1<f64>>,
) -> PyResult<Metric> {
    Ok(match (kind, values.map(|values| values.as_array().to_vec())) {
        ("minkowski", weights) => Metric::Minkowski { order: number, weights },
        ("sqeuclidean", weights) => Metric::SquaredEuclidean { weights },
        ("cosine", weights) => Metric::Cosine { weights },
        ("hamming", weights) => Metric::Hamming { weights },
        ("mahalanobis", Some(factor)) => Metric::Mahalanobis { factor },
        ("kmedian", None) => Metric::KMedian { rank: number as usize },
        _ => return Err(PyValueError::new_err(format!("unknown kind of vector metric: {kind}"))),
    })
}
