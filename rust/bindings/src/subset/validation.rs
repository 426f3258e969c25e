//! Cross-validation without refitting.

use numpy::ndarray::Dimension;
use numpy::{
    PyReadonlyArray, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3, PyReadwriteArray3,
};
use patternkit_core::kernels::vector::fold::Term;
use patternkit_subset::Subset;
use patternkit_subset::validation::{Classifier, Fold, Gaussians, Neighbors, Sample, Structure};
use pyo3::prelude::*;

use crate::runtime::detached;

type Rows<'py> = PyReadonlyArray1<'py, usize>;
/// A row for each feature, the labels, the number of classes, and the training and test rows.
type SampleParts<'py> = (PyReadonlyArray2<'py, f64>, Rows<'py>, usize, Vec<(Rows<'py>, Rows<'py>)>);

fn copied<T: numpy::Element + Copy, D: Dimension>(array: &PyReadonlyArray<T, D>) -> Vec<T> {
    array.as_array().iter().copied().collect()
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
    ) -> Self {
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
    ) -> Self {
        let gaussians = Gaussians {
            structure: match structure {
                "spherical" => Structure::Spherical,
                "diagonal" => Structure::Diagonal,
                _ => Structure::Full,
            },
            features: scales.as_array().ncols(),
            scales: copied(&scales),
            means: copied(&means),
            covariances: copied(&covariances),
            log_priors: copied(&log_priors),
        };
        Self::new(sample, gaussians)
    }

    fn count_hits(
        &self,
        py: Python<'_>,
        subsets: Vec<Subset>,
        mut hits: PyReadwriteArray3<f64>,
        n_jobs: Option<isize>,
        watch: Py<PyAny>,
    ) -> PyResult<()> {
        let hits = hits.as_slice_mut()?;
        detached(py, n_jobs, Some(&watch), |run| {
            self.sample.validate(&*self.classifier, &subsets, hits, run)
        })
    }
}

impl Validation {
    fn new(
        (columns, labels, classes, folds): SampleParts,
        classifier: impl Classifier + 'static,
    ) -> Self {
        let fold = |(train, test): &(Rows, Rows)| Fold { train: copied(train), test: copied(test) };
        let folds = folds.iter().map(fold).collect();
        let sample = Sample { columns: copied(&columns), labels: copied(&labels), classes, folds };
        Self { sample, classifier: Box::new(classifier) }
    }
}
