//! Time series: one pair, summaries for a search, search within a series, tuning and averaging.

use numpy::{
    Element, IntoPyArray, PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArray1,
    PyReadwriteArray1, PyUntypedArrayMethods,
};
use patternkit_core::data::Series;
use patternkit_core::kernels::elastic::{self, Band, Cost, Dtw, Pair, Path, Summary};
use patternkit_core::kernels::screen::all_finite;
use patternkit_core::runtime::Run;
use patternkit_core::series;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyList};

use crate::arrays::FloatArray;
use crate::runtime::{as_cutoff, detached, to_python};
use crate::scan::Settings;

/// Series of up to this many values take under a millisecond, and keep the GIL.
const MAX_QUICK_VALUES: usize = 1 << 10;

/// The steps of all series end to end, and where each series starts.
pub type SeriesArrays = (FloatArray, Py<PyArray1<usize>>);
type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// A band in steps, a band as a fraction, and whether the cost is the absolute difference.
#[derive(FromPyObject, Clone, Copy)]
pub struct Warping(Option<usize>, Option<f64>, bool);

impl From<Warping> for elastic::Warping {
    fn from(Warping(steps, fraction, is_absolute): Warping) -> Self {
        let band = steps.map(Band::Steps).or(fraction.map(Band::Fraction)).unwrap_or(Band::NONE);
        Self { band, cost: if is_absolute { Cost::Absolute } else { Cost::Squared } }
    }
}

pub fn view_series<R>(
    py: Python<'_>,
    (steps, offsets): &SeriesArrays,
    action: impl FnOnce(Series) -> PyResult<R>,
) -> PyResult<R> {
    let offsets: PyReadonlyArray1<usize> = offsets.extract(py)?;
    let offsets = offsets.as_slice()?;
    steps.view(py, |steps| action(Series { steps, offsets }))
}

/// The summaries that `summarize_series` wrote into a flat array.
pub fn as_summaries<'a>(array: &'a PyReadonlyArray1<f64>) -> PyResult<&'a [Summary]> {
    Ok(array.as_slice()?.as_chunks().0)
}

#[pyfunction]
pub fn summarize_series(
    py: Python<'_>,
    series: SeriesArrays,
    mut out: PyReadwriteArray1<f64>,
    n_jobs: Option<isize>,
) -> PyResult<()> {
    let out = out.as_slice_mut()?.as_chunks_mut().0;
    view_series(py, &series, |series| {
        detached(py, n_jobs, None, |run| elastic::summarize(&series, out, run))
    })
}

/// The distance of two short series, or `None` if any argument needs a closer look.
#[pyfunction]
pub fn quick_dtw(
    a: &Bound<'_, PyAny>,
    b: &Bound<'_, PyAny>,
    band: Option<&Bound<'_, PyAny>>,
    band_fraction: Option<&Bound<'_, PyAny>>,
    is_absolute: bool,
    max_distance: Option<&Bound<'_, PyAny>>,
) -> Option<f64> {
    let warping = match (band, band_fraction) {
        (None, None) => Warping(None, None, is_absolute),
        (Some(steps), None) => {
            Warping(Some(steps.cast_exact::<PyInt>().ok()?.extract().ok()?), None, is_absolute)
        }
        (None, Some(share)) => {
            let share = share.cast::<PyFloat>().ok()?.value();
            (0.0..=1.0).contains(&share).then_some(Warping(None, Some(share), is_absolute))?
        }
        (Some(_), Some(_)) => return None,
    };
    let cutoff = as_cutoff(max_distance, "max_distance").ok()?;
    let (rows, channels) = short_series(a)?;
    let (columns, _) = short_series(b).filter(|&(_, own)| own == channels)?;
    let pair = Pair { rows: &rows, columns: &columns, channels, warping: warping.into() };
    let distance = Run::inline().alone(|checkpoint| pair.distance(cutoff, checkpoint)).ok()?;
    within(distance, cutoff).ok()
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
        [_, channels] => channels,
        _ => return None,
    };
    if array.len() > MAX_QUICK_VALUES || !array.is_c_contiguous() {
        return None;
    }
    let array = array.try_readonly().ok()?;
    Some((array.as_slice().ok()?.iter().map(|&value| value.into()).collect(), channels))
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

