//! One pair of series: its distance and its path, with short cuts for short series.

use numpy::{Element, IntoPyArray, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use patternkit_core::data::{Matrix, Patterns, Series, Values};
use patternkit_core::error::Result;
use patternkit_core::kernels::elastic::{Band, Cost, Elastic, Pair, Path, Warping, read_series};
use patternkit_core::kernels::screen::all_finite;
use patternkit_core::metric::elastic::ElasticMetric;
use patternkit_core::metric::{Metric as _, registry};
use patternkit_core::runtime::{Run, memory};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList};

use crate::metric::Metric;
use crate::params::read_params;
use crate::runtime::{as_cutoff, detached, to_python};
use crate::series_arrays::{Array, SeriesArrays, transformed, view_series};

/// Series of up to this many values take about a millisecond at most, and keep the GIL.
const MAX_QUICK_VALUES: usize = 1 << 10;

/// Plain DTW of two short series, or `None` if any argument needs a closer look.
#[pyfunction]
pub fn quick_dtw(
    a: &Bound<'_, PyAny>,
    b: &Bound<'_, PyAny>,
    band: Option<&Bound<'_, PyAny>>,
    max_distance: Option<&Bound<'_, PyAny>>,
) -> Option<f64> {
    let band = match band {
        Some(steps) => Band::Steps(steps.cast_exact::<PyInt>().ok()?.extract().ok()?),
        None => Band::NONE,
    };
    let cutoff = as_cutoff(max_distance, "max_distance").ok()?;
    let ([rows, columns], channels) = short_pair(a, b)?;
    let elastic = &Elastic::warping(Warping { cost: Cost::Squared, penalty: 0.0 }, band, channels);
    let pair = Pair { rows: &rows, columns: &columns, elastic };
    within(Run::inline().alone(|checkpoint| pair.distance(cutoff, checkpoint)).ok()?, cutoff).ok()
}

/// Like `quick_dtw`, for any elastic distance and parameters.
#[pyfunction]
pub fn quick_elastic(
    a: &Bound<'_, PyAny>,
    b: &Bound<'_, PyAny>,
    name: &str,
    params: &Bound<'_, PyDict>,
    max_distance: Option<&Bound<'_, PyAny>>,
) -> Option<f64> {
    let cutoff = as_cutoff(max_distance, "max_distance").ok()?;
    let (values, channels) = short_pair(a, b)?;
    let metric = registry::named(name).next()?.with(&read_params(params).ok()?, false).ok()?;
    let metric: &ElasticMetric = (&*metric as &dyn std::any::Any).downcast_ref()?;
    let offsets = values.each_ref().map(|values| [0, values.len() / channels]);
    let series = [0, 1].map(|side| {
        let (values, offsets) = (Values::F64(&values[side]), &offsets[side]);
        Series { steps: Matrix { values, rows: offsets[1], columns: channels }, offsets }
    });
    series.iter().try_for_each(|&each| metric.check(Patterns::Series(each), "")).ok()?;
    let run = &Run::inline();
    within(with_pair(metric, series, run, |pair| pair.distance_together(cutoff, run)).ok()?, cutoff)
        .ok()
}

fn short_pair(a: &Bound<'_, PyAny>, b: &Bound<'_, PyAny>) -> Option<([Vec<f64>; 2], usize)> {
    let (rows, channels) = short_series(a)?;
    let (columns, _) = short_series(b).filter(|&(_, own)| own == channels)?;
    Some(([rows, columns], channels))
}

/// The values and the number of channels of a short, finite series in one of the commonest forms.
fn short_series(series: &Bound<'_, PyAny>) -> Option<(Vec<f64>, usize)> {
    let (values, channels) = short_array::<f64>(series)
        .or_else(|| short_array::<f32>(series))
        .or_else(|| Some((short_list(series)?, 1)))?;
    (all_finite(&values) && !values.is_empty()).then_some((values, channels))
}

