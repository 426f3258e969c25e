//! A metric of the registry, and the one way to bind it to a collection.

use std::any::Any;

use patternkit_core::kernels::vector;
use patternkit_core::metric::{
    self, Binding, Capabilities, Definition, Learner, Mean, Params, Purpose, registry,
};
use patternkit_core::runtime::{Run, memory};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{IntoPyObjectExt, intern};

use crate::collection::Collection;
use crate::params::{read_params, refusal, refusal_of, write_params};
use crate::runtime::{detached, to_python};

/// What is learnt of a feature is copied several times on its way to Python and back.
const BYTES_PER_LEARNT_FEATURE: usize = 256;

/// The kind of pattern, and the name and other spellings, of every metric.
#[pyfunction]
pub fn list_metrics() -> Vec<(&'static str, &'static [&'static str])> {
    registry::METRICS.iter().map(|metric| (metric.kind.name(), metric.names)).collect()
}

/// Whether every entry of a matrix is a whole number that int32 holds.
pub fn fits_int32(metric: &dyn metric::Metric, longest: [usize; 2], cutoff: f64) -> bool {
    metric.integer_bound(longest).is_some_and(|bound| bound.min(cutoff + 1.0) <= i32::MAX.into())
}

#[pyclass(frozen, module = "patternkit._native")]
pub struct Metric {
    pub metric: Box<dyn metric::Metric>,
    pub definition: &'static Definition,
    pub params: Params,
}

/// A metric bound to a collection, against which any queries can be scanned.
#[pyclass(frozen, module = "patternkit._native")]
pub struct Targets {
    pub metric: Py<Metric>,
    pub patterns: Collection,
    pub binding: Binding,
}

#[pymethods]
impl Metric {
    #[new]
    fn new(kind: &str, name: &str, params: &Bound<'_, PyDict>, are_stored: bool) -> PyResult<Self> {
        let definition = registry::named(name).find(|metric| metric.kind.name() == kind);
        let unknown = || PyValueError::new_err(format!("no metric of {kind} is called '{name}'"));
        Self::build(params.py(), definition.ok_or_else(unknown)?, read_params(params)?, are_stored)
    }

    /// A copy of the parameters, given and learnt, as plain data.
    fn params<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        write_params(py, &self.params)
    }

    /// The attributes that `_metrics.Metric` documents.
    fn capabilities<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let Capabilities {
            asymmetry,
            mean,
            has_box_bound,
            whitens,
            reads_sparse,
            is_normalized,
            reads_bits,
            lanes,
        } = self.metric.capabilities();
        let mean = mean.map(|mean| match mean {
            Mean::Arithmetic => "arithmetic",
            Mean::Barycenter => "barycenter",
        });
        let minkowski = match has_box_bound.then(|| self.metric.formula(1)).flatten() {
            Some(vector::Formula::Minkowski { order, weights: None }) => Some((order, true)),
            Some(vector::Formula::SquaredEuclidean { weights: None }) => Some((2.0, false)),
            _ => None,
        };
        let all = PyDict::new(py);
        all.set_item(intern!(py, "name"), self.definition.names[0])?;
        all.set_item(intern!(py, "is_symmetric"), asymmetry.is_none())?;
        all.set_item(intern!(py, "is_integer"), self.metric.integer_bound([0; 2]).is_some())?;
        all.set_item(intern!(py, "is_settled"), self.metric.learner().is_none())?;
        all.set_item(intern!(py, "mean"), mean)?;
        all.set_item(intern!(py, "has_box_bound"), has_box_bound)?;
        all.set_item(intern!(py, "has_hash_filter"), self.metric.edit_costs().is_some())?;
        all.set_item(intern!(py, "reads_sparse"), reads_sparse)?;
        all.set_item(intern!(py, "is_normalized"), is_normalized)?;
        all.set_item(intern!(py, "reads_bits"), reads_bits)?;
        all.set_item(intern!(py, "whitens"), whitens)?;
        all.set_item(intern!(py, "minkowski"), minkowski)?;
        all.set_item(intern!(py, "lanes"), lanes)?;
        Ok(all)
    }

    #[getter]
    fn asymmetry(&self) -> Option<String> {
        self.metric.capabilities().asymmetry
    }

    fn fits_int32(&self, longest_query: usize, longest_target: usize, cutoff: f64) -> bool {
        fits_int32(&*self.metric, [longest_query, longest_target], cutoff)
    }

    /// Pickles by name and parameters, so that a task can carry the metric.
    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let (py, Definition { kind, names, .. }) = (this.py(), this.get().definition);
        let arguments = (kind.name(), names[0], this.get().params(py)?, true);
        (this.get_type(), arguments).into_bound_py_any(py)
    }

    fn mirrored(&self, py: Python<'_>) -> PyResult<Option<Self>> {
        self.metric.mirrored().map(|changes| self.changed(py, &changes)).transpose()
    }

    fn check(&self, py: Python<'_>, patterns: Collection, name: &str) -> PyResult<()> {
        patterns.view(py, |patterns| match patterns.count() {
            0 => Ok(()),
            _ => {
                let _scratch =
                    metric::set_scratch_aside(&[patterns], &Run::inline()).map_err(to_python)?;
                self.metric.check(patterns, name).map_err(|fault| refusal_of(name, fault))
            }
        })
    }

    fn check_size(&self, rows: usize, width: usize, name: &str) -> PyResult<()> {
        self.learner()?.check_size(rows, width, name).map_err(refusal)
    }

    fn summarise<'py>(
        &self,
        py: Python<'py>,
        patterns: Collection,
        start: usize,
        stop: usize,
        n_jobs: Option<isize>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let learner = self.learner()?;
        let summary = patterns.view(py, |patterns| {
            let rows = start..stop.min(patterns.count());
            detached(py, n_jobs, None, |run| {
                memory::require(patterns.width() * BYTES_PER_LEARNT_FEATURE)?;
                let _scratch = metric::set_scratch_aside(&[patterns], run)?;
                learner.summarise(patterns, rows, run)
            })
        })?;
        write_params(py, &summary)
    }

    fn merge<'py>(
        &self,
        first: &Bound<'py, PyDict>,
        second: &Bound<'py, PyDict>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let merged = self.learner()?.merge(read_params(first)?, read_params(second)?);
        write_params(first.py(), &merged.map_err(refusal)?)
    }

    fn learn(&self, py: Python<'_>, summary: &Bound<'_, PyDict>, name: &str) -> PyResult<Self> {
        let (learner, summary) = (self.learner()?, read_params(summary)?);
        let learnt = detached(py, Some(1), None, |run| Ok(learner.learn(summary, name, run)))?;
        self.changed(py, &learnt.map_err(refusal)?)
    }

    fn bind(
        this: Bound<'_, Self>,
        patterns: Collection,
        purpose: &str,
        n_jobs: Option<isize>,
    ) -> PyResult<Targets> {
        let purpose = match purpose {
            "matrix" => Purpose::Matrix,
            "condensed" => Purpose::Condensed,
            "paired" => Purpose::Paired,
            "search" => Purpose::Search,
            _ => return Err(PyValueError::new_err(format!("unknown purpose: {purpose}"))),
        };
        let (py, metric) = (this.py(), &*this.get().metric);
        if metric.learner().is_some() {
            return Err(PyValueError::new_err("the metric has yet to learn its parameters"));
        }
        let binding = patterns.view(py, |targets| {
            detached(py, n_jobs, None, |run| Binding::new(metric, targets, purpose, run))
        })?;
        Ok(Targets { metric: this.unbind(), patterns, binding })
    }
}

impl Metric {
    fn build(
        py: Python<'_>,
        definition: &'static Definition,
        params: Params,
        are_stored: bool,
    ) -> PyResult<Self> {
        let metric = detached(py, Some(1), None, |run| {
            Ok(definition.build_watched(&params, are_stored, run))
        })?
        .map_err(refusal)?;
        Ok(Self { metric, definition, params })
    }

    fn changed(&self, py: Python<'_>, changes: &Params) -> PyResult<Self> {
        Self::build(py, self.definition, self.params.clone().updated(changes), true)
    }

    fn learner(&self) -> PyResult<&dyn Learner> {
        self.metric
            .learner()
            .ok_or_else(|| PyValueError::new_err("the metric has nothing to learn"))
    }

    /// The metric as its own type, for a call that serves no other.
    pub fn downcast<T: Any>(&self) -> PyResult<&T> {
        let refusal = || {
            PyValueError::new_err(format!("this call cannot use '{}'", self.definition.names[0]))
        };
        (&*self.metric as &dyn Any).downcast_ref().ok_or_else(refusal)
    }
}