fn with_pair<R>(
    py: Python<'_>,
    series: [FloatArray; 2],
    warping: Warping,
    action: impl FnOnce(Pair) -> PyResult<R>,
) -> PyResult<R> {
    let (mut rows, mut columns) = (Vec::new(), Vec::new());
    series[0].view(py, |a| {
        series[1].view(py, |b| {
            let (rows, columns) = (a.widened(&mut rows), b.widened(&mut columns));
            action(Pair { rows, columns, channels: a.columns, warping: warping.into() })
        })
    })
}

#[pyfunction]
pub fn warp_distance(
    py: Python<'_>,
    a: FloatArray,
    b: FloatArray,
    warping: Warping,
    cutoff: f64,
    n_jobs: Option<isize>,
) -> PyResult<f64> {
    with_pair(py, [a, b], warping, |pair| {
        within(detached(py, n_jobs, None, |run| pair.distance_together(cutoff, run))?, cutoff)
    })
}

/// The row and column of each cell of the path in turn, and its distance.
#[pyfunction]
pub fn warp_path(
    py: Python<'_>,
    a: FloatArray,
    b: FloatArray,
    warping: Warping,
    n_jobs: Option<isize>,
) -> PyResult<(Array<'_, i64>, f64)> {
    let mut path = Path::default();
    let distance = with_pair(py, [a, b], warping, |pair| {
        within(detached(py, n_jobs, None, |run| path.find_together(&pair, run))?, f64::INFINITY)
    })?;
    let cells: Vec<_> = path.cells.into_flattened().into_iter().map(|at| at as i64).collect();
    Ok((cells.into_pyarray(py), distance))
}

#[pyfunction]
pub fn band_mistakes<'py>(
    py: Python<'py>,
    series: SeriesArrays,
    summaries: PyReadonlyArray1<f64>,
    labels: PyReadonlyArray1<i64>,
    warping: Warping,
    widest: usize,
    settings: Settings,
) -> PyResult<Array<'py, i64>> {
    let Settings(_, n_jobs, progress) = settings;
    let (summaries, labels) = (Some(as_summaries(&summaries)?), labels.as_slice()?);
    let mistakes = view_series(py, &series, |all| {
        let dtw = Dtw { queries: all, targets: all, summaries, warping: warping.into() };
        detached(py, n_jobs, progress.as_ref(), |run| {
            series::band_mistakes(&dtw, labels, widest, run)
        })
    })?;
    Ok(mistakes.into_pyarray(py))
}

/// The next average, flat, and the distance of each series from `center`.
#[pyfunction]
pub fn aligned_means<'py>(
    py: Python<'py>,
    series: SeriesArrays,
    center: PyReadonlyArray1<f64>,
    warping: Warping,
    n_jobs: Option<isize>,
) -> PyResult<(Array<'py, f64>, Array<'py, f64>)> {
    let center = center.as_slice()?;
    let (means, distances) = view_series(py, &series, |all| {
        detached(py, n_jobs, None, |run| series::aligned_means(&all, center, warping.into(), run))
    })?;
    Ok((means.into_pyarray(py), distances.into_pyarray(py)))
}

/// A search within one series, which is fed to it in pieces.
#[pyclass(module = "patternkit._native")]
pub struct WindowFinder(Option<series::Finder>);

#[pymethods]
impl WindowFinder {
    #[new]
    fn new(
        py: Python<'_>,
        query: FloatArray,
        warping: Warping,
        normalize: bool,
        k: Option<usize>,
        radius: f64,
    ) -> PyResult<Self> {
        let k = k.unwrap_or(usize::MAX);
        query.view(py, |query| {
            Ok(Self(Some(series::Finder::new(&query, warping.into(), normalize, k, radius))))
        })
    }

    fn feed(&mut self, py: Python<'_>, piece: FloatArray, n_jobs: Option<isize>) -> PyResult<()> {
        let finder = self.0.as_mut().ok_or_else(finished)?;
        piece.view(py, |piece| detached(py, n_jobs, None, |run| finder.feed(&piece, run)))
    }

    /// The starts and the distances.
    fn finish<'py>(&mut self, py: Python<'py>) -> PyResult<(Array<'py, i64>, Array<'py, f64>)> {
        let found = self.0.take().ok_or_else(finished)?.finish().map_err(to_python)?;
        let (starts, distances): (Vec<_>, Vec<_>) =
            found.iter().map(|hit| (hit.id as i64, hit.distance)).unzip();
        Ok((starts.into_pyarray(py), distances.into_pyarray(py)))
    }
}

fn finished() -> PyErr {
    PyValueError::new_err("the search has finished")
}
