//! Reads `str`, `bytes` and sequences of tokens as symbols.
//!
//! A character is its code point, whether in a `str` or as a token. Other tokens are numbered
//! above the code points through a `dict`, so they are compared by equality.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use patternkit_core::data::{self, Symbol};
use patternkit_core::runtime::{memory, simd};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{
    PyByteArray, PyBytes, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple,
};
use pyo3::{ffi, intern};

use crate::arrow::ArrowColumn;
use crate::rows::{self, ROW};
use crate::runtime::to_python;

/// The symbol of every token that a fixed vocabulary lacks. It equals no stored symbol.
const UNKNOWN_TOKEN: Symbol = char::MAX as Symbol + 1;
const PREFETCH_DISTANCE: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Bytes,
    Missing,
}

/// Numbers tokens. The `dict` is made only when a token turns up.
pub struct Vocabulary<'py> {
    pub numbers: Option<Bound<'py, PyDict>>,
    pub can_grow: bool,
}

impl<'py> Vocabulary<'py> {
    /// Replaces the content of `symbols` with those of `item`. `name` describes it in errors.
    #[inline]
    pub fn read(
        &mut self,
        item: &Bound<'py, PyAny>,
        symbols: &mut Vec<Symbol>,
        name: &dyn Fn() -> String,
    ) -> PyResult<Kind> {
        symbols.clear();
        let kind = match item.cast::<PyString>() {
            Ok(text) => read_code_points(text, symbols).map(|()| Kind::Text)?,
            Err(_) => self.read_other(item, symbols, name)?,
        };
        if symbols.len() > data::Strings::MAX_LEN {
            return Err(PyValueError::new_err(format!(
                "{} is longer than the limit of {} symbols",
                name(),
                data::Strings::MAX_LEN
            )));
        }
        Ok(kind)
    }

    fn read_other(
        &mut self,
        item: &Bound<'py, PyAny>,
        symbols: &mut Vec<Symbol>,
        name: &dyn Fn() -> String,
    ) -> PyResult<Kind> {
        let py = item.py();
        if item.is_instance_of::<PyBytes>() || item.is_instance_of::<PyByteArray>() {
            let bytes = item.extract::<std::borrow::Cow<[u8]>>()?;
            memory::reserve(symbols, bytes.len()).map_err(to_python)?;
            symbols.extend(bytes.iter().map(|&byte| Symbol::from(byte)));
            return Ok(Kind::Bytes);
        }
        if !is_plain(item) {
            // Arrow, for one, wraps each token in an object that equals no `str`.
            static UNWRAP: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
            let plain = UNWRAP.import(py, "patternkit._data", "plain_string")?.call1((item,))?;
            if !plain.is(item) {
                return self.read(&plain, symbols, name);
            }
        }
        // Sets, mappings and iterators have no order, or none that can be read twice.
        if item.len().is_err()
            || !item.hasattr(intern!(py, "__getitem__"))?
            || item.cast::<PyMapping>().is_ok()
        {
            if is_missing(item)? {
                return Ok(Kind::Missing);
            }
            let found = item.get_type().name()?;
            return Err(PyTypeError::new_err(format!(
                "{} must be a str, bytes or sequence of tokens, not {found}",
                name()
            )));
        }
        for token in item.try_iter()? {
            let token = token?;
            memory::reserve(symbols, 1).map_err(to_python)?;
            match token.cast::<PyString>() {
                Ok(text) if text.code_point_len()? == 1 => read_code_points(text, symbols)?,
                _ if token.hash().is_ok() => symbols.push(self.number(&token)?),
                _ => {
                    let found = token.get_type().name()?;
                    return Err(PyTypeError::new_err(format!(
                        "{} holds a {found}, but tokens must be hashable",
                        name()
                    )));
                }
            }
        }
        Ok(Kind::Text)
    }

    fn number(&mut self, token: &Bound<'py, PyAny>) -> PyResult<Symbol> {
        let numbers = self.numbers.get_or_insert_with(|| PyDict::new(token.py()));
        if let Some(number) = numbers.get_item(token)? {
            return number.extract();
        }
        if !self.can_grow {
            return Ok(UNKNOWN_TOKEN);
        }
        let number = Symbol::try_from(UNKNOWN_TOKEN as usize + 1 + numbers.len())?;
        numbers.set_item(token, number)?;
        Ok(number)
    }
}

/// Whether it is surely no container of another library, and holds none of their scalars.
fn is_plain(item: &Bound<'_, PyAny>) -> bool {
    if item.is_instance_of::<PyList>() || item.is_instance_of::<PyTuple>() {
        let is_builtin = |token: Bound<PyAny>| {
            token.is_instance_of::<PyString>() || token.is_instance_of::<PyInt>()
        };
        return item.get_item(0).map_or(true, is_builtin);
    }
    item.is_none() || item.is_instance_of::<PyFloat>()
}

/// None, any NaN or NaT, and the NA of pandas, which is recognised without importing it.
fn is_missing(item: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(item.is_none() || item.get_type().name()? == "NAType" || item.ne(item)?)
}

