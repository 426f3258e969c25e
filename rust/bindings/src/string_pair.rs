//! The distance and the alignment of one pair of strings, with as little overhead as can be.

use std::cell::Cell;

use patternkit_core::data::{Patterns, Strings, Symbol};
use patternkit_core::error::Error;
use patternkit_core::kernels::edit::{self, Costs, PairMeter, count_short};
use patternkit_core::metric::levenshtein::LEVENSHTEIN;
use patternkit_core::metric::{Definition, FOLD_OPTIONS, Pair, Params, Value, registry};
use patternkit_core::runtime::Run;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict};

use crate::costs::EditCosts;
use crate::folding::fold_one;
use crate::params::{read_params, refusal, refusal_of};
use crate::runtime::{MAX_INLINE_LEN, as_cutoff, detached, run_alone, to_python};
use crate::strings::{Kind, Vocabulary};

/// Kept between calls: for a short pair, allocating would cost more than the distance.
#[derive(Default)]
struct Scratch {
    a: Vec<Symbol>,
    b: Vec<Symbol>,
    meter: PairMeter,
}

thread_local! {
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

impl Scratch {
    #[inline(always)]
    fn holding(
        a: &Bound<'_, PyAny>,
        b: &Bound<'_, PyAny>,
        folding: Option<&Params>,
    ) -> PyResult<Box<Self>> {
        let mut scratch = SCRATCH.take().unwrap_or_default();
        let mut vocabulary = Vocabulary { numbers: None, can_grow: true };
        let kinds = (
            vocabulary.read(a, &mut scratch.a, &|| "a".into())?,
            vocabulary.read(b, &mut scratch.b, &|| "b".into())?,
        );
        if kinds.0 != kinds.1 || kinds.0 == Kind::Missing {
            return Err(mismatch(kinds));
        }
        if let Some(folding) = folding {
            fold_one(a.py(), folding, &mut scratch.a, kinds.0, "a")?;
            fold_one(a.py(), folding, &mut scratch.b, kinds.1, "b")?;
        }
        Ok(scratch)
    }

    fn is_short(&self) -> bool {
        self.a.len().max(self.b.len()) <= MAX_INLINE_LEN
    }

    /// The distance under costs of 1, or some number above `cutoff`, if that is quickly known.
    #[inline]
    fn count_quickly(&self, cutoff: f64, transposes: bool, normalize: bool) -> Option<f64> {
        let Self { a, b, .. } = self;
        let gap = a.len().abs_diff(b.len()) as f64;
        if gap > cutoff && !normalize {
            return Some(gap);
        }
        let count = self.is_short().then(|| count_short(a, b, transposes).ok())?? as f64;
        Some(if normalize { count / a.len().max(b.len()).max(1) as f64 } else { count })
    }

    fn measure(&mut self, py: Python<'_>, costs: &Costs, cutoff: f64) -> PyResult<f64> {
        let (is_short, limit) = (self.is_short(), costs.raw_limit(cutoff, self.a.len()));
        let Self { a, b, meter } = self;
        let distance =
            run_alone(py, is_short, |checkpoint| meter.distance(costs, a, b, limit, checkpoint))?;
        if distance == f64::INFINITY && limit == f64::INFINITY {
            return Err(to_python(Error::Overflow { query: 0, target: 0 }));
        }
        Ok(costs.finish(distance, limit, a.len(), b.len()))
    }

    #[inline]
    fn put_back(self: Box<Self>) {
        if self.is_short() {
            SCRATCH.set(Some(self));
        }
    }
}

/// The least total cost of the edits that turn `a` into `b`.
///
/// Parameters
/// ----------
/// a, b : str, bytes or sequence of hashable tokens
/// max_distance : float, optional
///     Return None if the distance is greater than this.
/// weights : (insert, delete, substitute)
///     The cost of each edit. The result is an int if every cost is a whole number, else a float.
/// substitutions : dict, optional
///     Costs for particular pairs: ``{("0", "O"): 0.25}`` prices turning a 0 of `a` into an O.
/// transpose : bool or float
///     Allow swapping two adjacent symbols, at the cost of a substitution or at the cost given.
/// normalize : bool
///     Divide by the largest distance that the two lengths allow, which gives 0 to 1.
/// fold_case, fold_accents, fold_unicode, fold_punctuation, sort_words : bool
///     What to ignore, as in `join`.
///
/// Returns
/// -------
/// int, float or None
///
/// Examples
/// --------
/// >>> levenshtein("kitten", "sitting")
/// 3
/// >>> levenshtein("kitten", "sitting", max_distance=2) is None
/// True
/// >>> levenshtein("a", "b", weights=(1, 1, 0.5))
/// 0.5
/// >>> levenshtein("form", "from", transpose=True)
/// 1
#[pyfunction]
#[pyo3(signature = (a, b, *, max_distance=None, weights=None, substitutions=None, transpose=None, normalize=false,
    fold_case=false, fold_accents=false, fold_unicode=false, fold_punctuation=false, sort_words=false))]
