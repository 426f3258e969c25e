//! One pattern in one text, and many patterns in many records.

use std::path::Path;

use numpy::{IntoPyArray, PyReadonlyArray1};
use patternkit_core::data::Symbol;
use patternkit_core::error::Result;
use patternkit_core::runtime::{Run, memory};
use patternkit_core::sequences::{
    Alphabet, Coding, Failure, FastaText, Found, Numbering, Outcome, PlainText, SearchOptions,
    Site, SiteAligner, search,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::input::{Input, checked_patterns, explain, fault_of, foreign};
use super::output::{Array, Columns, float_bits, strand};
use crate::runtime::{Settings, detached};
use crate::strings::Strings;

/// Starts, ends, distances and strands. `text` is an ASCII `str`, or an array of bytes or, unless it
/// is DNA, of symbols. `strands` is 0 for plain text, and for DNA 1 or 2.
#[pyfunction]
pub fn find_hits<'py>(
    pattern: &Strings,
    text: &Bound<'py, PyAny>,
    strands: usize,
    settings: Settings,
) -> PyResult<Vec<Array<'py, i64>>> {
    let (py, Settings(limit, n_jobs, progress)) = (text.py(), settings);
    let (alphabet, mut symbols) =
        (if strands > 0 { Alphabet::Dna } else { Alphabet::Bytes }, Vec::new());
    if let Some(fault) = fault_of(&pattern.strings, 0, alphabet, &mut symbols) {
        return Err(PyValueError::new_err(format!("pattern {fault}")));
    }
    let options = SearchOptions {
        limit: limit as usize,
        indels: true,
        both_strands: strands == 2,
        min_overlap: None,
        keeps_text: false,
    };
    let in_bytes = |text: &[u8]| {
        // Text that is read as bytes is ASCII or has a pattern of bytes, so 255 matches nothing.
        let pattern: Vec<_> = symbols.iter().map(|&symbol| symbol.min(255) as u8).collect();
        detached(py, n_jobs, progress.as_ref(), |run| {
            Ok(match alphabet {
                Alphabet::Dna => find_in_dna(&pattern, text, &options, run),
                _ => find_in_text(&alphabet, &pattern, text, &options, run),
            })
        })
    };
    let hits = if let Ok(text) = text.cast::<PyString>() {
        in_bytes(text.to_str()?.as_bytes())
    } else if let Ok(bytes) = text.extract::<PyReadonlyArray1<u8>>() {
        in_bytes(bytes.as_slice()?)
    } else {
        let text = text.extract::<PyReadonlyArray1<Symbol>>()?;
        let text = text.as_slice()?;
        detached(py, n_jobs, progress.as_ref(), |run| {
            Ok(find_in_text(&Numbering::of(&symbols), &symbols, text, &options, run))
        })
    }?;
    hits.map(|hits| hits.into_arrays(py)).map_err(|failure| match failure {
        Failure::Foreign { position, letter, .. } => PyValueError::new_err(format!(
            "text {}. It must be DNA, bare or as FASTA; for a file name, gzip or FASTQ, use sequences.search",
            foreign(letter, position, alphabet)
        )),
        _ => explain(failure, Path::new("text"), alphabet),
    })
}

fn find_in_text<C: Coding>(
    coding: &C,
    pattern: &[C::Letter],
    text: &[C::Letter],
    options: &SearchOptions,
    run: &Run,
) -> Outcome<Columns> {
    let found = search(coding, &[pattern], &mut PlainText::new(text), options, run)?;
    Ok(tabulate_hits(&found.sites, |_, letter| letter, run)?)
}

fn find_in_dna(
    pattern: &[u8],
    text: &[u8],
    options: &SearchOptions,
    run: &Run,
) -> Outcome<Columns> {
    let mut source = FastaText::new(text);
    match search(&Alphabet::Dna, &[pattern], &mut source, options, run) {
        Ok(found) => {
            Ok(tabulate_hits(&found.sites, |record, letter| source.offset_of(record, letter), run)?)
        }
        Err(Failure::Foreign { record, position, letter }) => Err(Failure::Foreign {
            position: source.offset_of(record.number, position),
            record,
            letter,
        }),
        Err(failure) => Err(failure),
    }
}

/// `offset_of` gives the place in the text of a letter of a record.
fn tabulate_hits(
    sites: &[Site],
    offset_of: impl Fn(usize, usize) -> usize,
    run: &Run,
) -> Result<Columns> {
    let fields = |&Site { record, start, len, distance, is_reverse, .. }| {
        let [first, last] =
            [start, start + usize::from(len) - 1].map(|letter| offset_of(record, letter) as i64);
        [first, last + 1, float_bits(distance.into()), strand(is_reverse)]
    };
    Columns::of(run, sites.len(), sites.iter().map(fields))
}

