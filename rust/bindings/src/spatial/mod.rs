//! The tree behind `KDTree`, `RTree` and `GeoIndex`.
//!
//! Methods that end in `_one` take a single item, and return None to leave it to the general method.

mod cursor;
mod shared;
mod single;
mod stored;

pub use cursor::SpatialCursor;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadwriteArrayDyn};
use patternkit_core::data::Matrix;
use patternkit_core::runtime::Run;
use patternkit_core::search::Scope;
use patternkit_spatial::{Geometry, Index, Outline, Predicate};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
pub use shared::note_fork;
use shared::{Shared, refusal, released};
use single::{SingleRow, few_ids, single_integer};
use stored::Arrays;

use crate::arrays::{Array, FloatArray, Found, Ids, matches_found, pairs_found};
use crate::metric::Metric;
use crate::runtime::{Settings, as_cutoff};
use crate::search::Limits;

/// A larger `k` goes the general way, which checks that the result fits in memory.
const MAX_SINGLE_K: i64 = 1 << 12;

/// The dimension, the metric and any periods. Without a metric, rows are (latitude, longitude).
#[derive(FromPyObject)]
struct Space<'py>(usize, Option<Bound<'py, Metric>>, Option<Vec<f64>>);

impl Space<'_> {
    fn geometry(self) -> PyResult<Geometry> {
        let Self(dim, metric, periods) = self;
        let geometry = match metric {
            None => Geometry::sphere(),
            Some(metric) => {
                metric.get().metric.formula(dim).and_then(|own| Geometry::new(own, dim))
            }
        };
        let geometry = match periods {
            None => geometry,
            Some(periods) => geometry.and_then(|geometry| geometry.periodic(periods)),
        };
        geometry.filter(|_| dim > 0).ok_or_else(|| {
            PyValueError::new_err("the metric does not suit a tree of this dimension")
        })
    }
}

fn as_predicate(name: Option<&str>) -> PyResult<Option<Predicate>> {
    Ok(match name {
        None => None,
        Some("intersects") => Some(Predicate::Intersects),
        Some("within") => Some(Predicate::Within),
        Some("contains") => Some(Predicate::Contains),
        Some(other) => {
            return Err(PyValueError::new_err(format!(
                r#"predicate must be "intersects", "within" or "contains", not {other:?}"#
            )));
        }
    })
}

#[pyclass(frozen, module = "patternkit._native")]
pub struct SpatialIndex {
    index: Shared,
    #[pyo3(get)]
    dim: usize,
    is_sphere: bool,
}

#[pymethods]
impl SpatialIndex {
    #[new]
    fn new(
        py: Python<'_>,
        rows: FloatArray,
        space: Space,
        ids: Option<Ids>,
        next_id: i64,
        n_jobs: Option<isize>,
    ) -> PyResult<Self> {
        let (dim, is_sphere, geometry) = (space.0, space.1.is_none(), space.geometry()?);
        let ids = ids.as_ref().map(Ids::as_slice).transpose()?;
        let mut index = rows.view(py, |rows| {
            released(py, n_jobs, None, |run| Index::new(geometry, &rows, ids, run))
        })?;
        index.skip_ids_below(next_id);
        Ok(Self { index: Shared::new(index, None), dim, is_sphere })
    }

    /// A tree that reads the arrays where they are. `mapping` is any `mmap` that they lie in.
    #[staticmethod]
    fn open(space: Space, arrays: Arrays, mapping: Option<Py<PyAny>>) -> PyResult<Self> {
        let (dim, is_sphere, geometry) = (space.0, space.1.is_none(), space.geometry()?);
        let index = Index::open(geometry, arrays.lent()?).map_err(refusal)?;
        Ok(Self { index: Shared::new(index, mapping), dim, is_sphere })
    }

