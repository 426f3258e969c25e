//! Whole matrices in one call, for input so small that checking it in Python would take longer.
//!
//! A short cut gives `None` for anything large or unusual, and leaves errors to the general route.

use numpy::{PyArrayDyn, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use patternkit_core::data::{self, Patterns, Values};
use patternkit_core::kernels::fold::Folding;
use patternkit_core::kernels::screen::all_finite;
use patternkit_core::kernels::vector::TINY_TERMS;
use patternkit_core::metric::{Binding, Kind, Metric, Purpose, registry};
use patternkit_core::runtime::Run;
use patternkit_core::search::{self, Cell, Layout};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};

use crate::arrays::FloatArray;
use crate::metric::fits_int32;
use crate::params::read_params;
use crate::runtime::as_cutoff;
use crate::strings::{prefetch_item, read_code_points};

/// Up to these sizes a matrix takes about a tenth of a millisecond: no threads, and no GIL release.
const MAX_TERMS: usize = TINY_TERMS;
const MAX_STRINGS: usize = 64;
const MAX_PAIRS: usize = 512;
const MAX_STRING_LEN: usize = 64;

/// `cdist` of two float arrays, or of two lists of `str`.
#[pyfunction]
pub fn small_matrix<'py>(
    a: &Bound<'py, PyAny>,
    b: &Bound<'py, PyAny>,
    name: &Bound<'py, PyAny>,
    params: &Bound<'py, PyDict>,
    max_distance: Option<&Bound<'py, PyAny>>,
) -> Option<Bound<'py, PyAny>> {
    small(a, b, name, params, max_distance, Layout::Rows)
}

/// `paired` of the same.
#[pyfunction]
pub fn small_pairs<'py>(
    a: &Bound<'py, PyAny>,
    b: &Bound<'py, PyAny>,
    name: &Bound<'py, PyAny>,
    params: &Bound<'py, PyDict>,
    max_distance: Option<&Bound<'py, PyAny>>,
) -> Option<Bound<'py, PyAny>> {
    small(a, b, name, params, max_distance, Layout::Paired)
}

/// `pdist` of one such array or list.
#[pyfunction]
pub fn small_condensed<'py>(
    a: &Bound<'py, PyAny>,
    name: &Bound<'py, PyAny>,
    params: &Bound<'py, PyDict>,
    max_distance: Option<&Bound<'py, PyAny>>,
) -> Option<Bound<'py, PyAny>> {
    small(a, a, name, params, max_distance, Layout::Condensed)
}

fn small<'py>(
    a: &Bound<'py, PyAny>,
    b: &Bound<'py, PyAny>,
    name: &Bound<'py, PyAny>,
    params: &Bound<'py, PyDict>,
    max_distance: Option<&Bound<'py, PyAny>>,
    layout: Layout,
) -> Option<Bound<'py, PyAny>> {
    let is_paired = matches!(layout, Layout::Paired);
    let kind = if a.is_exact_instance_of::<PyList>() { Kind::Strings } else { Kind::Vectors };
    let name = name.cast::<PyString>().ok()?.to_str().ok()?;
    let definition = registry::named(name).find(|metric| metric.kind == kind)?;
    let cutoff = as_cutoff(max_distance, "max_distance").ok()?;
    let py = a.py();
    let measure = |queries: Patterns, targets: Patterns| {
        let params = read_params(params).ok().filter(|params| params.get("packed").is_none())?;
        if params.iter().next().is_some() {
            Folding::new(&params).ok().filter(|&folding| folding == Folding::default())?;
        }
        // Parameters that take long to digest are left to the route that hears Ctrl-C.
        let impatient = &Run::new(Some(1), &|_| false);
        let metric = &*definition.build_watched(&params, false, impatient).ok()?;
        let suits = |side: Patterns| side.count() > 0 && metric.check(side, "").is_ok();
        (metric.learner().is_none() && suits(queries) && suits(targets)).then_some(())?;
        if fits_int32(metric, [queries.longest(), targets.longest()], cutoff) {
            filled::<i32>(py, metric, queries, targets, cutoff, layout)
        } else {
            filled::<f64>(py, metric, queries, targets, cutoff, layout)
        }
    };
    if kind == Kind::Strings {
        let most = if is_paired { MAX_PAIRS } else { MAX_STRINGS };
        return measure(
            Patterns::Strings(&short_strings(a, most)?),
            Patterns::Strings(&short_strings(b, most)?),
        );
    }
    let (a, b) = (plain_array(a)?, plain_array(b)?);
    let outcome = a.view(py, |queries| {
        b.view(py, |targets| {
            let partners = if is_paired { 1 } else { targets.rows };
            let terms = (queries.rows * queries.columns).saturating_mul(partners);
            let is_plain = (1..=MAX_TERMS).contains(&terms)
                && queries.columns == targets.columns
                && [queries, targets].iter().all(|matrix| match matrix.values {
                    Values::F32(values) => all_finite(values),
                    Values::F64(values) => all_finite(values),
                });
            Ok(is_plain.then(|| measure(Patterns::Vectors(queries), Patterns::Vectors(targets))))
        })
    });
    outcome.ok()??
}

fn plain_array(array: &Bound<'_, PyAny>) -> Option<FloatArray> {
    // A subclass may be masked.
    let array = array.cast_exact::<PyUntypedArray>().ok()?;
    if !array.is_c_contiguous() && array.len() <= MAX_TERMS {
        return array.call_method0("copy").ok()?.extract().ok();
    }
    array.extract().ok()
}

fn short_strings(items: &Bound<'_, PyAny>, most: usize) -> Option<data::Strings> {
    let items = items.cast_exact::<PyList>().ok().filter(|items| items.len() <= most)?;
    let mut strings = data::Strings::with_room(items.len(), 16 * items.len());
    (0..items.len()).for_each(|row| prefetch_item(items, row));
    let mut symbols = Vec::with_capacity(MAX_STRING_LEN + 1);
    for item in items {
        let text = item.cast_exact::<PyString>().ok()?;
        (text.code_point_len().ok()? <= MAX_STRING_LEN).then(|| symbols.clear())?;
        read_code_points(text, &mut symbols).ok()?;
        strings.push(&symbols);
    }
    Some(strings)
}

fn filled<'py, T: Cell + numpy::Element>(
    py: Python<'py>,
    metric: &dyn Metric,
    queries: Patterns,
    targets: Patterns,
    cutoff: f64,
    layout: Layout,
) -> Option<Bound<'py, PyAny>> {
    let counts = [queries.count(), targets.count()];
    let pairs = [counts[0] * (counts[0] - 1) / 2];
    let (shape, purpose) = match layout {
        Layout::Paired => ((counts[0] == counts[1]).then_some(&counts[..1])?, Purpose::Paired),
        Layout::Condensed => {
            (metric.capabilities().asymmetry.is_none().then_some(&pairs[..])?, Purpose::Condensed)
        }
        _ => (&counts[..], Purpose::SmallMatrix),
    };
    let out = PyArrayDyn::<T>::zeros(py, shape, false);
    let (mut borrowed, run) = (out.try_readwrite().ok()?, &Run::inline());
    let cells = borrowed.as_slice_mut().ok()?;
    Binding::new(metric, targets, purpose, run)
        .ok()?
        .drive(metric, Some(queries), targets, run, |scan| {
            search::fill(scan, layout, cutoff, cells, run)
        })
        .ok()?;
    drop(borrowed);
    Some(out.into_any())
}
