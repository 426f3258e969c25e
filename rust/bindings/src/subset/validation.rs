//! Cross-validation: folds of groups, and scores without refitting.

use numpy::ndarray::Dimension;
use numpy::{
    PyArray1, PyReadonlyArray, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3,
    PyReadwriteArray2,
};
use patternkit_core::kernels::vector::fold::Term;
use patternkit_core::runtime::memory;
use patternkit_subset::Subset;
use patternkit_subset::folds::Groups;
use patternkit_subset::validation::{
    Classifier, Fold, Gaussians, Neighbors, Sample, Scoring, Structure,
};
use pyo3::prelude::*;

use crate::runtime::{detached, to_python};

type Rows<'py> = PyReadonlyArray1<'py, usize>;
/// The values by table, feature and row; the labels; the number of classes; and each fold's rows.
type SampleParts<'py> = (PyReadonlyArray3<'py, f64>, Rows<'py>, usize, Vec<(Rows<'py>, Rows<'py>)>);

fn copied<T: numpy::Element + Copy, D: Dimension>(
    array: &PyReadonlyArray<T, D>,
) -> PyResult<Vec<T>> {
    memory::collect(array.as_array().iter().copied()).map_err(to_python)
}

#[pyclass(frozen, module = "patternkit._native")]
pub struct Validation {
    sample: Sample,
    classifier: Box<dyn Classifier>,
}

#[pymethods]
impl Validation {
    #[staticmethod]
    fn neighbors(
        sample: SampleParts,
        count: usize,
        order: f64,
        takes_root: bool,
        weighs_by_distance: bool,
    ) -> PyResult<Self> {
        let term = Term::of_order(order);
        Self::new(sample, Neighbors { count, term, takes_root, weighs_by_distance })
    }

    #[staticmethod]
    fn gaussians(
        sample: SampleParts,
        structure: &str,
        scales: PyReadonlyArray2<f64>,
        means: PyReadonlyArray3<f64>,
        covariances: PyReadonlyArray2<f64>,
        log_priors: PyReadonlyArray2<f64>,
    ) -> PyResult<Self> {
        let gaussians = Gaussians {
            structure: match structure {
                "spherical" => Structure::Spherical,
                "diagonal" => Structure::Diagonal,
                _ => Structure::Full,
            },
            features: scales.as_array().ncols(),
            scales: copied(&scales)?,
            means: copied(&means)?,
            covariances: copied(&covariances)?,
            log_priors: copied(&log_priors)?,
        };
        Self::new(sample, gaussians)
    }

    /// Fills `scores` by subset and fold. NaN asks for a refit.
    fn score(
        &self,
        py: Python<'_>,
        subsets: Vec<Subset>,
        scoring: &str,
        mut scores: PyReadwriteArray2<f64>,
        n_jobs: Option<isize>,
        watch: Py<PyAny>,
    ) -> PyResult<()> {
        let scoring = match scoring {
            "roc_auc" => Scoring::RocAuc,
            "balanced_accuracy" => Scoring::BalancedAccuracy,
            _ => Scoring::Accuracy,
        };
        let scores = scores.as_slice_mut()?;
        detached(py, n_jobs, Some(&watch), |run| {
            self.sample.validate(&*self.classifier, scoring, &subsets, scores, run)
        })
    }
}

impl Validation {
    fn new(
        (columns, labels, classes, folds): SampleParts,
        classifier: impl Classifier + 'static,
    ) -> PyResult<Self> {
        let fold =
            |(train, test): &(Rows, Rows)| Ok(Fold { train: copied(train)?, test: copied(test)? });
        let folds = folds.iter().map(fold).collect::<PyResult<_>>()?;
        let (_, features, _) = columns.as_array().dim();
        let (columns, labels) = (copied(&columns)?, copied(&labels)?);
        let sample = Sample { columns, features, labels, classes, folds };
        Ok(Self { sample, classifier: Box::new(classifier) })
    }
}

/// The fold of each group. `starts` and `cells`, which holds classes and shares, form [`Groups`].
#[pyfunction]
pub fn assign_folds<'py>(
    py: Python<'py>,
    order: Rows,
    starts: Rows,
    cells: (Rows, PyReadonlyArray1<f64>),
    folds: usize,
) -> PyResult<Bound<'py, PyArray1<usize>>> {
    let (starts, classes, shares) = (starts.as_slice()?, cells.0.as_slice()?, cells.1.as_slice()?);
    let (groups, order) = (Groups { starts, classes, shares }, order.as_slice()?);
    let assigned = detached(py, Some(1), None, |run| {
        run.alone(|checkpoint| groups.assign(order, folds, checkpoint))
    })?;
    Ok(PyArray1::from_vec(py, assigned))
}
