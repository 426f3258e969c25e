//! Parameters, from Python's values to the core's and back.

use numpy::{PyArray1, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use patternkit_core::metric::{Array, Invalid, Params, Value};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyMapping, PyString, PyTuple};

use crate::rows::{ROW, value_error};
use crate::runtime::to_python;
use crate::strings::read_code_points;

/// No parameter is nested deeper, and a list that holds itself must not be followed for ever.
const MAX_DEPTH: usize = 4;

pub fn read_params(given: &Bound<'_, PyDict>) -> PyResult<Params> {
    given.iter().try_fold(Params::default(), |params, (name, value)| {
        Ok(params.with(name.extract::<String>()?, read_value(&value, 0)?))
    })
}

pub fn read_value(given: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    let inner = |item: Bound<PyAny>| read_value(&item, depth + 1);
    Ok(if given.is_none() {
        Value::None
    } else if let Ok(flag) = given.cast::<PyBool>() {
        Value::Bool(flag.is_true())
    } else if let Ok(real) = given.cast::<PyFloat>() {
        Value::Real(real.value())
    } else if given.is_instance_of::<PyInt>() {
        read_integer(given)?
    } else if let Ok(text) = given.cast::<PyString>() {
        let mut symbols = Vec::new();
        read_code_points(text, &mut symbols)?;
        Value::Text(symbols)
    } else if let Ok(bytes) = given.cast::<PyBytes>() {
        Value::Bytes(bytes.as_bytes().into())
    } else if depth > MAX_DEPTH {
        Value::Other("...".into())
    } else if let Ok(items) = given.cast::<PyTuple>() {
        Value::List(items.iter().map(inner).collect::<PyResult<_>>()?)
    } else if let Ok(array) = given.cast_exact::<PyArrayDyn<f64>>()
        && array.is_aligned()
    {
        let values = Vec::from_iter(array.try_readonly()?.as_array().iter().copied());
        match array.shape() {
            [] => Value::Real(values[0]),
            shape => Value::Array(Array { shape: shape.into(), values }),
        }
    } else if let Ok(array) = given.cast_exact::<PyArray1<i64>>()
        && array.is_aligned()
    {
        Value::Integers(array.try_readonly()?.as_array().to_vec())
    } else if given.cast_exact::<PyArray1<i64>>().is_ok() {
        // Dask unpickles arrays in place, where they may be unaligned.
        inner(given.call_method0("copy")?)?
    } else if let Ok(table) = given.cast::<PyMapping>() {
        let entry = |item: Bound<PyAny>| Ok((inner(item.get_item(0)?)?, inner(item.get_item(1)?)?));
        Value::Map(table.items()?.iter().map(entry).collect::<PyResult<_>>()?)
    } else if given.len().is_ok() && given.hasattr("__getitem__")? {
        Value::List(given.try_iter()?.map(|item| inner(item?)).collect::<PyResult<_>>()?)
    } else if let Ok(flag) = given.extract() {
        // From here on, NumPy's scalars and other numbers.
        Value::Bool(flag)
    } else if let Ok(integer) = given.extract() {
        Value::Integer(integer)
    } else if let Ok(real) = given.extract() {
        Value::Real(real)
    } else {
        Value::Other(given.repr()?.to_string())
    })
}

fn read_integer(given: &Bound<'_, PyAny>) -> PyResult<Value> {
    if let Ok(integer) = given.extract() {
        return Ok(Value::Integer(integer));
    }
    let largest = if given.gt(0)? { f64::MAX } else { f64::MIN };
    Ok(Value::Real(given.extract().unwrap_or(largest)))
}

pub fn write_params<'py>(py: Python<'py>, params: &Params) -> PyResult<Bound<'py, PyDict>> {
    let written = PyDict::new(py);
    params.iter().try_for_each(|(name, value)| written.set_item(name, write_value(py, value)?))?;
    Ok(written)
}

pub fn write_value<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::None => py.None().into_bound_py_any(py),
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Integer(integer) => integer.into_bound_py_any(py),
        Value::Real(real) => real.into_bound_py_any(py),
        Value::Other(shown) => shown.into_bound_py_any(py),
        Value::Bytes(bytes) => PyBytes::new(py, bytes).into_bound_py_any(py),
        Value::Integers(integers) => PyArray1::from_slice(py, integers).into_bound_py_any(py),
        Value::Array(Array { shape, values }) => {
            PyArray1::from_slice(py, values).reshape(&shape[..])?.into_bound_py_any(py)
        }
        Value::Text(symbols) => {
            let bytes = Vec::from_iter(symbols.iter().flat_map(|symbol| symbol.to_le_bytes()));
            PyBytes::new(py, &bytes).call_method1("decode", ("utf-32-le", "surrogatepass"))
        }
        Value::List(items) => {
            let items = items.iter().map(|item| write_value(py, item));
            PyTuple::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_bound_py_any(py)
        }
        Value::Map(entries) => {
            let table = PyDict::new(py);
            for (key, value) in entries {
                table.set_item(write_value(py, key)?, write_value(py, value)?)?;
            }
            Ok(table.into_any())
        }
    }
}

/// The exception for a fault in the parameters.
pub fn refusal(fault: Invalid) -> PyErr {
    refusal_of("the data", fault)
}

/// The exception for a fault in the argument `name`.
pub fn refusal_of(name: &str, fault: Invalid) -> PyErr {
    match fault {
        Invalid::Value(message) => PyValueError::new_err(message),
        Invalid::Type(message) => PyTypeError::new_err(message),
        Invalid::Unfinished(error) => to_python(error),
        Invalid::Row { row, complaint } => {
            value_error(name, row, format!("row {ROW} of {name} {complaint}"))
        }
    }
}
