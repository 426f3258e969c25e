//! Feature selection. Python has checked every size and position, and aligned the arrays.

mod criteria;
mod validation;

use std::sync::OnceLock;

use patternkit_core::error::Result;
use patternkit_core::runtime::Checkpoint;
use patternkit_subset::criterion::Criterion;
use patternkit_subset::findings::Findings;
use patternkit_subset::ranking::{BestSubsets, Scored, Tolerance};
use patternkit_subset::search::{GeneticSettings, Search};
use pyo3::prelude::*;

use criteria::Callback;
pub use criteria::SeparabilityCriterion;
pub use validation::{Validation, assign_folds};

use crate::runtime::detached;

type Ties = (f64, f64);
/// A `SeparabilityCriterion` or a function that scores a list of subsets; the fewest subsets to
/// hand such a function; the number of threads; and a function to call now and then.
type Resources = (Py<PyAny>, usize, Option<isize>, Py<PyAny>);

fn tolerance((share, floor): Ties) -> Tolerance {
    Tolerance { share, floor }
}

/// One search. What it found can be read even if an exception has ended it.
#[pyclass(frozen, module = "patternkit._native")]
pub struct SubsetSearch {
    forced: Vec<usize>,
    free: Vec<usize>,
    sizes: (usize, usize),
    findings: Findings,
}

#[pymethods]
impl SubsetSearch {
    /// The best `wanted` subsets are kept for each of the `recorded` sizes. Ranges are inclusive.
    #[new]
    fn new(
        forced: Vec<usize>,
        free: Vec<usize>,
        sizes: (usize, usize),
        recorded: (usize, usize),
        wanted: usize,
        ties: Ties,
    ) -> Self {
        let findings = Findings::new(recorded.0..=recorded.1, wanted, tolerance(ties));
        Self { forced, free, sizes, findings }
    }

    fn exhaustive(
        &self,
        py: Python<'_>,
        resources: Resources,
        part: usize,
        parts: usize,
    ) -> PyResult<()> {
        self.run(py, resources, |search, checkpoint| search.exhaustive(part, parts, checkpoint))
    }

    fn bound_by_all(&self, py: Python<'_>, resources: Resources) -> PyResult<()> {
        self.run(py, resources, |search, checkpoint| search.bound_by_all(checkpoint))
    }

    fn branch_and_bound(&self, py: Python<'_>, resources: Resources) -> PyResult<()> {
        self.run(py, resources, |search, checkpoint| search.branch_and_bound(checkpoint))
    }

    fn sequential(
        &self,
        py: Python<'_>,
        resources: Resources,
        forward: bool,
        floats: bool,
    ) -> PyResult<()> {
        self.run(py, resources, |search, checkpoint| search.sequential(forward, floats, checkpoint))
    }

    fn genetic(
        &self,
        py: Python<'_>,
        resources: Resources,
        counts: (usize, usize),
        rates: (f64, f64),
        seed: u64,
    ) -> PyResult<()> {
        let ((population, generations), (crossover, mutation)) = (counts, rates);
        let settings = GeneticSettings { population, generations, crossover, mutation, seed };
        self.run(py, resources, |search, checkpoint| search.genetic(&settings, checkpoint))
    }

    #[getter]
    fn done(&self) -> f64 {
        self.findings.progress().done
    }

    #[getter]
    fn is_empty(&self) -> bool {
        self.findings.is_empty()
    }

    /// The contenders, the path, the counts of evaluations and nodes, and the bound.
    fn findings(&self) -> (Vec<Scored>, Vec<Scored>, u64, u64, f64) {
        let progress = self.findings.progress().clone();
        (
            self.findings.entries(),
            progress.path,
            progress.evaluations,
            progress.nodes,
            progress.bound,
        )
    }
}

impl SubsetSearch {
    fn run(
        &self,
        py: Python<'_>,
        (criterion, least_batch, n_jobs, watch): Resources,
        work: impl FnOnce(&Search, &mut Checkpoint) -> Result<()> + Send,
    ) -> PyResult<()> {
        let failure = OnceLock::new();
        let callback = Callback::new(&criterion, least_batch, &failure);
        let criterion: &dyn Criterion = match criterion.cast_bound::<SeparabilityCriterion>(py) {
            Ok(native) => &native.get().0,
            Err(_) => &callback,
        };
        let outcome = detached(py, n_jobs, Some(&watch), |&run| {
            let Self { forced, free, sizes, findings } = self;
            let search =
                Search { criterion, forced, free, sizes: sizes.0..=sizes.1, findings, run };
            run.alone(|checkpoint| work(&search, checkpoint))
        });
        failure.into_inner().map_or(outcome, Err)
    }
}

/// The best `wanted` of some scored subsets, in order.
#[pyfunction]
pub fn rank_subsets(subsets: Vec<Scored>, wanted: usize, ties: Ties) -> Vec<Scored> {
    let mut best = BestSubsets::new(wanted, tolerance(ties));
    subsets.iter().for_each(|(subset, score)| best.offer(subset, *score));
    best.winners()
}
