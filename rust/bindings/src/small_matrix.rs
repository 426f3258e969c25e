//! Whole matrices in one call, for input so small that checking it in Python would take longer.
//!
//! Each function gives `None` for anything large or unusual, and leaves errors to the general route.

use numpy::{PyArray2, PyArrayMethods, PyUntypedArray};
use patternkit_core::data::{self, Matrix, Values};
use patternkit_core::kernels::Scan;
use patternkit_core::kernels::edit::{Costs, Edit, Packed, Substitutions};
use patternkit_core::kernels::screen::all_finite;
use patternkit_core::kernels::vector::{Metric, Space, Vectors};
use patternkit_core::runtime::Run;
use patternkit_core::search::{self, Cell, Layout};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use crate::arrays::FloatArray;
use crate::strings::read_code_points;
use crate::vector::as_metric;

/// Up to these sizes a matrix takes a tenth of a millisecond at most: no threads, and no GIL release.
const MAX_TERMS: usize = 1 << 16;
const MAX_STRINGS: usize = 64;
const MAX_STRING_LEN: usize = 64;

/// `metric` is a kind and an order.
#[pyfunction]
pub fn small_vector_matrix<'py>(
    a: &Bound<'py, PyAny>,
    b: &Bound<'py, PyAny>,
    metric: (Bound<'py, PyString>, f64),
) -> Option<Bound<'py, PyArray2<f64>>> {
    // A subclass may be masked.
    let plain = |array: &Bound<'py, PyAny>| {
        array.cast_exact::<PyUntypedArray>().ok()?.extract::<FloatArray>().ok()
    };
    let (py, a, b) = (a.py(), plain(a)?, plain(b)?);
    let metric = as_metric(metric.0.to_str().ok()?, metric.1, None).ok()?;
    a.view(py, |queries| b.view(py, |targets| Ok(vector_matrix(py, metric, queries, targets))))
        .ok()?
}

#[pyfunction]
pub fn small_string_matrix<'py>(
    a: &Bound<'py, PyAny>,
    b: &Bound<'py, PyAny>,
) -> Option<Bound<'py, PyArray2<i32>>> {
    let (queries, targets) = (&short_strings(a)?, &short_strings(b)?);
    let packed = &Packed::new(targets, 1, &Run::inline()).ok()?;
    let costs = &Costs::new([1.0; 3], None, Substitutions::default(), false);
    filled(a.py(), &Edit { queries, targets, packed, costs }, [queries.count(), targets.count()])
}

fn vector_matrix<'py>(
    py: Python<'py>,
    metric: Metric,
    queries: Matrix,
    targets: Matrix,
) -> Option<Bound<'py, PyArray2<f64>>> {
    let (features, is_cosine) = (queries.columns, matches!(metric, Metric::Cosine { .. }));
    let is_clean = |matrix: Matrix| match matrix.values {
        Values::F32(values) => are_clean(values, features, is_cosine),
        Values::F64(values) => are_clean(values, features, is_cosine),
    };
    let is_small =
        (1..=MAX_TERMS).contains(&(queries.rows * features).saturating_mul(targets.rows));
    if !(is_small && features == targets.columns && is_clean(queries) && is_clean(targets)) {
        return None;
    }
    // Only the cosine has no tiles without what a space learns from its targets.
    let space = &if is_cosine {
        Space::new(metric, &targets)
    } else {
        Space::without_targets(metric, features)
    };
    filled(py, &Vectors { space, queries, targets }, [queries.rows, targets.rows])
}

fn are_clean<T: Copy + Into<f64>>(values: &[T], features: usize, needs_direction: bool) -> bool {
    let has_direction = |row: &[T]| row.iter().any(|&value| value.into() != 0.0);
    all_finite(values) && (!needs_direction || values.chunks(features).all(has_direction))
}

fn short_strings(items: &Bound<'_, PyAny>) -> Option<data::Strings> {
    let items = items.cast_exact::<PyList>().ok().filter(|items| items.len() <= MAX_STRINGS)?;
    let (mut strings, mut symbols) =
        (data::Strings::default(), Vec::with_capacity(MAX_STRING_LEN + 1));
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
    scan: &dyn Scan,
    shape: [usize; 2],
) -> Option<Bound<'py, PyArray2<T>>> {
    let out = PyArray2::zeros(py, shape, false);
    let mut cells = out.try_readwrite().ok()?;
    search::fill(scan, Layout::Rows, f64::INFINITY, cells.as_slice_mut().ok()?, &Run::inline())
        .ok()?;
    drop(cells);
    Some(out)
}
