//! The distance and the alignment of one pair of strings, with as little overhead as can be.

use std::hint::select_unpredictable;

use patternkit_core::data::{Patterns, Strings};
use patternkit_core::kernels::edit::{Costs, Rule, Short};
use patternkit_core::metric::levenshtein::LEVENSHTEIN;
use patternkit_core::metric::{Definition, FOLD_OPTIONS, Pair, Params, Value, registry};
use patternkit_core::runtime::Run;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyByteArray, PyBytes, PyDict, PyString, PyTuple, PyType};
use pyo3::{IntoPyObjectExt, ffi};

use crate::costs::CostArguments;
use crate::folding::fold_text;
use crate::pair_scratch::{Scratch, with_short};
use crate::params::{read_params, refusal, refusal_of};
use crate::runtime::{as_cutoff, detached, run_alone, to_python};

/// The least total cost of the edits that turn `a` into `b`.
///
/// Parameters
/// ----------
/// a, b : str, bytes or sequence of hashable tokens
///     The string to edit, and the string that results.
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
///     The distance, or None if it is greater than `max_distance`.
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
    let cutoff =
        max_distance.map_or(Ok(f64::INFINITY), |_| as_cutoff(max_distance, "max_distance"))?;
    let flags = [fold_case, fold_accents, fold_unicode, fold_punctuation, sort_words];
    let (is_folded, arguments) =
        (flags != [false; 5], CostArguments { weights, substitutions, transpose, normalize });
    let quick = match arguments.plain().filter(|_| !is_folded) {
        Some(([1, 1, 1], transposes, _)) => with_short(a, b, |longer, shorter, _| {
            count_edits(longer, shorter, Rule::of_edits(transposes), normalize)
        }),
        Some(([insert, delete, substitute], false, false)) => {
            with_short(a, b, |longer, shorter, is_in_order| {
                let (insert, delete) =
                    select_unpredictable(is_in_order, (insert, delete), (delete, insert));
                longer.cost_to(shorter, [insert, delete, substitute]) as f64
            })
        }
        _ => None,
    };
    let (distance, is_whole) = if let Some(distance) = quick {
        (distance, !normalize)
    } else {
        let folding = is_folded.then(|| flagged_options(flags));
        let mut scratch = Scratch::holding(a, b, folding.as_ref())?;
        scratch.latest.update(arguments, folding)?;
        let outcome = (scratch.measure(py, cutoff)?, scratch.latest.costs.are_whole());
        scratch.put_back();
        outcome
    };
    if distance > cutoff { Ok(py.None().into_bound(py)) } else { as_number(py, distance, is_whole) }
}

#[inline(always)]
fn count_edits(longer: &Short, shorter: &Short, rule: Rule, normalize: bool) -> f64 {
    let count = f64::from(longer.edits_to(shorter, rule) as u32);
    if normalize { count / longer.symbols().len().max(1) as f64 } else { count }
}

#[cold]
fn flagged_options(flags: [bool; 5]) -> Params {
    let options = FOLD_OPTIONS.into_iter().zip(flags);
    options.fold(Params::default(), |params, (name, flag)| params.with(name, Value::Bool(flag)))
}

/// A cheapest edit script from `a` to `b`, found in linear memory.
///
/// Parameters
/// ----------
/// a, b : str, bytes or sequence of hashable tokens
///     The string to edit, and the string that results.
/// weights, substitutions, transpose
///     The costs, as in `levenshtein`.
/// fold_case, fold_accents, fold_unicode, fold_punctuation, sort_words : bool
///     What to ignore, as in `join`.
///
/// Returns
/// -------
/// Alignment
///     Of the folded strings, if any fold option is set.
///
/// Examples
/// --------
/// >>> alignment = align("kitten", "sitting")
/// >>> alignment.distance, alignment.cigar
/// (3, '1X3=1X1=1D')
/// >>> print(alignment)
/// kitten-
/// .|||.|
/// sitting
#[pyfunction]
#[pyo3(signature = (a, b, *, weights=None, substitutions=None, transpose=None,
    fold_case=false, fold_accents=false, fold_unicode=false, fold_punctuation=false, sort_words=false))]
#[allow(clippy::too_many_arguments)]
pub fn align<'py>(
    mut a: Bound<'py, PyAny>,
    mut b: Bound<'py, PyAny>,
    weights: Option<&Bound<'py, PyAny>>,
    substitutions: Option<&Bound<'py, PyAny>>,
    transpose: Option<&Bound<'py, PyAny>>,
    fold_case: bool,
    fold_accents: bool,
    fold_unicode: bool,
    fold_punctuation: bool,
    sort_words: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, flags) =
        (a.py(), [fold_case, fold_accents, fold_unicode, fold_punctuation, sort_words]);
    let options = (flags != [false; 5]).then(|| flagged_options(flags));
    if let Some(folding) = &options {
        (a, b) = (fold_text(a, "a", folding)?, fold_text(b, "b", folding)?);
    }
    let mut scratch = Scratch::holding(&a, &b, None)?;
    let arguments = CostArguments { weights, substitutions, transpose, normalize: false };
    scratch.latest.update(arguments, options)?;
    let (is_short, Scratch { a: from, b: to, latest, aligner, .. }) =
        (scratch.is_short(), &mut *scratch);
    let costs = &latest.costs;
    let (distance, script) =
        run_alone(py, is_short, |checkpoint| aligner.align(costs, from, to, checkpoint))?;
    let distance = costs.finish(distance, f64::INFINITY, from.len(), to.len());
    let distance = as_number(py, distance, costs.are_whole())?;
    let script = PyString::from_bytes(py, script)?;
    scratch.put_back();
    if !(a.is_exact_instance_of::<PyString>() && b.is_exact_instance_of::<PyString>()) {
        return new_alignment((frozen(a)?, frozen(b)?, distance, script).into_pyobject(py)?);
    }
    let alignment = new_alignment((a, b, distance, script).into_pyobject(py)?)?;
    // SAFETY: it is a live tuple. One of strings and a number is in no cycle, but Python's collector
    // learns that only of exact tuples, and would visit this one again and again.
    unsafe { ffi::PyObject_GC_UnTrack(alignment.as_ptr().cast()) };
    Ok(alignment)
}

