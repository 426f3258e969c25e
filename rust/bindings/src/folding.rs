//! Applies the fold options to strings that have just been read.

use patternkit_core::data::Symbol;
use patternkit_core::kernels::fold::{Folding, holds_tokens};
use patternkit_core::metric::{Params, Value};
use patternkit_core::runtime::memory;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::metric::Metric;
use crate::params::{refusal, write_value};
use crate::rows::{ROW, type_error};
use crate::runtime::{MAX_INLINE_LEN, run_alone};
use crate::runtime::{detached, to_python};
use crate::strings::{Kind, Strings, Vocabulary};

/// Bytes and tokens have no other forms in Unicode, so that option alone may pass over them.
fn needs_text(folding: Folding) -> bool {
    Folding { unicode: false, ..folding } != Folding::default()
}

fn not_text(name: &str, are_bytes: bool) -> String {
    let found = if are_bytes { "bytes; decode it" } else { "a sequence of tokens; join them" };
    format!("only str can be folded, but {name} is {found}, or leave out the fold options")
}

/// The strings as the metric compares them.
#[pyfunction]
pub fn fold_strings<'py>(
    metric: &Metric,
    given: Bound<'py, Strings>,
    name: &str,
    n_jobs: Option<isize>,
) -> PyResult<Bound<'py, Strings>> {
    let folding = Folding::new(&metric.params).map_err(refusal)?;
    let (strings, are_bytes) = (&given.get().strings, given.get().are_bytes);
    let is_not_text = |&row: &usize| {
        strings.stored(row).is_some_and(|(_, wide)| are_bytes == Some(true) || holds_tokens(wide))
    };
    if needs_text(folding)
        && let Some(row) = (0..strings.count()).find(is_not_text)
    {
        return Err(type_error(
            name,
            row,
            not_text(&format!("{name}[{ROW}]"), are_bytes == Some(true)),
        ));
    }
    if folding == Folding::default() || are_bytes == Some(true) {
        return Ok(given);
    }
    match detached(given.py(), n_jobs, None, |run| folding.strings(strings, run))? {
        Some(strings) => Bound::new(given.py(), Strings { strings, are_bytes }),
        None => Ok(given),
    }
}

/// Folds one string in place.
pub fn fold_one(
    py: Python<'_>,
    params: &Params,
    text: &mut Vec<Symbol>,
    kind: Kind,
    name: &str,
) -> PyResult<()> {
    let folding = Folding::new(params).map_err(refusal)?;
    if needs_text(folding) && (kind != Kind::Text || holds_tokens(text)) {
        return Err(PyTypeError::new_err(not_text(name, kind == Kind::Bytes)));
    }
    if folding == Folding::default() || kind != Kind::Text {
        return Ok(());
    }
    let is_short = text.len() <= MAX_INLINE_LEN;
    if !is_short {
        memory::require(Folding::PEAK_BYTES_PER_SYMBOL * text.len()).map_err(to_python)?;
    }
    run_alone(py, is_short, |checkpoint| folding.apply(text, &mut Vec::new(), checkpoint))
}

/// A `str`, folded. Anything else is returned as it is, if the options allow.
pub fn fold_text<'py>(
    item: Bound<'py, PyAny>,
    name: &str,
    options: &Params,
) -> PyResult<Bound<'py, PyAny>> {
    let (mut text, mut vocabulary) = (Vec::new(), Vocabulary { numbers: None, can_grow: true });
    match vocabulary.read(&item, &mut text, &|| name.into())? {
        Kind::Missing => Ok(item),
        kind => {
            fold_one(item.py(), options, &mut text, kind, name)?;
            let is_text = kind == Kind::Text && !holds_tokens(&text);
            if is_text { write_value(item.py(), &Value::Text(text)) } else { Ok(item) }
        }
    }
}
