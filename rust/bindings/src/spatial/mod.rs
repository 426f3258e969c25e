//! The tree behind `KDTree`, `RTree` and `GeoIndex`.
//!
//! Methods that end in `_one` take a single item, and return None to leave it to the general method.

mod convert;
mod cursor;
mod shared;
mod single;

use convert::{Array, Filter, Ids, as_found, as_selection};
pub use cursor::SpatialCursor;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadwriteArrayDyn};
use patternkit_core::data::Matrix;
use patternkit_core::runtime::Run;
use patternkit_core::search::Pairs;
use patternkit_spatial::{Geometry, Index, Nearest, Selection};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
pub use shared::note_fork;
use shared::{Shared, released};
use single::{LoneRow, single_integer};

use crate::arrays::FloatArray;
use crate::metric::Metric;
use crate::runtime::as_cutoff;
use crate::scan::{Found, Settings};

/// A larger `k` goes the general way, which checks that the result fits in memory.
const MAX_LONE_K: i64 = 1 << 12;

#[pyclass(frozen, module = "patternkit._native")]
pub struct SpatialIndex {
    index: Shared,
    #[pyo3(get)]
    dim: usize,
    is_sphere: bool,
}

#[pymethods]
impl SpatialIndex {
    /// `metric` is as for `VectorTargets`. Without one, rows are (latitude, longitude).
    #[new]
    fn new(
        py: Python<'_>,
        rows: FloatArray,
        dim: usize,
        metric: Option<&Metric>,
        ids: Option<Ids>,
        next_id: i64,
        n_jobs: Option<isize>,
    ) -> PyResult<Self> {
        let is_sphere = metric.is_none();
        let geometry = match metric {
            None => Geometry::sphere(),
            Some(metric) => metric.metric.formula(dim).and_then(|own| Geometry::new(own, dim)),
        };
        let geometry = geometry.filter(|_| dim > 0).ok_or_else(|| {
            PyValueError::new_err("the metric does not suit a tree of this dimension")
        })?;
        let ids = ids.as_ref().map(Ids::as_slice).transpose()?;
        let index = rows.view(py, |rows| {
            released(py, n_jobs, None, |run| Index::new(geometry, &rows, ids, next_id, run))
        })?;
        Ok(Self { index: Shared::new(index), dim, is_sphere })
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        self.index.peek(py, Index::len)
    }

    fn bytes(&self, py: Python<'_>) -> PyResult<usize> {
        self.index.peek(py, Index::bytes)
    }

    fn fault(&self, py: Python<'_>) -> PyResult<Option<&'static str>> {
        self.index.read(py, Some(1), None, |index, _| Ok(index.fault()))
    }

    /// The ids, their rows, and the next id to be chosen.
    fn items<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Array<'py, i64>, Bound<'py, PyArray2<f64>>, i64)> {
        let (items, next_id) = self
            .index
            .read(py, Some(1), None, |index, run| Ok((index.items(run)?, index.next_id())))?;
        let rows = items.values.into_pyarray(py).reshape([items.ids.len(), items.columns])?;
        Ok((items.ids.into_pyarray(py), rows, next_id))
    }