#[allow(clippy::too_many_arguments)]
pub fn levenshtein<'py>(
    a: &Bound<'py, PyAny>,
    b: &Bound<'py, PyAny>,
    max_distance: Option<&Bound<'py, PyAny>>,
    weights: Option<&Bound<'py, PyAny>>,
    substitutions: Option<&Bound<'py, PyAny>>,
    transpose: Option<&Bound<'py, PyAny>>,
    normalize: bool,
    fold_case: bool,
    fold_accents: bool,
    fold_unicode: bool,
    fold_punctuation: bool,
    sort_words: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let py = a.py();
    let cutoff = as_cutoff(max_distance, "max_distance")?;
    let flags = [fold_case, fold_accents, fold_unicode, fold_punctuation, sort_words];
    let folding = flags.contains(&true).then(|| flagged_options(flags));
    let mut scratch = Scratch::holding(a, b, folding.as_ref())?;
    let transposes =
        transpose.map_or(Some(false), |flag| Some(flag.cast::<PyBool>().ok()?.is_true()));
    let quick = transposes
        .filter(|_| weights.is_none() && substitutions.is_none())
        .and_then(|transposes| scratch.count_quickly(cutoff, transposes, normalize));
    let (distance, is_whole) = match quick {
        Some(distance) => (distance, !normalize),
        None => {
            let costs = EditCosts::new(
                weights,
                substitutions,
                transpose,
                normalize,
                folding.unwrap_or_default(),
            )?
            .costs;
            (scratch.measure(py, &costs, cutoff)?, costs.are_whole())
        }
    };
    scratch.put_back();
    if distance > cutoff { Ok(py.None().into_bound(py)) } else { as_number(py, distance, is_whole) }
}

#[cold]
fn flagged_options(flags: [bool; 5]) -> Params {
    let options = FOLD_OPTIONS.into_iter().zip(flags);
    options.fold(Params::default(), |params, (name, flag)| params.with(name, Value::Bool(flag)))
}

/// The distance from `a` to `b`, and one letter for each operation that attains it. The strings
/// are already folded, and `folding` applies to the substitutions.
#[pyfunction]
pub fn edit_script<'py>(
    a: &Bound<'py, PyAny>,
    b: &Bound<'py, PyAny>,
    weights: Option<&Bound<'py, PyAny>>,
    substitutions: Option<&Bound<'py, PyAny>>,
    transpose: Option<&Bound<'py, PyAny>>,
    folding: Option<&Bound<'py, PyDict>>,
) -> PyResult<(Bound<'py, PyAny>, String)> {
    let costs =
        &EditCosts::new(weights, substitutions, transpose, false, fold_options(folding)?)?.costs;
    let (py, scratch) = (a.py(), Scratch::holding(a, b, None)?);
    let (a, b) = (&scratch.a, &scratch.b);
    let (distance, script) =
        run_alone(py, scratch.is_short(), |checkpoint| edit::align(costs, a, b, checkpoint))?;
    let distance = costs.finish(distance, f64::INFINITY, a.len(), b.len());
    scratch.put_back();
    let letters = String::from_utf8(script.into_iter().map(|operation| operation as u8).collect())?;
    Ok((as_number(py, distance, costs.are_whole())?, letters))
}

