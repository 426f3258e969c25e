//! Runs core work without the GIL, while listening for Ctrl-C and reporting progress.

use std::sync::OnceLock;

use patternkit_core::error::{Error, IdError, Result};
use patternkit_core::runtime::{self, Checkpoint, Run, memory, simd};
use pyo3::exceptions::{PyKeyError, PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyInt;

/// Strings this short take about a millisecond at most, too little to release the GIL for.
pub const MAX_INLINE_LEN: usize = 1024;

/// What every driver takes: the cutoff, `n_jobs` and a function that hears of progress.
#[derive(FromPyObject)]
pub struct Settings(pub f64, pub Option<isize>, pub Option<Py<PyAny>>);

/// `progress` is called now and then with the share of the work that is done.
pub fn detached<R: Send>(
    py: Python<'_>,
    n_jobs: Option<isize>,
    progress: Option<&Py<PyAny>>,
    work: impl FnOnce(&Run) -> Result<R> + Send,
) -> PyResult<R> {
    memory::require_headroom().map_err(to_python)?;
    let interruption = OnceLock::new();
    let watcher = |done: f64| {
        // An interpreter that is shutting down cannot be entered, and wants no result.
        let outcome = Python::try_attach(|py| {
            py.check_signals()?;
            progress.map_or(Ok(()), |progress| progress.call1(py, (done,)).map(drop))
        });
        outcome.is_some_and(|outcome| outcome.map_err(|error| interruption.set(error)).is_ok())
    };
    let run = Run::new(n_jobs, &watcher);
    let outcome = py.detach(|| work(&run));
    match interruption.into_inner() {
        Some(error) => Err(error),
        None => outcome.map_err(to_python),
    }
}

/// Does work on this thread, and keeps the GIL if it is short.
#[inline(always)]
pub fn run_alone<R: Send>(
    py: Python<'_>,
    is_short: bool,
    work: impl FnOnce(&mut Checkpoint) -> Result<R> + Send,
) -> PyResult<R> {
    if is_short {
        Run::inline().alone(work).map_err(to_python)
    } else {
        detached(py, Some(1), None, |run| run.alone(work))
    }
}

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::Overflow { query, target } => crate::rows::of_pair(query, target, &error),
        Error::Id(IdError::Unknown(_)) => PyKeyError::new_err(error.to_string()),
        Error::Id(_) => PyValueError::new_err(error.to_string()),
        Error::TooManyMatches { .. } | Error::OutOfMemory { .. } => {
            PyMemoryError::new_err(error.to_string())
        }
        Error::Stopped => PyRuntimeError::new_err(error.to_string()),
    }
}

/// Checks a cutoff or radius. `None` is no cutoff, and becomes infinity.
#[pyfunction]
pub fn as_cutoff(value: Option<&Bound<'_, PyAny>>, name: &str) -> PyResult<f64> {
    let Some(value) = value else { return Ok(f64::INFINITY) };
    // An int is read directly: the general route would first make a float object of it.
    let whole = value.cast_exact::<PyInt>().ok().and_then(|value| value.extract::<i64>().ok());
    match whole.map_or_else(|| value.extract::<f64>(), |whole| Ok(whole as f64)) {
        // Some searches compare bit patterns, in which -0.0 is not zero.
        Ok(cutoff) if cutoff >= 0.0 => Ok(cutoff.abs()),
        Ok(_) => Err(PyValueError::new_err(format!("{name} must be 0 or more, not {value}"))),
        Err(_) => {
            Err(PyTypeError::new_err(format!("{name} must be one real number, not {value:?}")))
        }
    }
}

/// Raises `MemoryError` unless this many more bytes fit in the memory budget.
#[pyfunction]
pub fn require_memory(size: f64) -> PyResult<()> {
    memory::require(size as usize).map_err(to_python)
}

#[pyfunction]
pub fn cap_default_threads(cap: usize) {
    runtime::cap_default_threads(cap);
}

/// The number of threads that `n_jobs=None` stands for.
#[pyfunction]
pub fn default_threads() -> usize {
    Run::new(None, &|_| true).threads_for(f64::INFINITY)
}

/// The SIMD level that the kernels use.
///
/// Returns
/// -------
/// str
///     Its name, such as ``"avx2"``.
///
/// Examples
/// --------
/// >>> simd_level() in simd_levels()
/// True
#[pyfunction]
pub fn simd_level() -> &'static str {
    simd::name()
}

/// The SIMD levels that this CPU has.
///
/// Returns
/// -------
/// list of str
///     Their names, widest first.
///
/// Examples
/// --------
/// >>> len(simd_levels()) >= 1
/// True
#[pyfunction]
pub fn simd_levels() -> Vec<&'static str> {
    simd::available()
}

/// Make the whole process use a SIMD level. This is for tests and benchmarks.
///
/// Parameters
/// ----------
/// level : str
///     One of `simd_levels`.
///
/// Examples
/// --------
/// >>> set_simd_level(simd_levels()[0])
#[pyfunction]
pub fn set_simd_level(level: &str) -> PyResult<()> {
    if simd::force(level) {
        return Ok(());
    }
    Err(PyValueError::new_err(format!(
        "level must be one of {:?} on this CPU, not {level:?}",
        simd::available()
    )))
}