    fn levels<'py>(&self, py: Python<'py>) -> PyResult<Vec<Array<'py, f64>>> {
        let levels = self.index.read(py, Some(1), None, |index, _| Ok(index.levels()))?;
        Ok(levels.into_iter().map(|boxes| boxes.into_pyarray(py)).collect())
    }

    fn nearest(
        &self,
        queries: FloatArray,
        filter: Option<Filter>,
        k: usize,
        mut distances: PyReadwriteArrayDyn<f64>,
        mut ids: PyReadwriteArrayDyn<i64>,
        settings: Settings,
    ) -> PyResult<()> {
        let (py, Settings(cutoff, n_jobs, progress)) = (ids.py(), settings);
        let allowed = filter.as_ref().map(Filter::allowed).transpose()?;
        let goal = Nearest { k, cutoff, allowed: allowed.as_ref() };
        let (distances, ids) = (distances.as_slice_mut()?, ids.as_slice_mut()?);
        queries.view(py, |queries| {
            self.index.read(py, n_jobs, progress.as_ref(), |index, run| {
                index.nearest(&queries, goal, distances, ids, run)
            })
        })
    }

    fn nearest_one<'py>(
        &self,
        query: &Bound<'py, PyAny>,
        takes_boxes: bool,
        k: &Bound<'py, PyAny>,
        max_distance: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Option<(Array<'py, f64>, Array<'py, i64>)>> {
        let k = single_integer(k).filter(|k| (1..=MAX_LONE_K).contains(k));
        let Some((row, k)) = self.single(query, takes_boxes).zip(k) else { return Ok(None) };
        let (py, k) = (query.py(), k as usize);
        let goal = Nearest { k, cutoff: as_cutoff(max_distance, "max_distance")?, allowed: None };
        let (mut distances, mut ids) = (vec![0.0; k], vec![0; k]);
        self.index.read(py, Some(1), None, |index, run| {
            index.nearest(&row.matrix(), goal, &mut distances, &mut ids, run)
        })?;
        Ok(Some((PyArray1::from_slice(py, &distances), PyArray1::from_slice(py, &ids))))
    }

    /// A single item as a matrix of one row.
    fn read_one<'py>(
        &self,
        item: &Bound<'py, PyAny>,
        takes_boxes: bool,
    ) -> PyResult<Option<Bound<'py, PyArray2<f64>>>> {
        let as_array =
            |row: LoneRow| PyArray1::from_slice(item.py(), row.values()).reshape([1, row.columns]);
        self.single(item, takes_boxes).map(as_array).transpose()
    }

    /// Without a predicate, the cutoff of the settings is a radius.
    fn select<'py>(
        &self,
        py: Python<'py>,
        queries: FloatArray,
        predicate: Option<&str>,
        settings: Settings,
    ) -> PyResult<Found<'py>> {
        Ok(as_found(py, self.search(py, queries, predicate, settings, Index::select)?))
    }

    fn select_one<'py>(
        &self,
        query: &Bound<'py, PyAny>,
        takes_boxes: bool,
        predicate: Option<&str>,
        radius: f64,
    ) -> PyResult<Option<Found<'py>>> {
        let is_suited =
            |row: &LoneRow| takes_boxes || predicate.is_none() || row.columns > self.dim;
        let row = self.single(query, takes_boxes || predicate.is_some()).filter(is_suited);
        let Some(row) = row else { return Ok(None) };
        let (py, selection) = (query.py(), as_selection(predicate, radius)?);
        let found = self
            .index
            .read(py, Some(1), None, |index, run| index.select(&row.matrix(), selection, run))?;
        Ok(Some(as_found(py, found)))
    }

    fn count<'py>(
        &self,
        py: Python<'py>,
        queries: FloatArray,
        predicate: Option<&str>,
        settings: Settings,
    ) -> PyResult<Array<'py, i64>> {
        Ok(self.search(py, queries, predicate, settings, Index::count)?.into_pyarray(py))
    }

    /// Pairs of this index's items, or of one of them and one of `other`'s.
    fn pairs<'py>(
        &self,
        py: Python<'py>,
        other: Option<&Self>,
        settings: Settings,
    ) -> PyResult<Found<'py>> {
        let Settings(radius, n_jobs, progress) = settings;
        let progress = progress.as_ref();
        let Pairs { first, second, distances } = match other {
            None => self.index.read(py, n_jobs, progress, |index, run| index.pairs(radius, run)),
            Some(other) if std::ptr::eq(self, other) => {
                self.index.read(py, n_jobs, progress, |index, run| {
                    index.join(&index.items(run)?, radius, run)
                })
            }
            Some(other) => {
                // One lock at a time, so that joins in opposite directions cannot deadlock.
                let items = self.index.read(py, n_jobs, None, |index, run| index.items(run))?;
                other.index.read(py, n_jobs, progress, |index, run| index.join(&items, radius, run))
            }
        }?;
        Ok((first.into_pyarray(py), second.into_pyarray(py), distances.into_pyarray(py)))
    }

    fn cursor(this: Py<Self>, py: Python<'_>, query: FloatArray) -> PyResult<SpatialCursor> {
        SpatialCursor::new(py, this, query)
    }

    /// Returns the first id that it chose, if none were given.
    fn insert(
        &self,
        py: Python<'_>,
        rows: FloatArray,
        ids: Option<Ids>,
        n_jobs: Option<isize>,
    ) -> PyResult<i64> {
        let ids = ids.as_ref().map(Ids::as_slice).transpose()?;
        rows.view(py, |rows| {
            self.index.write(py, n_jobs, |index, run| index.insert(&rows, ids, run))
        })
    }

    fn delete(&self, py: Python<'_>, ids: Ids, n_jobs: Option<isize>) -> PyResult<()> {
        let ids = ids.as_slice()?;
        self.index.write(py, n_jobs, |index, run| index.delete(ids, run))
    }

    fn update(
        &self,
        py: Python<'_>,
        ids: Ids,
        rows: FloatArray,
        n_jobs: Option<isize>,
    ) -> PyResult<()> {
        let ids = ids.as_slice()?;
        rows.view(py, |rows| {
            self.index.write(py, n_jobs, |index, run| index.update(ids, &rows, run))
        })
    }

    fn insert_one(
        &self,
        item: &Bound<'_, PyAny>,
        id: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Option<i64>> {
        let id = id.map_or(Some(None), |id| single_integer(id).map(Some));
        let Some((row, id)) = self.single(item, true).zip(id) else { return Ok(None) };
        let ids = id.as_ref().map(std::slice::from_ref);
        let chosen = self.index.write_one(item.py(), row.columns, |index, run| {
            index.insert(&row.matrix(), ids, run)
        })?;
        Ok(id.or(Some(chosen)))
    }

    fn delete_one(&self, id: &Bound<'_, PyAny>) -> PyResult<Option<i64>> {
        let delete = |own: i64| {
            self.index.write_one(id.py(), 0, |index, run| index.delete(&[own], run).map(|()| own))
        };
        single_integer(id).map(delete).transpose()
    }

    fn update_one(&self, id: &Bound<'_, PyAny>, item: &Bound<'_, PyAny>) -> PyResult<Option<i64>> {
        let Some((id, row)) = single_integer(id).zip(self.single(item, true)) else {
            return Ok(None);
        };
        self.index.write_one(item.py(), row.columns, |index, run| {
            index.update(&[id], &row.matrix(), run)
        })?;
        Ok(Some(id))
    }
}

impl SpatialIndex {
    fn single(&self, item: &Bound<'_, PyAny>, takes_boxes: bool) -> Option<LoneRow> {
        LoneRow::read(item).filter(|row| match row.values() {
            &[latitude, _] if self.is_sphere => latitude.abs() <= 90.0,
            _ if self.is_sphere => false,
            _ => row.columns == self.dim || (takes_boxes && row.columns == 2 * self.dim),
        })
    }

    fn search<R: Send>(
        &self,
        py: Python<'_>,
        queries: FloatArray,
        predicate: Option<&str>,
        Settings(radius, n_jobs, progress): Settings,
        driver: fn(&Index, &Matrix, Selection, &Run) -> patternkit_spatial::Result<R>,
    ) -> PyResult<R> {
        let selection = as_selection(predicate, radius)?;
        queries.view(py, |queries| {
            self.index.read(py, n_jobs, progress.as_ref(), |index, run| {
                driver(index, &queries, selection, run)
            })
        })
    }
}
