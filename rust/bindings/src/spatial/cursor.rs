//! The iterator over an index's items, nearest first.

use std::sync::{Mutex, PoisonError};

use patternkit_spatial::Cursor;
use pyo3::prelude::*;

use super::SpatialIndex;
use crate::arrays::FloatArray;

/// Yields (distance, id), nearest first.
#[pyclass(frozen, module = "patternkit._native")]
pub struct SpatialCursor {
    owner: Py<SpatialIndex>,
    cursor: Mutex<Cursor>,
}

impl SpatialCursor {
    pub fn new(py: Python<'_>, owner: Py<SpatialIndex>, query: FloatArray) -> PyResult<Self> {
        let cursor = query.view(py, |query| {
            owner.get().index.read(py, Some(1), None, |index, _| Cursor::new(index, &query))
        })?;
        Ok(Self { owner, cursor: Mutex::new(cursor) })
    }
}

#[pymethods]
impl SpatialCursor {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<(f64, usize)>> {
        let next = self.owner.get().index.read(py, Some(1), None, |index, run| {
            let mut cursor = self.cursor.lock().unwrap_or_else(PoisonError::into_inner);
            Ok(run.alone(|checkpoint| cursor.next(index, checkpoint))?)
        })?;
        Ok(next.map(|next| (next.distance, next.id)))
    }
}