/// A string that its owner cannot change.
#[inline]
fn frozen(string: Bound<'_, PyAny>) -> PyResult<Bound<'_, PyAny>> {
    let py = string.py();
    if string.is_instance_of::<PyString>() || string.is_instance_of::<PyBytes>() {
        Ok(string)
    } else if string.is_instance_of::<PyByteArray>() {
        py.get_type::<PyBytes>().call1((string,))
    } else {
        py.get_type::<PyTuple>().call1((string,))
    }
}

/// `tuple.__new__(Alignment, fields)`. The class's own constructor is written in Python, and would
/// take as long as aligning two names does.
#[inline]
fn new_alignment<'py>(fields: Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyAny>> {
    static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let py = fields.py();
    let class = CLASS.get_or_try_init(py, || alignment_class(py))?.bind(py);
    let arguments = (fields,).into_pyobject(py)?;
    // SAFETY: this slot of `tuple` is a `newfunc`. It takes a subclass of `tuple`, which `class`
    // was checked to be, and a tuple of arguments. It returns a new reference or sets an error.
    unsafe {
        let slot = ffi::PyType_GetSlot(&raw mut ffi::PyTuple_Type, ffi::Py_tp_new);
        let new = std::mem::transmute::<*mut std::ffi::c_void, ffi::newfunc>(slot);
        let made = new(class.as_type_ptr(), arguments.as_ptr(), std::ptr::null_mut());
        Bound::from_owned_ptr_or_err(py, made)
    }
}

/// It is read where it is defined, since a caller's tests may have replaced the public name.
#[cold]
fn alignment_class(py: Python<'_>) -> PyResult<Py<PyType>> {
    let class = py.import("patternkit.strings._align")?.getattr("Alignment")?;
    let class = class.cast_into::<PyType>()?;
    if !class.is_subclass_of::<PyTuple>()? {
        return Err(PyTypeError::new_err("Alignment must be a subclass of tuple"));
    }
    Ok(class.unbind())
}

/// How alike two strings are: 1 minus their normalised distance, from 0 to 1.
///
/// Parameters
/// ----------
/// a, b : str, bytes or sequence of hashable tokens
///     The two strings.
/// metric : str
///     Any metric of `join`. "tfidf" has only these two strings to learn its weights from.
/// **params
///     The parameters of the metric, such as the costs of `levenshtein`, and the fold options.
///
/// Returns
/// -------
/// float
///     1 for equal strings, and less the more they differ.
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
    let is_counted = is_plain && definition.names[0] == LEVENSHTEIN.names[0];
    let share = |longer: &_, shorter: &_, _| count_edits(longer, shorter, Rule::Edits, true);
    if is_counted && let Some(distance) = with_short(a, b, share) {
        return Ok(1.0 - distance);
    }
    let mut params = params.map_or(Ok(Params::default()), read_params)?;
    let mut scratch = Scratch::holding(a, b, (!is_plain).then_some(&params))?;
    if is_counted {
        scratch.latest.update(CostArguments { normalize: true, ..Default::default() }, None)?;
        let distance = scratch.measure(a.py(), f64::INFINITY)?;
        scratch.put_back();
        return Ok(1.0 - distance);
    }
    let (name, is_short) = (definition.names[0], scratch.is_short());
    let mut metric = match scratch.plain_metric.take_if(|(kept, _)| is_plain && *kept == name) {
        Some((_, metric)) => metric,
        None => {
            if definition.parameters.contains(&"normalize") {
                params = params.with("normalize", Value::Bool(true));
            }
            definition.with(&params, false).map_err(refusal)?
        }
    };
    let pair = [&scratch.a[..], &scratch.b];
    if let Some(distance) =
        run_alone(a.py(), is_short, |checkpoint| metric.distance_of_texts(pair, checkpoint))?
    {
        scratch.plain_metric = is_plain.then_some((name, metric));
        scratch.put_back();
        return Ok(1.0 - distance);
    }
    let mut both = Strings::default();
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

#[inline]
fn as_number(py: Python<'_>, distance: f64, is_whole: bool) -> PyResult<Bound<'_, PyAny>> {
    if is_whole && distance <= Costs::MAX_WHOLE {
        (distance as i64).into_bound_py_any(py)
    } else {
        distance.into_bound_py_any(py)
    }
}