fn short_array<T: Element + Copy + Into<f64>>(
    series: &Bound<'_, PyAny>,
) -> Option<(Vec<f64>, usize)> {
    let array = series.cast_exact::<PyArrayDyn<T>>().ok()?;
    let channels = match *array.shape() {
        [_] => 1,
        // With fewer steps than channels, the layout is in doubt.
        [steps, channels] if steps >= channels => channels,
        _ => return None,
    };
    if array.len() > MAX_QUICK_VALUES || !array.is_c_contiguous() {
        return None;
    }
    // A copy costs less than registering a borrow.
    Some((array.to_vec().ok()?.into_iter().map(Into::into).collect(), channels))
}

fn short_list(series: &Bound<'_, PyAny>) -> Option<Vec<f64>> {
    let list = series.cast_exact::<PyList>().ok().filter(|list| list.len() <= MAX_QUICK_VALUES)?;
    let as_float = |item: Bound<'_, PyAny>| match item.cast::<PyFloat>() {
        Ok(float) => Some(float.value()),
        Err(_) => Some(item.cast_exact::<PyInt>().ok()?.extract::<i32>().ok()?.into()),
    };
    list.iter().map(as_float).collect()
}

fn within(distance: f64, cutoff: f64) -> PyResult<f64> {
    if distance > cutoff {
        Ok(f64::INFINITY)
    } else if distance == f64::INFINITY {
        Err(PyValueError::new_err("the distance is too large for float64; scale the data down"))
    } else {
        Ok(distance)
    }
}

/// Acts on the transformed pair. A series is copied only if it must be.
fn with_pair<R>(
    metric: &ElasticMetric,
    [a, b]: [Series; 2],
    run: &Run,
    action: impl FnOnce(Pair) -> Result<R>,
) -> Result<R> {
    fn values<'a>(series: &Series<'a>, copy: &'a mut Vec<f64>) -> Result<&'a [f64]> {
        if let Values::F64(values) = series.steps.values {
            return Ok(values);
        }
        read_series(series, 0, copy)?;
        Ok(copy)
    }
    let (mut owned, mut copies) = ((None, None), (Vec::new(), Vec::new()));
    let rows = values(&transformed(metric, a, &mut owned.0, run)?, &mut copies.0)?;
    let columns = values(&transformed(metric, b, &mut owned.1, run)?, &mut copies.1)?;
    action(Pair { rows, columns, elastic: &metric.elastic(a.steps.columns) })
}

fn detached_with_pair<R: Send>(
    py: Python<'_>,
    metric: &ElasticMetric,
    [a, b]: [SeriesArrays; 2],
    n_jobs: Option<isize>,
    action: impl FnOnce(Pair, &Run) -> Result<R> + Send,
) -> PyResult<R> {
    view_series(py, &a, |a| {
        view_series(py, &b, |b| {
            detached(py, n_jobs, None, |run| {
                with_pair(metric, [a, b], run, |pair| action(pair, run))
            })
        })
    })
}

#[pyfunction]
pub fn elastic_distance(
    py: Python<'_>,
    metric: &Metric,
    a: SeriesArrays,
    b: SeriesArrays,
    cutoff: f64,
    n_jobs: Option<isize>,
) -> PyResult<f64> {
    let measure = |pair: Pair, run: &Run| pair.distance_together(cutoff, run);
    within(detached_with_pair(py, metric.downcast()?, [a, b], n_jobs, measure)?, cutoff)
}

/// The two steps of each pair of the path in turn, and its distance.
#[pyfunction]
pub fn elastic_path<'py>(
    py: Python<'py>,
    metric: &Metric,
    a: SeriesArrays,
    b: SeriesArrays,
    n_jobs: Option<isize>,
) -> PyResult<(Array<'py, i64>, f64)> {
    let (metric, mut path): (&ElasticMetric, _) = (metric.downcast()?, Path::default());
    let find = |pair: Pair, run: &Run| {
        (pair.elastic.tables == 1).then(|| path.find_together(&pair, run)).transpose()
    };
    let distance = detached_with_pair(py, metric, [a, b], n_jobs, find)?.ok_or_else(|| {
        PyValueError::new_err(
            "this distance aligns each channel on its own, so a and b have no one path; \
             pass one channel at a time",
        )
    })?;
    let steps = path.cells.as_flattened().iter().map(|at| (at + metric.dropped_steps()) as i64);
    let steps = memory::collect(steps).map_err(to_python)?;
    Ok((steps.into_pyarray(py), within(distance, f64::INFINITY)?))
}
