//! Errors that keep the row that they name as a field: the classes of `_data/errors.py`.

use pyo3::call::PyCallArgs;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

/// Stands for the row number in a message.
pub const ROW: &str = "\0row\0";
/// The same, for the second row of a pair.
const TARGET: &str = "\0target\0";

pub fn value_error(argument: &str, row: usize, template: String) -> PyErr {
    raise("RowValueError", (template, argument, row))
}

pub fn type_error(argument: &str, row: usize, template: String) -> PyErr {
    raise("RowTypeError", (template, argument, row))
}

/// An error of the core, whose message first names `row`.
pub fn from_core(argument: &str, row: usize, error: &dyn std::error::Error) -> PyErr {
    let template = error.to_string().replacen(&format!("row {row}"), &format!("row {ROW}"), 1);
    value_error(argument, row, template)
}

/// An error of the core, whose message names the row of a query and then that of a target.
pub fn of_pair(query: usize, target: usize, error: &dyn std::error::Error) -> PyErr {
    let template = (error.to_string())
        .replacen(&format!("row {query}"), &format!("row {ROW}"), 1)
        .replacen(&format!("row {target}"), &format!("row {TARGET}"), 1);
    raise("PairError", (template, "X", query, target))
}

/// Gives its row to an error whose message holds [`ROW`]. Any other is unchanged.
#[cold]
pub fn in_row(error: PyErr, argument: &str, row: usize) -> PyErr {
    let (template, is_type_error) =
        Python::attach(|py| (error.value(py).to_string(), error.is_instance_of::<PyTypeError>(py)));
    match (template.contains(ROW), is_type_error) {
        (false, _) => error,
        (true, true) => type_error(argument, row, template),
        (true, false) => value_error(argument, row, template),
    }
}

#[cold]
fn raise(class: &str, fields: impl for<'py> PyCallArgs<'py>) -> PyErr {
    Python::attach(|py| {
        py.import("patternkit._data")
            .and_then(|data| data.call_method1(class, fields))
            .map_or_else(|failure| failure, PyErr::from_value)
    })
}