    /// A copy of everything that `open` needs.
    fn arrays<'py>(&self, py: Python<'py>) -> PyResult<Arrays<'py>> {
        Arrays::of(py, self.index.read(py, Some(1), None, Index::stored)?)
    }

    /// What `rank_queries` needs to know of the tree.
    fn outline(&self, py: Python<'_>) -> PyResult<(Vec<f64>, Vec<f64>)> {
        let Outline { boxes, calibration } =
            self.index.read(py, Some(1), None, |index, _| Ok(index.outline()))?;
        Ok((boxes, calibration))
    }

    /// For each query, a number that grows with its distance from a tree that is elsewhere. It is
    /// the largest int32 if nothing there can match.
    #[staticmethod]
    fn rank_queries<'py>(
        py: Python<'py>,
        tree: (Space, (Vec<f64>, Vec<f64>)),
        queries: FloatArray,
        limits: Limits,
        predicate: Option<&str>,
        settings: Settings,
    ) -> PyResult<Array<'py, i32>> {
        let ((space, (boxes, calibration)), Settings(radius, n_jobs, _)) = (tree, settings);
        let (geometry, predicate) = (space.geometry()?, as_predicate(predicate)?);
        let ranks = limits.apply(|scope| {
            queries.view(py, |queries| {
                released(py, n_jobs, None, |run| {
                    let (outline, scope) =
                        (Outline { boxes, calibration }, Scope { radius, ..scope });
                    outline.ranks(geometry, &queries, scope, predicate, run)
                })
            })
        });
        Ok(ranks?.into_pyarray(py))
    }

    fn next_id(&self, py: Python<'_>) -> PyResult<i64> {
        self.index.peek(py, Index::next_id)
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        self.index.peek(py, Index::len)
    }

    fn bytes(&self, py: Python<'_>) -> PyResult<usize> {
        self.index.peek(py, Index::bytes)
    }

    fn verify(&self, py: Python<'_>) -> PyResult<()> {
        self.index.read(py, Some(1), None, Index::verify)
    }

    /// The ids and their rows, in any order.
    fn items<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Array<'py, i64>, Bound<'py, PyArray2<f64>>)> {
        let items = self.index.read(py, Some(1), None, Index::items)?;
        let rows = items.values.into_pyarray(py).reshape([items.ids.len(), items.columns])?;
        Ok((items.ids.into_pyarray(py), rows))
    }

    fn levels<'py>(&self, py: Python<'py>) -> PyResult<Vec<Array<'py, f64>>> {
        let levels = self.index.read(py, Some(1), None, |index, _| Ok(index.levels()))?;
        Ok(levels.into_iter().map(|boxes| boxes.into_pyarray(py)).collect())
    }

    fn nearest(
        &self,
        queries: FloatArray,
        limits: Limits,
        k: usize,
        mut distances: PyReadwriteArrayDyn<f64>,
        mut ids: PyReadwriteArrayDyn<i64>,
        settings: Settings,
    ) -> PyResult<()> {
        let (py, distances, ids) = (ids.py(), distances.as_slice_mut()?, ids.as_slice_mut()?);
        self.search(py, queries, limits, settings, |index, queries, scope, run| {
            index.nearest(queries, k, scope, distances, ids, run)
        })
    }

    fn nearest_one<'py>(
        &self,
        query: &Bound<'py, PyAny>,
        takes_boxes: bool,
        k: &Bound<'py, PyAny>,
        max_distance: Option<&Bound<'py, PyAny>>,
        allowed: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Option<(Array<'py, f64>, Array<'py, i64>)>> {
        let k = single_integer(k).filter(|k| (1..=MAX_SINGLE_K).contains(k));
        let Some((row, k)) = self.single(query, takes_boxes).zip(k) else { return Ok(None) };
        let (py, k) = (query.py(), k as usize);
        let Ok(cutoff) = as_cutoff(max_distance, "max_distance") else { return Ok(None) };
        let allowed = match allowed.map(few_ids) {
            Some(None) => return Ok(None),
            ids => ids.flatten(),
        };
        let (mut distances, mut ids) = (vec![0.0; k], vec![0; k]);
        self.index.read(py, Some(1), None, |index, run| {
            index.nearest_one(
                &row.matrix(),
                cutoff,
                allowed.as_deref(),
                &mut distances,
                &mut ids,
                run,
            )
        })?;
        Ok(Some((PyArray1::from_slice(py, &distances), PyArray1::from_slice(py, &ids))))
    }

    /// A single item as a matrix of one row.
    fn read_one<'py>(
        &self,
        item: &Bound<'py, PyAny>,
        takes_boxes: bool,
    ) -> PyResult<Option<Bound<'py, PyArray2<f64>>>> {
        let as_array = |row: SingleRow| {
            PyArray1::from_slice(item.py(), row.values()).reshape([1, row.columns])
        };
        self.single(item, takes_boxes).map(as_array).transpose()
    }

    /// Without a predicate, the cutoff of the settings is a radius.
    fn select<'py>(
        &self,
        py: Python<'py>,
        queries: FloatArray,
        limits: Limits,
        predicate: Option<&str>,
        settings: Settings,
    ) -> PyResult<Found<'py>> {
        let predicate = as_predicate(predicate)?;
        let found = self.search(py, queries, limits, settings, |index, queries, scope, run| {
            index.select(queries, scope, predicate, run)
        });
        Ok(matches_found(py, found?))
    }

    /// The matches, and the next id to be chosen.
    fn select_one<'py>(
        &self,
        query: &Bound<'py, PyAny>,
        takes_boxes: bool,
        predicate: Option<&str>,
        radius: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Option<(Found<'py>, i64)>> {
        let is_suited =
            |row: &SingleRow| takes_boxes || predicate.is_none() || row.columns > self.dim;
        let row = self.single(query, takes_boxes || predicate.is_some()).filter(is_suited);
        let Some(row) = row else { return Ok(None) };
        let Ok(radius) = as_cutoff(radius, "r") else { return Ok(None) };
        let (py, predicate) = (query.py(), as_predicate(predicate)?);
        let (found, next_id) = self.index.read(py, Some(1), None, |index, run| {
            Ok((index.select(&row.matrix(), radius.into(), predicate, run)?, index.next_id()))
        })?;
        Ok(Some((matches_found(py, found), next_id)))
    }

    fn count<'py>(
        &self,
        py: Python<'py>,
        queries: FloatArray,
        limits: Limits,
        predicate: Option<&str>,
        settings: Settings,
    ) -> PyResult<Array<'py, i64>> {
        let predicate = as_predicate(predicate)?;
        let counts = self.search(py, queries, limits, settings, |index, queries, scope, run| {
            index.count(queries, scope, predicate, run)
        });
        Ok(counts?.into_pyarray(py))
    }

    fn pairs<'py>(
        &self,
        py: Python<'py>,
        limits: Limits,
        settings: Settings,
    ) -> PyResult<Found<'py>> {
        let Settings(radius, n_jobs, progress) = settings;
        let pairs = limits.apply(|scope| {
            self.index.read(py, n_jobs, progress.as_ref(), |index, run| {
                index.pairs(Scope { radius, ..scope }, run)
            })
        });
        Ok(pairs_found(py, pairs?))
    }

    /// Pairs of one of this index's items and one of `other`'s.
    fn join<'py>(&self, py: Python<'py>, other: &Self, settings: Settings) -> PyResult<Found<'py>> {
        let Settings(radius, n_jobs, progress) = settings;
        let progress = progress.as_ref();
        let pairs = if std::ptr::eq(self, other) {
            self.index.read(py, n_jobs, progress, |index, run| {
                index.join(&index.items(run)?, radius, run)
            })
        } else {
            // One lock at a time, so that joins in opposite directions cannot deadlock.
            let items = self.index.read(py, n_jobs, None, Index::items)?;
            other.index.read(py, n_jobs, progress, |index, run| index.join(&items, radius, run))
        };
        Ok(pairs_found(py, pairs?))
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
        let chosen = self.index.write_one(item.py(), Some(&row.matrix()), |index, run| {
            index.insert(&row.matrix(), ids, run)
        })?;
        Ok(id.or(Some(chosen)))
    }

    fn delete_one(&self, id: &Bound<'_, PyAny>) -> PyResult<Option<i64>> {
        let delete = |own: i64| {
            self.index
                .write_one(id.py(), None, |index, run| index.delete(&[own], run).map(|()| own))
        };
        single_integer(id).map(delete).transpose()
    }

    fn update_one(&self, id: &Bound<'_, PyAny>, item: &Bound<'_, PyAny>) -> PyResult<Option<i64>> {
        let Some((id, row)) = single_integer(id).zip(self.single(item, true)) else {
            return Ok(None);
        };
        self.index.write_one(item.py(), Some(&row.matrix()), |index, run| {
            index.update(&[id], &row.matrix(), run)
        })?;
        Ok(Some(id))
    }
}

impl SpatialIndex {
    fn single(&self, item: &Bound<'_, PyAny>, takes_boxes: bool) -> Option<SingleRow> {
        SingleRow::read(item, self.dim.saturating_mul(2)).filter(|row| match row.values() {
            &[latitude, _] if self.is_sphere => latitude.abs() <= 90.0,
            _ if self.is_sphere => false,
            _ => row.columns == self.dim || (takes_boxes && row.columns == 2 * self.dim),
        })
    }

    fn search<R: Send>(
        &self,
        py: Python<'_>,
        queries: FloatArray,
        limits: Limits,
        Settings(radius, n_jobs, progress): Settings,
        driver: impl FnOnce(&Index, &Matrix, Scope, &Run) -> patternkit_spatial::Result<R> + Send,
    ) -> PyResult<R> {
        limits.apply(|scope| {
            queries.view(py, |queries| {
                self.index.read(py, n_jobs, progress.as_ref(), |index, run| {
                    driver(index, &queries, Scope { radius, ..scope }, run)
                })
            })
        })
    }
}
