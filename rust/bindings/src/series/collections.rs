//! Work on whole collections of series: tuning a band, and averaging.

use numpy::{IntoPyArray, PyReadonlyArray1};
use patternkit_core::kernels::elastic::{ElasticScan, summarize};
use patternkit_core::metric::elastic::ElasticMetric;
use patternkit_core::series;
use pyo3::prelude::*;

use crate::metric::Metric;
use crate::runtime::{Settings, detached};
use crate::series_arrays::{Array, SeriesArrays, transformed, view_series};

#[pyfunction]
pub fn band_mistakes<'py>(
    py: Python<'py>,
    metric: &Metric,
    series: SeriesArrays,
    labels: PyReadonlyArray1<i64>,
    widest: usize,
    settings: Settings,
) -> PyResult<Array<'py, i64>> {
    let Settings(_, n_jobs, progress) = settings;
    let (metric, labels): (&ElasticMetric, _) = (metric.downcast()?, labels.as_slice()?);
    let mistakes = view_series(py, &series, |all| {
        detached(py, n_jobs, progress.as_ref(), |run| {
            let mut owner = None;
            let all = transformed(metric, all, &mut owner, run)?;
            let (summaries, elastic) = (summarize(&all, run)?, metric.elastic(all.steps.columns));
            let scan =
                ElasticScan { queries: all, targets: all, summaries: Some(&summaries), elastic };
            series::band_mistakes(&scan, labels, widest, run)
        })
    })?;
    Ok(mistakes.into_pyarray(py))
}

/// The next centres, flat, and the distance of each series from the centre that owns it.
#[pyfunction]
pub fn aligned_means<'py>(
    py: Python<'py>,
    metric: &Metric,
    series: SeriesArrays,
    owners: PyReadonlyArray1<usize>,
    centers: SeriesArrays,
    n_jobs: Option<isize>,
) -> PyResult<(Array<'py, f64>, Array<'py, f64>)> {
    let (metric, owners): (&ElasticMetric, _) = (metric.downcast()?, owners.as_slice()?);
    let (means, distances) = view_series(py, &series, |all| {
        view_series(py, &centers, |centers| {
            detached(py, n_jobs, None, |run| {
                let mut owned = (None, None);
                let all = transformed(metric, all, &mut owned.0, run)?;
                let centers = transformed(metric, centers, &mut owned.1, run)?;
                series::aligned_means(
                    &all,
                    owners,
                    &centers,
                    &metric.elastic(all.steps.columns),
                    run,
                )
            })
        })
    })?;
    Ok((means.into_pyarray(py), distances.into_pyarray(py)))
}
