//! The flat arrays of a tree, to and from NumPy without a copy.

use std::any::Any;

use numpy::ndarray::ArrayView1;
use numpy::{Element, PyArray1, PyArrayMethods};
use patternkit_spatial::{Buffer, Columns, Coordinates, Stored};
use pyo3::prelude::*;

use crate::arrays::Array;

/// The keys of these two are those of a saved file.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Arrays<'py> {
    leaves: PageArrays<'py>,
    branches: PageArrays<'py>,
    holds_boxes: bool,
    root: usize,
    height: usize,
    next_id: i64,
    calibration: Array<'py, f64>,
}

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
struct PageArrays<'py> {
    coordinates: Bound<'py, PyAny>,
    links: Array<'py, i32>,
    upper_links: Array<'py, u32>,
    lens: Array<'py, u8>,
    least: Array<'py, i64>,
}

impl<'py> Arrays<'py> {
    pub fn of(py: Python<'py>, stored: Stored) -> PyResult<Self> {
        let Stored { leaves, branches, holds_boxes, root, height, next_id, calibration } = stored;
        let (leaves, branches) = (PageArrays::of(py, leaves)?, PageArrays::of(py, branches)?);
        let calibration = PyArray1::from_vec(py, calibration);
        Ok(Self { leaves, branches, holds_boxes, root, height, next_id, calibration })
    }

    pub fn lent(self) -> PyResult<Stored> {
        let Self { leaves, branches, holds_boxes, root, height, next_id, calibration } = self;
        let (leaves, branches, calibration) =
            (leaves.lent()?, branches.lent()?, calibration.to_vec()?);
        Ok(Stored { leaves, branches, holds_boxes, root, height, next_id, calibration })
    }
}

impl<'py> PageArrays<'py> {
    fn of(py: Python<'py>, columns: Columns) -> PyResult<Self> {
        Ok(Self {
            coordinates: match columns.coordinates {
                Coordinates::Single(values) => give(py, values)?.into_any(),
                Coordinates::Double(values) => give(py, values)?.into_any(),
            },
            links: give(py, columns.links)?,
            upper_links: give(py, columns.upper_links)?,
            lens: give(py, columns.lens)?,
            least: give(py, columns.least)?,
        })
    }

    fn lent(self) -> PyResult<Columns> {
        Ok(Columns {
            coordinates: match self.coordinates.cast() {
                Ok(values) => Coordinates::Single(lend(values)?),
                Err(_) => Coordinates::Double(lend(self.coordinates.cast()?)?),
            },
            links: lend(&self.links)?,
            upper_links: lend(&self.upper_links)?,
            lens: lend(&self.lens)?,
            least: lend(&self.least)?,
        })
    }
}

/// Keeps a buffer alive for as long as an array views it.
#[pyclass(frozen, module = "patternkit._native")]
struct Owner {
    _buffer: Box<dyn Any + Send + Sync>,
}

fn give<T: Element + 'static>(py: Python<'_>, buffer: Buffer<T>) -> PyResult<Array<'_, T>> {
    let items = ArrayView1::from(&buffer[..]).raw_view();
    let owner = Bound::new(py, Owner { _buffer: Box::new(buffer) })?;
    // SAFETY: moving a buffer leaves its items in place, and the array keeps their owner alive.
    Ok(unsafe { PyArray1::borrow_from_array(&items.deref_into_view(), owner.into_any()) })
}

fn lend<T: Element + Copy + Default + 'static>(array: &Array<T>) -> PyResult<Buffer<T>> {
    let items = array.try_readonly()?;
    // SAFETY: the array keeps its memory in place, and only the tree holds it from now on.
    Ok(unsafe { Buffer::lent(items.as_slice()?, array.clone().unbind()) })
}