/// How alike two strings are: 1 minus their normalised distance, from 0 to 1.
///
/// Parameters
/// ----------
/// a, b : str, bytes or sequence of hashable tokens
/// metric : str
///     Any metric of `join`. "tfidf" has only these two strings to learn its weights from.
/// **params
///     The parameters of the metric, such as the costs of `levenshtein`, and the fold options.
///
/// Returns
/// -------
/// float
///
/// Examples
/// --------
/// >>> similarity("train", "brain")
/// 0.8
/// >>> similarity("SMITH John", "john smith", metric="token_set", fold_case=True)
/// 1.0
#[pyfunction]
#[pyo3(signature = (a, b, *, metric="levenshtein", **params))]
pub fn similarity(
    a: &Bound<'_, PyAny>,
    b: &Bound<'_, PyAny>,
    metric: &str,
    params: Option<&Bound<'_, PyDict>>,
) -> PyResult<f64> {
    let (definition, is_plain) = (string_metric(metric)?, params.is_none());
    let mut params = params.map_or(Ok(Params::default()), read_params)?;
    let scratch = Scratch::holding(a, b, (!is_plain).then_some(&params))?;
    if is_plain
        && definition.names[0] == LEVENSHTEIN.names[0]
        && let Some(distance) = scratch.count_quickly(f64::INFINITY, false, true)
    {
        scratch.put_back();
        return Ok(1.0 - distance);
    }
    if definition.parameters.contains(&"normalize") {
        params = params.with("normalize", Value::Bool(true));
    }
    let mut metric = definition.with(&params, false).map_err(refusal)?;
    let (mut both, is_short) = (Strings::default(), scratch.is_short());
    for text in [&scratch.a, &scratch.b] {
        both.try_push(Some(text)).map_err(to_python)?;
    }
    scratch.put_back();
    let patterns = Patterns::Strings(&both);
    metric.check(patterns, "").map_err(|fault| refusal_of("(a, b)", fault))?;
    if let Some(learner) = metric.learner() {
        let summary = learner.summarise(patterns, 0..2, &Run::inline()).map_err(to_python)?;
        let learnt = learner.learn(summary, "a and b", &Run::inline()).map_err(refusal)?;
        metric = definition.with(&params.updated(&learnt), true).map_err(refusal)?;
    }
    let measure = |run: &Run| Pair::measure_rows(&*metric, patterns, [0, 1], run);
    Ok(1.0
        - if is_short {
            measure(&Run::inline()).map_err(to_python)?
        } else {
            detached(a.py(), Some(1), None, measure)?
        })
}

fn string_metric(name: &str) -> PyResult<&'static Definition> {
    let all = || registry::METRICS.iter().filter(|metric| metric.kind == registry::Kind::Strings);
    let found = all().find(|metric| metric.names.iter().any(|own| own.eq_ignore_ascii_case(name)));
    found.ok_or_else(|| {
        let known = Vec::from_iter(all().map(|metric| metric.names[0])).join(", ");
        PyValueError::new_err(format!("unknown metric '{name}' for strings; use {known}"))
    })
}

/// Refuses any keyword that is no fold option.
#[inline]
fn fold_options(given: Option<&Bound<'_, PyDict>>) -> PyResult<Params> {
    let Some(given) = given else { return Ok(Params::default()) };
    let options = read_params(given)?;
    if let Some((name, _)) = options.iter().find(|(name, _)| !FOLD_OPTIONS.contains(name)) {
        return Err(PyTypeError::new_err(format!("unexpected keyword argument '{name}'")));
    }
    Ok(options)
}

#[inline]
fn as_number(py: Python<'_>, distance: f64, is_whole: bool) -> PyResult<Bound<'_, PyAny>> {
    if is_whole && distance <= Costs::MAX_WHOLE {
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
