//! The arguments and results of a spatial search, to and from Python's forms.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use patternkit_core::search::Matches;
use patternkit_spatial::{Allowed, Predicate, Selection};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::scan::Found;

pub type Ids<'py> = PyReadonlyArray1<'py, i64>;
pub type Array<'py, T> = Bound<'py, PyArray1<T>>;

#[derive(FromPyObject)]
pub enum Filter<'py> {
    Mask(PyReadonlyArray1<'py, u8>),
    Ids(Ids<'py>),
}

impl Filter<'_> {
    pub fn allowed(&self) -> PyResult<Allowed<'_>> {
        Ok(match self {
            Self::Mask(mask) => Allowed::Mask(mask.as_slice()?),
            Self::Ids(ids) => Allowed::Ids(ids.as_slice()?.iter().copied().collect()),
        })
    }
}

/// The radius counts only if there is no predicate.
pub fn as_selection(predicate: Option<&str>, radius: f64) -> PyResult<Selection> {
    Ok(match predicate {
        None => Selection::Radius(radius),
        Some("intersects") => Selection::Box(Predicate::Intersects),
        Some("within") => Selection::Box(Predicate::Within),
        Some("contains") => Selection::Box(Predicate::Contains),
        Some(other) => {
            return Err(PyValueError::new_err(format!(
                r#"predicate must be "intersects", "within" or "contains", not {other:?}"#
            )));
        }
    })
}

pub fn as_found(py: Python<'_>, Matches { indptr, ids, distances }: Matches) -> Found<'_> {
    (indptr.into_pyarray(py), ids.into_pyarray(py), distances.into_pyarray(py))
}
