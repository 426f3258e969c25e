//! Reads one point, box or id in its commonest forms, which spares single calls a trip through
//! NumPy. Anything else, and anything wrong, is left to the general reader in Python.

use numpy::{Element, PyArray1, PyArrayMethods, PyUntypedArrayMethods};
use patternkit_core::data::{Matrix, Values};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList, PyTuple};

/// A row of up to this many columns needs no allocation.
const INLINE_COLUMNS: usize = 12;

pub struct SingleRow {
    inline: [f64; INLINE_COLUMNS],
    /// The whole of a longer row.
    long: Vec<f64>,
    max_columns: usize,
    pub columns: usize,
}

impl SingleRow {
    /// A tuple, list or float array of up to `max_columns` finite numbers.
    pub fn read(item: &Bound<'_, PyAny>, max_columns: usize) -> Option<Self> {
        let mut row =
            Self { inline: [0.0; INLINE_COLUMNS], long: Vec::new(), max_columns, columns: 0 };
        if let Ok(tuple) = item.cast_exact::<PyTuple>() {
            tuple.iter_borrowed().try_for_each(|value| row.push(number(&value)?))?;
        } else if let Ok(list) = item.cast_exact::<PyList>() {
            list.iter().try_for_each(|value| row.push(number(&value)?))?;
        } else {
            row.push_array::<f64>(item).or_else(|| row.push_array::<f32>(item))?;
        }
        Some(row)
    }

    fn push(&mut self, value: f64) -> Option<()> {
        if !value.is_finite() || self.columns == self.max_columns {
            return None;
        }
        if let Some(place) = self.inline.get_mut(self.columns) {
            *place = value;
        } else {
            if self.long.is_empty() {
                self.long.try_reserve(self.max_columns).ok()?;
                self.long.extend(self.inline);
            }
            self.long.push(value);
        }
        self.columns += 1;
        Some(())
    }

    fn push_array<T: Element + Into<f64>>(&mut self, item: &Bound<'_, PyAny>) -> Option<()> {
        let array = item.cast_exact::<PyArray1<T>>().ok().filter(|array| array.is_aligned())?;
        (0..array.len()).try_for_each(|column| self.push(array.get_owned(column)?.into()))
    }

    pub fn values(&self) -> &[f64] {
        self.inline.get(..self.columns).unwrap_or(&self.long)
    }

    pub fn matrix(&self) -> Matrix<'_> {
        Matrix { values: Values::F64(self.values()), rows: 1, columns: self.columns }
    }
}

fn number(value: &Bound<'_, PyAny>) -> Option<f64> {
    if let Ok(float) = value.cast::<PyFloat>() {
        return Some(float.value());
    }
    value.cast_exact::<PyInt>().ok()?.extract::<i32>().ok().map(f64::from)
}

/// An `int` or a NumPy integer.
pub fn single_integer(value: &Bound<'_, PyAny>) -> Option<i64> {
    let is_scalar = value.is_exact_instance_of::<PyInt>()
        || !(value.is_instance_of::<PyBool>()
            || value.is_instance_of::<PyList>()
            || value.is_instance_of::<numpy::PyUntypedArray>());
    is_scalar.then(|| value.extract().ok())?
}

/// A short list or int64 array of ids. Zeros and ones alone may be a mask, and are left to Python.
pub fn few_ids(value: &Bound<'_, PyAny>) -> Option<Vec<i64>> {
    const MAX_IDS: usize = 1 << 14;
    let ids: Vec<_> = if let Ok(list) = value.cast_exact::<PyList>() {
        let items = (list.len() <= MAX_IDS).then(|| list.iter())?;
        items.map(|id| id.cast_exact::<PyInt>().ok()?.extract().ok()).collect::<Option<_>>()?
    } else {
        value
            .cast_exact::<PyArray1<i64>>()
            .ok()
            .filter(|ids| ids.len() <= MAX_IDS)?
            .to_vec()
            .ok()?
    };
    ids.iter().any(|&id| id > 1).then_some(ids)
}
