//! Edit costs, strings packed as targets, and the distance of one pair.

use std::cell::Cell;

use patternkit_core::data::{self, Symbol};
use patternkit_core::distance::edit::{Costs, Edit, Packed, PairCounter, count_short};
use patternkit_core::runtime::Run;
use patternkit_core::search::{Layout, fill};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::runtime::{as_cutoff, detached, to_python};
use crate::strings::{Kind, Strings, Vocabulary};

/// A pair this short takes under a millisecond, too little to release the GIL for.
const MAX_INLINE_LEN: usize = 4096;

/// Checked costs of an insertion, a deletion and a substitution.
#[pyclass(frozen, module = "patternkit._native")]
pub struct EditCosts(Costs);

#[pymethods]
impl EditCosts {
    #[new]
    fn new(weights: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        let Some(weights) = weights else { return Ok(Self(Costs::UNIT)) };
        let complaint = |expected: &str| {
            format!("weights must be {expected} (insert, delete, substitute), not {weights:?}")
        };
        let costs: Vec<f64> =
            weights.extract().map_err(|_| PyTypeError::new_err(complaint("three numbers")))?;
        match costs[..] {
            [insert, delete, substitute]
                if costs.iter().all(|cost| (0.0..f64::INFINITY).contains(cost)) =>
            {
                Ok(Self(Costs { insert, delete, substitute }))
            }
            _ => Err(PyValueError::new_err(complaint("three finite numbers of 0 or more"))),
        }
    }

    #[getter]
    fn weights(&self) -> (f64, f64, f64) {
        (self.0.insert, self.0.delete, self.0.substitute)
    }

    /// Whether every entry of a matrix is a whole number that int32 holds.
    fn fit_int32(&self, queries: &Strings, targets: &Strings, cutoff: f64) -> bool {
        let bound = self.0.bound(queries.strings.max_len(), targets.strings.max_len());
        self.0.are_whole() && bound.min(cutoff + 1.0) <= i32::MAX.into()
    }
}

#[pyclass(frozen, module = "patternkit._native")]
pub struct StringTargets {
    strings: Py<Strings>,
    costs: Costs,
    packed: Packed,
}

#[pymethods]
impl StringTargets {
    /// Packs the strings into at least `pieces` blocks, or with 0 not at all.
    #[new]
    fn new(
        py: Python<'_>,
        strings: Py<Strings>,
        costs: &EditCosts,
        pieces: usize,
        n_jobs: Option<isize>,
    ) -> PyResult<Self> {
        let packed = match pieces {
            0 => Packed::none(),
            _ => detached(py, n_jobs, None, |run| {
                Packed::new(&strings.get().strings, costs.0, pieces, run)
            })?,
        };
        Ok(Self { strings, costs: costs.0, packed })
    }
}

impl StringTargets {
    pub fn scan<'a>(&'a self, queries: &'a Strings) -> Edit<'a> {
        Edit {
            queries: &queries.strings,
            targets: &self.strings.get().strings,
            packed: &self.packed,
            costs: self.costs,
        }
    }
}

/// Kept between calls: for a short pair, allocating would cost more than the distance.
#[derive(Default)]
struct Scratch {
    a: Vec<Symbol>,
    b: Vec<Symbol>,
    counter: PairCounter,
}

thread_local! {
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

/// The least total cost of the insertions, deletions and substitutions that turn `a` into `b`.
///
/// Parameters
/// ----------
/// a, b : str, bytes or sequence of hashable tokens
/// max_distance : float, optional
///     Return None if the distance is greater than this.
/// weights : (insert, delete, substitute)
///     The cost of each edit. The result is an int if all three are whole numbers, else a float.
///
/// Examples
/// --------
/// >>> levenshtein("kitten", "sitting")
/// 3
/// >>> levenshtein("kitten", "sitting", max_distance=2) is None
/// True
/// >>> levenshtein("a", "b", weights=(1, 1, 0.5))
/// 0.5
#[pyfunction]
#[pyo3(signature = (a, b, *, max_distance=None, weights=None))]
pub fn levenshtein<'py>(
    a: &Bound<'py, PyAny>,
    b: &Bound<'py, PyAny>,
    max_distance: Option<&Bound<'py, PyAny>>,
    weights: Option<&Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = a.py();
    let cutoff = as_cutoff(max_distance, "max_distance")?;
    let EditCosts(costs) = EditCosts::new(weights)?;
    let mut scratch = SCRATCH.take().unwrap_or_default();
    let mut vocabulary = Vocabulary { numbers: None, can_grow: true };
    let kinds = (
        vocabulary.read(a, &mut scratch.a, &|| "a".into())?,
        vocabulary.read(b, &mut scratch.b, &|| "b".into())?,
    );
    if kinds.0 != kinds.1 || kinds.0 == Kind::Missing {
        return Err(mismatch(kinds));
    }
    let is_short = scratch.a.len().max(scratch.b.len()) <= MAX_INLINE_LEN;
    let counts_edits = weights.is_none() || costs.common() == Some(1.0);
    let distance = if is_short && counts_edits {
        count_inline(&mut scratch, cutoff)? as f64
    } else {
        measure_detached(py, &scratch, costs, cutoff)?
    };
    if is_short {
        SCRATCH.set(Some(scratch));
    }
    if distance > cutoff {
        Ok(py.None().into_bound(py))
    } else if counts_edits || (costs.are_whole() && distance <= Costs::MAX_WHOLE) {
        (distance as i64).into_bound_py_any(py)
    } else {
        distance.into_bound_py_any(py)
    }
}

#[cold]
fn mismatch(kinds: (Kind, Kind)) -> PyErr {
    let missing = |name| {
        PyValueError::new_err(format!("{name} is missing (None, NaN or NA), so it has no distance"))
    };
    match kinds {
        (Kind::Missing, _) => missing("a"),
        (_, Kind::Missing) => missing("b"),
        _ => PyTypeError::new_err("only one of a and b is bytes; decode it, or encode the other"),
    }
}

#[inline]
fn count_inline(Scratch { a, b, counter }: &mut Scratch, cutoff: f64) -> PyResult<usize> {
    let gap = a.len().abs_diff(b.len());
    if gap as f64 > cutoff {
        return Ok(gap);
    }
    count_short(a, b).or_else(|[a, b]| {
        let limit = (cutoff as usize).min(MAX_INLINE_LEN);
        Run::new(Some(1), &|_| true)
            .alone(|pulse| counter.count(a, b, limit, pulse))
            .map_err(to_python)
    })
}

fn measure_detached(py: Python<'_>, scratch: &Scratch, costs: Costs, cutoff: f64) -> PyResult<f64> {
    let [queries, targets] = [&scratch.a, &scratch.b].map(|symbols| {
        let mut strings = data::Strings::default();
        strings.push(symbols);
        strings
    });
    let scan = Edit { queries: &queries, targets: &targets, packed: &Packed::none(), costs };
    let mut distance = [0.0];
    detached(py, Some(1), None, |run| fill(&scan, Layout::Paired, cutoff, &mut distance, run))?;
    Ok(distance[0])
}
