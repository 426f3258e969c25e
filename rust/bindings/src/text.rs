//! Search within long text and within reads. Results are tables of int64, one row for each field.

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1};
use patternkit_core::data::Symbol;
use patternkit_core::search::NO_MATCH;
use patternkit_core::strings::{self, BarcodeCall, Hit, MAX_PATTERN_LEN, Text, dna};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::runtime::detached;
use crate::scan::Settings;
use crate::strings::Strings;

type Table<'py> = Bound<'py, PyArray2<i64>>;

/// Starts, ends, distances and strands. `text` is an ASCII `str`, or an array of bytes or symbols.
#[pyfunction]
pub fn find_hits<'py>(
    pattern: &Strings,
    text: &Bound<'py, PyAny>,
    strands: usize,
    settings: Settings,
) -> PyResult<Table<'py>> {
    let (py, Settings(limit, n_jobs, progress)) = (text.py(), settings);
    let pattern = checked_pattern(pattern, 0, strands > 0, "pattern")?;
    let search = |text: Text| {
        detached(py, n_jobs, progress.as_ref(), |run| {
            strings::find(&pattern, text, limit as usize, strands, run)
        })
    };
    let hits = if let Ok(text) = text.cast::<PyString>() {
        search(Text::Bytes(text.to_str()?.as_bytes()))
    } else if let Ok(bytes) = text.extract::<PyReadonlyArray1<u8>>() {
        search(Text::Bytes(bytes.as_slice()?))
    } else {
        search(Text::Symbols(text.extract::<PyReadonlyArray1<Symbol>>()?.as_slice()?))
    }?;
    Ok(tabulate(py, &hits, |&Hit { start, end, distance, is_reverse }| {
        [start as i64, end as i64, distance as i64, strand(is_reverse)]
    }))
}

/// The best barcode and its distance, the runner-up and its distance, starts, ends and strands.
#[pyfunction]
pub fn call_barcodes<'py>(
    py: Python<'py>,
    barcodes: &Strings,
    reads: &Strings,
    both_strands: bool,
    settings: Settings,
) -> PyResult<Table<'py>> {
    let Settings(limit, n_jobs, progress) = settings;
    if barcodes.strings.count() == 0 {
        return Err(PyValueError::new_err("barcodes is empty"));
    }
    for row in 0..barcodes.strings.count() {
        checked_pattern(barcodes, row, true, &format!("barcodes[{row}]"))?;
    }
    let calls = detached(py, n_jobs, progress.as_ref(), |run| {
        strings::assign_barcodes(
            &barcodes.strings,
            &reads.strings,
            limit as usize,
            both_strands,
            run,
        )
    })?;
    Ok(tabulate(py, &calls, |&BarcodeCall { best, runner_up, span }| {
        let [first, second] = [best, runner_up].map(|found| {
            found.map_or([NO_MATCH; 2], |found| [found.barcode as i64, found.distance.into()])
        });
        [
            first[0],
            first[1],
            second[0],
            second[1],
            span.0 as i64,
            span.1 as i64,
            best.map_or(0, |best| strand(best.is_reverse)),
        ]
    }))
}

fn strand(is_reverse: bool) -> i64 {
    if is_reverse { -1 } else { 1 }
}

fn tabulate<'py, T, const N: usize>(
    py: Python<'py>,
    items: &[T],
    fields: impl Fn(&T) -> [i64; N],
) -> Table<'py> {
    Array2::from_shape_fn((N, items.len()), |(field, item)| fields(&items[item])[field])
        .into_pyarray(py)
}

fn checked_pattern(
    strings: &Strings,
    row: usize,
    is_dna: bool,
    name: &str,
) -> PyResult<Vec<Symbol>> {
    let mut symbols = Vec::new();
    strings.strings.read(row, &mut symbols);
    if symbols.is_empty() {
        return Err(PyValueError::new_err(format!("{name} is empty or missing")));
    }
    if symbols.len() > MAX_PATTERN_LEN {
        return Err(PyValueError::new_err(format!(
            "{name} has {} symbols, more than the limit of {MAX_PATTERN_LEN}; search for a part of it, then use align",
            symbols.len()
        )));
    }
    match dna::codes(&symbols).iter().position(|&code| is_dna && code == dna::INVALID) {
        Some(position) => {
            let found = char::from_u32(symbols[position]).unwrap_or(char::REPLACEMENT_CHARACTER);
            Err(PyValueError::new_err(format!(
                "{name} has {found:?} at position {position}, which is no IUPAC nucleotide code"
            )))
        }
        None => Ok(symbols),
    }
}
