//! The barcode of each read.

use patternkit_core::search::NO_MATCH;
use patternkit_core::sequences::{Alphabet, BarcodeCall, BarcodeOptions, Place, assign_barcodes};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::input::{Input, checked_patterns};
use super::output::{Array, Columns, float_bits, strand};
use crate::runtime::Settings;
use crate::strings::Strings;

/// The bounds of a slice, or "start", "end" or "unknown".
#[derive(FromPyObject)]
pub enum Where {
    Within(isize, isize),
    Named(String),
}

/// The best barcode and its distance, the runner-up and its distance, starts, ends and strands.
#[pyfunction]
pub fn call_barcodes<'py>(
    py: Python<'py>,
    barcodes: &Strings,
    reads: Input,
    place: Where,
    both_strands: bool,
    settings: Settings,
) -> PyResult<Vec<Array<'py, i64>>> {
    let barcodes = checked_patterns(&barcodes.strings, "barcodes", Alphabet::Dna)?;
    if barcodes.is_empty() {
        return Err(PyValueError::new_err("barcodes is empty"));
    }
    let place = match place {
        Where::Within(start, end) => Place::Within(start, end),
        Where::Named(name) if name == "start" => Place::Start,
        Where::Named(name) if name == "end" => Place::End,
        Where::Named(_) => Place::Unknown,
    };
    let options = BarcodeOptions { limit: settings.0 as usize, place, both_strands };
    let columns = reads.stream(py, "reads", Alphabet::Dna, &settings, |reads, run| {
        let batches = assign_barcodes(&barcodes, reads, &options, run)?;
        let count = batches.iter().map(Vec::len).sum();
        Ok(Columns::of(run, count, batches.into_iter().flatten().map(fields))?)
    })?;
    Ok(columns.into_arrays(py))
}

fn fields(BarcodeCall { best, runner_up, span }: BarcodeCall) -> [i64; 7] {
    let [first, second] = [best, runner_up].map(|found| match found {
        Some(found) => [found.barcode() as i64, float_bits(found.distance() as f64)],
        None => [NO_MATCH, float_bits(f64::INFINITY)],
    });
    let strand = best.map_or(0, |best| strand(best.is_reverse()));
    [first[0], first[1], second[0], second[1], span.start as i64, span.end as i64, strand]
}