fn alphabet_of(is_protein: bool) -> Alphabet {
    if is_protein { Alphabet::Protein } else { Alphabet::Dna }
}

type SiteArrays<'py> = (Vec<Array<'py, i64>>, Array<'py, u8>, Array<'py, u8>);

/// Patterns, records, starts, ends, distances, strands, and the letters clipped from a pattern's
/// start, or if negative its end. Then the matched letters, and a line for each record's name.
#[pyfunction]
pub fn search_sites<'py>(
    py: Python<'py>,
    patterns: &Strings,
    source: Input,
    options: (bool, bool, bool, Option<usize>),
    settings: Settings,
) -> PyResult<SiteArrays<'py>> {
    let (is_protein, both_strands, indels, min_overlap) = options;
    let options = SearchOptions {
        limit: settings.0 as usize,
        indels,
        both_strands,
        min_overlap,
        keeps_text: true,
    };
    let alphabet = alphabet_of(is_protein);
    let patterns = checked_patterns(&patterns.strings, "patterns", alphabet)?;
    let (columns, [texts, names]) =
        source.stream(py, "source", alphabet, &settings, |source, run| {
            let found = search(&alphabet, &patterns, source, &options, run)?;
            let fields = |site: &Site| {
                let (start, [head, tail]) = (site.start as i64, site.clipped.map(i64::from));
                let (distance, strand) =
                    (float_bits(site.distance.into()), strand(site.is_reverse));
                [
                    site.pattern.into(),
                    site.record as i64,
                    start,
                    start + i64::from(site.len),
                    distance,
                    strand,
                    head - tail,
                ]
            };
            Ok((
                Columns::of(run, found.sites.len(), found.sites.iter().map(fields))?,
                texts_and_names(&found, run)?,
            ))
        })?;
    Ok((columns.into_arrays(py), texts.into_pyarray(py), names.into_pyarray(py)))
}

/// Lines of the sites' letters, each along its own strand, and of the names of their records.
fn texts_and_names(found: &Found<u8>, run: &Run) -> Result<[Vec<u8>; 2]> {
    let (mut texts, mut names, mut named) = (Vec::new(), Vec::new(), found.names.iter().peekable());
    run.alone(|checkpoint| {
        for sites in found.sites.chunk_by(|a, b| a.record == b.record) {
            while named.next_if(|(record, _)| *record < sites[0].record).is_some() {}
            let name = named
                .next_if(|(record, _)| *record == sites[0].record)
                .map_or(&[][..], |(_, name)| name);
            memory::reserve(&mut names, name.len() + 1)?;
            names.extend(name.iter().chain(b"\n"));
            for site in sites {
                let text = found.text_of(site);
                memory::reserve(&mut texts, text.len() + 1)?;
                match site.is_reverse {
                    true => texts.extend(
                        text.iter().rev().map(|&letter| Alphabet::complement_letter(letter)),
                    ),
                    false => texts.extend_from_slice(text),
                }
                texts.push(b'\n');
                checkpoint.spend(50 + 5 * text.len())?;
            }
        }
        Ok([texts, names])
    })
}

/// A line for the CIGAR of each site, from what `search_sites` took and gave.
#[pyfunction]
pub fn site_cigars<'py>(
    patterns: &Strings,
    rows: PyReadonlyArray1<'py, i64>,
    clips: PyReadonlyArray1<i64>,
    texts: PyReadonlyArray1<u8>,
    is_protein: bool,
    indels: bool,
) -> PyResult<Array<'py, u8>> {
    let (py, alphabet) = (rows.py(), alphabet_of(is_protein));
    let (patterns, aligner) = (
        checked_patterns(&patterns.strings, "patterns", alphabet)?,
        SiteAligner::new(alphabet, indels),
    );
    let sites = rows
        .as_slice()?
        .iter()
        .zip(clips.as_slice()?)
        .zip(texts.as_slice()?.split(|&byte| byte == b'\n'));
    let lines = detached(py, None, None, |run| {
        let mut lines = Vec::new();
        run.alone(|checkpoint| {
            for ((&row, &clip), text) in sites {
                let clipped = [clip, -clip].map(|clip| clip.max(0) as usize);
                aligner.write_cigar(
                    patterns[row as usize],
                    clipped,
                    text,
                    &mut lines,
                    checkpoint,
                )?;
            }
            Ok(lines)
        })
    })?;
    Ok(lines.into_pyarray(py))
}
