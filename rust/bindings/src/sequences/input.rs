//! Checks patterns, opens sources, and says what was wrong with either.

use std::path::{Path, PathBuf};

use patternkit_core::data::{self, Symbol};
use patternkit_core::runtime::{Run, memory};
use patternkit_core::sequences::{
    Alphabet, Collection, Failure, MAX_PATTERN_LEN, Outcome, Record, SequenceFile, Source,
};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;

use crate::rows::{self, ROW};
use crate::runtime::{Settings, detached, to_python};
use crate::strings::Strings;

/// The records of a call.
#[derive(FromPyObject)]
pub enum Input {
    Strings(Py<Strings>),
    File(PathBuf),
}

impl Input {
    /// Does `work` on the records without the GIL. `argument` names them in errors.
    pub fn stream<R: Send>(
        &self,
        py: Python<'_>,
        argument: &str,
        alphabet: Alphabet,
        Settings(_, n_jobs, progress): &Settings,
        work: impl FnOnce(&mut dyn Source, &Run) -> Outcome<R> + Send,
    ) -> PyResult<R> {
        let outcome = detached(py, *n_jobs, progress.as_ref(), |run| {
            Ok(match self {
                Self::Strings(all) => work(&mut Collection::new(&all.get().strings), run),
                Self::File(path) => {
                    SequenceFile::open(path).and_then(|mut file| work(&mut file, run))
                }
            })
        })?;
        outcome.map_err(|failure| match (self, failure) {
            (Self::Strings(_), Failure::Foreign { record, position, letter }) => {
                let complaint = foreign(letter, position, alphabet);
                rows::value_error(argument, record.number, format!("{argument}[{ROW}] {complaint}"))
            }
            (Self::Strings(_), failure) => explain(failure, Path::new(argument), alphabet),
            (Self::File(path), failure) => explain(failure, path, alphabet),
        })
    }
}

pub fn explain(failure: Failure, path: &Path, alphabet: Alphabet) -> PyErr {
    let place = |Record { number, name }| {
        let name: String = String::from_utf8_lossy(&name).chars().take(80).collect();
        let name = if name.is_empty() { name } else { format!(" ({})", name.escape_debug()) };
        format!("record {number}{name} of {}", path.display())
    };
    PyValueError::new_err(match failure {
        Failure::Run(error) => return to_python(error),
        Failure::System(error) => {
            let text = error.to_string();
            let reason = text.split(" (os error").next().unwrap_or_default().to_owned();
            return PyOSError::new_err((error.raw_os_error(), reason, path.as_os_str().to_owned()));
        }
        Failure::NotSequences(problem) => format!("{} {problem}", path.display()),
        Failure::Malformed { record, problem } => {
            format!("cannot read {}: {problem}", place(record))
        }
        Failure::Foreign { record, position, letter } => {
            format!("{} {}", place(record), foreign(letter, position, alphabet))
        }
        Failure::ChanceMatches(expected) => format!(
            "a read of this length would match about {expected:.2} of these barcodes by chance; say \
             where the barcode lies, with where=\"start\", \"end\" or a slice, or pass where=\"anywhere\""
        ),
    })
}

/// What to say of a letter that is not of the alphabet.
pub fn foreign(letter: Symbol, position: usize, alphabet: Alphabet) -> String {
    let expected = match alphabet {
        Alphabet::Dna => "IUPAC nucleotide code",
        Alphabet::Protein => "amino acid code",
        Alphabet::Bytes => "letter of a sequence",
    };
    let remedy = match u8::try_from(letter) {
        Ok(b'-' | b'.') => "; remove the gaps",
        Ok(b';') => "; remove the comment",
        Ok(b'0'..=b'9') => "; remove the numbering",
        Ok(byte) if byte.is_ascii_whitespace() => "; strip the blanks",
        _ if Alphabet::Protein.knows(letter) => "; sequences.search takes alphabet=\"protein\"",
        _ => "",
    };
    let shown = char::from_u32(letter).map_or("a token".into(), |letter| format!("{letter:?}"));
    format!("has {shown} at position {position}, which is no {expected}{remedy}")
}

/// What is wrong with a pattern, if anything. If nothing is, `pattern` then holds its symbols. Any
/// symbol is of `Alphabet::Bytes`.
pub fn fault_of(
    patterns: &data::Strings,
    row: usize,
    alphabet: Alphabet,
    pattern: &mut Vec<Symbol>,
) -> Option<String> {
    match patterns.len_of(row).unwrap_or(0) {
        0 => Some("is empty or missing".into()),
        len if len > MAX_PATTERN_LEN => Some(format!(
            "has {len} symbols, more than the limit of {MAX_PATTERN_LEN}; search for a part of it, then use align"
        )),
        _ => {
            patterns.read(row, pattern);
            let is_foreign = |&letter| alphabet != Alphabet::Bytes && !alphabet.knows(letter);
            let position = pattern.iter().position(is_foreign)?;
            Some(foreign(pattern[position], position, alphabet))
        }
    }
}

/// The letters of each pattern, which are DNA or protein.
pub fn checked_patterns<'a>(
    patterns: &'a data::Strings,
    argument: &str,
    alphabet: Alphabet,
) -> PyResult<Vec<&'a [u8]>> {
    let mut symbols = Vec::new();
    let checked = |row| match fault_of(patterns, row, alphabet, &mut symbols) {
        Some(fault) => Err(rows::value_error(argument, row, format!("{argument}[{ROW}] {fault}"))),
        None => Ok(patterns.stored(row).unwrap_or_default().0),
    };
    let mut all = memory::with_capacity(patterns.count()).map_err(to_python)?;
    (0..patterns.count())
        .map(checked)
        .try_for_each(|letters| letters.map(|letters| all.push(letters)))?;
    Ok(all)
}
