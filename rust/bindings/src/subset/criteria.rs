//! The two kinds of criterion: matrices that Python has prepared, and a Python function.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use patternkit_core::error::{Error, Result};
use patternkit_core::runtime::{Checkpoint, Run};
use patternkit_subset::Subset;
use patternkit_subset::criterion::{Criterion, Record};
use patternkit_subset::separability::{Model, Separability, Term, Unridged};
use pyo3::prelude::*;

use crate::runtime::detached;

/// The scores of a batch are lost if a time limit falls within it.
const BATCH_TIME: Duration = Duration::from_millis(100);

/// The matrix or its root, the diagonal, the gaps as rows, and the weight of the log determinant.
type TermParts<'py> =
    (PyReadonlyArray2<'py, f64>, PyReadonlyArray1<'py, f64>, PyReadonlyArray2<'py, f64>, f64);

/// Makes a term, which shares its matrix with `earlier` if both come from one array.
fn term(parts: &TermParts, earlier: Option<(&TermParts, &Term)>) -> PyResult<Term> {
    let (matrix, diagonal, gaps) = (parts.0.as_slice()?, parts.1.as_slice()?, parts.2.as_slice()?);
    Ok(match earlier {
        Some((source, made)) if std::ptr::eq(source.0.as_slice()?, matrix) => {
            made.sibling(diagonal, gaps, parts.3)
        }
        _ => Term::new(matrix, diagonal, gaps, parts.3),
    })
}

#[pyclass(frozen, module = "patternkit._native")]
pub struct SeparabilityCriterion(pub(super) Separability);

#[pymethods]
impl SeparabilityCriterion {
    #[new]
    fn new(
        py: Python<'_>,
        terms: Vec<TermParts>,
        unridged: Option<(Vec<TermParts>, TermParts)>,
        per_feature: f64,
        least_eigenvalue: f64,
        floor: f64,
    ) -> PyResult<Self> {
        let made = terms.iter().map(|parts| term(parts, None)).collect::<PyResult<Vec<_>>>()?;
        let unridged = match unridged {
            Some((others, pooled)) => {
                let others = others
                    .iter()
                    .enumerate()
                    .map(|(number, parts)| term(parts, terms.get(number).zip(made.get(number))));
                let model = Model::new(others.collect::<PyResult<_>>()?, per_feature);
                Some(Unridged { model, pooled: term(&pooled, terms.first().zip(made.first()))? })
            }
            None => None,
        };
        let model = Model::new(made, per_feature);
        detached(py, Some(1), None, |run| {
            run.alone(|checkpoint| {
                Separability::new(model, unridged, least_eigenvalue, floor, checkpoint)
            })
        })
        .map(Self)
    }
}

/// Hands subsets to a function in batches, which grow for as long as they are quick. The first is
/// one subset, because a time limit cannot stop a search that has no answer.
pub struct Callback<'a> {
    function: &'a Py<PyAny>,
    least_batch: usize,
    batch: AtomicUsize,
    failure: &'a OnceLock<PyErr>,
}

impl<'a> Callback<'a> {
    pub fn new(function: &'a Py<PyAny>, least_batch: usize, failure: &'a OnceLock<PyErr>) -> Self {
        Self { function, least_batch, batch: AtomicUsize::new(1), failure }
    }
}

impl Criterion for Callback<'_> {
    fn score(&self, subsets: &[Subset], record: Record, _: &Run, _: &mut Checkpoint) -> Result<()> {
        let mut first = 0;
        while first < subsets.len() {
            let (size, start) = (self.batch.load(Relaxed), Instant::now());
            let batch = &subsets[first..subsets.len().min(first + size)];
            let call = |py: Python| self.function.call1(py, (batch,))?.extract::<Vec<f64>>(py);
            let scores = Python::attach(call).map_err(|error| {
                self.failure.get_or_init(|| error);
                Error::Stopped
            })?;
            (first..).zip(scores).for_each(|(place, score)| record(place, score));
            let next = match start.elapsed() {
                time if time > 2 * BATCH_TIME => size / 2,
                time if time < BATCH_TIME && batch.len() == size => 2 * size,
                _ => size,
            };
            self.batch.store(next.max(self.least_batch), Relaxed);
            first += batch.len();
        }
        Ok(())
    }
}