/// Appends the code points of `text`. Going through UTF-8 would be slower, would refuse lone
/// surrogates, and would leave a copy cached in every string that is not ASCII.
#[inline]
pub fn read_code_points(text: &Bound<'_, PyString>, symbols: &mut Vec<Symbol>) -> PyResult<()> {
    let len = text.code_point_len()?;
    memory::reserve(symbols, len + 1).map_err(to_python)?;
    // SAFETY: `text` is a live `str` of `len` code points, and `symbols` has room for that many
    // past its end. They are all written unless the call returns null.
    unsafe {
        let room = symbols.spare_capacity_mut().as_mut_ptr().cast();
        if ffi::PyUnicode_AsUCS4(text.as_ptr(), room, len as ffi::Py_ssize_t, 0).is_null() {
            return Err(PyErr::fetch(text.py()));
        }
        symbols.set_len(symbols.len() + len);
    }
    Ok(())
}

/// The objects of a long list are scattered in memory, and waiting for each would take most of
/// the time.
#[inline]
pub fn prefetch_item(items: &Bound<'_, PyList>, row: usize) {
    if row < items.len() {
        // SAFETY: `items` is a live list and `row` is within it. The pointer is never followed.
        let item = unsafe { ffi::PyList_GetItem(items.as_ptr(), row as ffi::Py_ssize_t) };
        // A short string lies within the two cache lines at which its object starts.
        simd::prefetch(item.cast::<u8>());
        simd::prefetch(item.cast::<u8>().wrapping_add(64));
    }
}

/// Hears Ctrl-C now and then, in a loop over rows that holds the GIL.
#[inline]
fn listen_at(py: Python<'_>, row: usize) -> PyResult<()> {
    if row.is_multiple_of(1024) { py.check_signals() } else { Ok(()) }
}

/// A copy of a collection of strings.
#[pyclass(frozen, module = "patternkit._native")]
pub struct Strings {
    pub strings: data::Strings,
    /// Whether they are `bytes`, or `None` if there are none to tell by.
    #[pyo3(get)]
    pub are_bytes: Option<bool>,
}

#[pymethods]
impl Strings {
    /// `items` is a list, or an Arrow column of strings or bytes.
    #[new]
    #[pyo3(signature = (items, name, vocabulary, can_grow, n_jobs = Some(1)))]
    fn new(
        items: &Bound<'_, PyAny>,
        name: &str,
        vocabulary: Bound<'_, PyDict>,
        can_grow: bool,
        n_jobs: Option<isize>,
    ) -> PyResult<Self> {
        let Ok(items) = items.cast::<PyList>() else {
            let column = ArrowColumn::import(items, name)?;
            let strings = column.decode(items.py(), n_jobs)?;
            let has_any = (0..strings.count()).any(|row| strings.len_of(row).is_some());
            return Ok(Self { strings, are_bytes: has_any.then_some(!column.is_text) });
        };
        let mut vocabulary = Vocabulary { numbers: Some(vocabulary), can_grow };
        let mut strings = data::Strings::with_capacity(items.len()).map_err(to_python)?;
        let (mut are_bytes, mut symbols) = (None, Vec::new());
        for (row, item) in items.iter().enumerate() {
            prefetch_item(items, row + PREFETCH_DISTANCE);
            listen_at(items.py(), row)?;
            let kind = vocabulary.read(&item, &mut symbols, &|| format!("{name}[{ROW}]"));
            match kind.map_err(|error| rows::in_row(error, name, row))? {
                Kind::Missing => strings.try_push(None).map_err(to_python)?,
                kind if *are_bytes.get_or_insert(kind == Kind::Bytes) == (kind == Kind::Bytes) => {
                    strings.try_push(Some(&symbols)).map_err(to_python)?
                }
                _ => {
                    let message = format!(
                        "{name} mixes bytes with other strings, from {name}[{ROW}] on; decode the bytes"
                    );
                    return Err(rows::type_error(name, row, message));
                }
            }
        }
        Ok(Self { strings, are_bytes })
    }

    fn __len__(&self) -> usize {
        self.strings.count()
    }

    fn first_missing(&self) -> Option<usize> {
        (0..self.strings.count()).find(|&row| self.strings.len_of(row).is_none())
    }

    /// All symbols end to end.
    fn symbols<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<Symbol>>> {
        let mut symbols = memory::with_capacity(self.strings.total_len()).map_err(to_python)?;
        for row in 0..self.strings.count() {
            listen_at(py, row)?;
            self.strings.for_each(row, |symbol| symbols.push(symbol));
        }
        Ok(symbols.into_pyarray(py))
    }

    /// The length of each string, with -1 for a missing one.
    fn lengths<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let lens = (0..self.strings.count())
            .map(|row| self.strings.len_of(row).map_or(-1, |len| len as i64));
        Ok(memory::collect(lens).map_err(to_python)?.into_pyarray(py))
    }

    #[staticmethod]
    fn from_arrays(
        symbols: PyReadonlyArray1<Symbol>,
        lens: PyReadonlyArray1<i64>,
        are_bytes: Option<bool>,
    ) -> PyResult<Self> {
        let (py, lens, mut rest) = (lens.py(), lens.as_slice()?, symbols.as_slice()?);
        let mut strings = data::Strings::with_capacity(lens.len()).map_err(to_python)?;
        for (row, &len) in lens.iter().enumerate() {
            listen_at(py, row)?;
            if len < 0 {
                strings.try_push(None).map_err(to_python)?;
                continue;
            }
            let string = rest
                .split_off(..len as usize)
                .filter(|string| string.len() <= data::Strings::MAX_LEN);
            let string =
                string.ok_or_else(|| PyValueError::new_err("the stored strings are damaged"))?;
            strings.try_push(Some(string)).map_err(to_python)?;
        }
        Ok(Self { strings, are_bytes })
    }
}
