//! The two kinds of criterion: matrices that Python has prepared, and a Python function.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use patternkit_core::error::{Error, Result};
use patternkit_core::runtime::{Pulse, Run};
use patternkit_subset::Subset;
use patternkit_subset::criterion::Criterion;
use patternkit_subset::separability::{Model, Separability, Term, Unridged};
use pyo3::prelude::*;

/// The scores of a batch are lost if a time limit falls within it.
const BATCH_TIME: Duration = Duration::from_millis(100);

/// The matrix or its root, the diagonal, the gaps as rows, and the weight of the log determinant.
type TermParts<'py> =
    (PyReadonlyArray2<'py, f64>, PyReadonlyArray1<'py, f64>, PyReadonlyArray2<'py, f64>, f64);

fn term((matrix, diagonal, gaps, log_weight): &TermParts) -> PyResult<Term> {
    Ok(Term::new(matrix.as_slice()?, diagonal.as_slice()?, gaps.as_slice()?, *log_weight))
}

#[pyclass(frozen, module = "patternkit._native")]
pub struct SeparabilityCriterion(pub(super) Separability);

#[pymethods]
impl SeparabilityCriterion {
    #[new]
    fn new(
        terms: Vec<TermParts>,
        unridged: Option<(Vec<TermParts>, TermParts)>,
        per_feature: f64,
        least_eigenvalue: f64,
        floor: f64,
    ) -> PyResult<Self> {
        let model = |terms: &[TermParts]| {
            PyResult::Ok(Model::new(terms.iter().map(term).collect::<PyResult<_>>()?, per_feature))
        };
        let unridged = match unridged {
            Some((terms, pooled)) => {
                Some(Unridged { model: model(&terms)?, pooled: term(&pooled)? })
            }
            None => None,
        };
        Ok(Self(Separability {
            model: Arc::new(model(&terms)?),
            unridged,
            least_eigenvalue,
            floor,
        }))
    }
}

/// Hands subsets to a function in batches, which grow for as long as they are quick.
pub struct Callback<'a> {
    function: &'a Py<PyAny>,
    least_batch: usize,
    batch: AtomicUsize,
    failure: &'a OnceLock<PyErr>,
}

impl<'a> Callback<'a> {
    pub fn new(function: &'a Py<PyAny>, least_batch: usize, failure: &'a OnceLock<PyErr>) -> Self {
        Self { function, least_batch, batch: AtomicUsize::new(least_batch), failure }
    }
}

impl Criterion for Callback<'_> {
    fn score(
        &self,
        mut subsets: &[Subset],
        scores: &mut Vec<f64>,
        _: &Run,
        _: &mut Pulse,
    ) -> Result<()> {
        while !subsets.is_empty() {
            let (size, start) = (self.batch.load(Relaxed), Instant::now());
            let (batch, rest) = subsets.split_at(size.min(subsets.len()));
            let call = |py: Python| self.function.call1(py, (batch,))?.extract::<Vec<f64>>(py);
            scores.extend(Python::attach(call).map_err(|error| {
                self.failure.get_or_init(|| error);
                Error::Stopped
            })?);
            if start.elapsed() > 2 * BATCH_TIME {
                self.batch.store(self.least_batch.max(size / 2), Relaxed);
            } else if start.elapsed() < BATCH_TIME && batch.len() == size {
                self.batch.store(2 * size, Relaxed);
            }
            subsets = rest;
        }
        Ok(())
    }
}
