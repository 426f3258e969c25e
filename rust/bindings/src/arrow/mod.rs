//! Reads a column of strings straight from its Arrow buffers, making no Python object for a row.
//!
//! Source: <https://arrow.apache.org/docs/format/Columnar.html>. Only the buffers' sizes are taken
//! on trust. Every offset and index within them is checked.

mod stream;

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use patternkit_core::data::Strings;
use patternkit_core::strings::{Chunk, Encoded, Flaw, decode};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::rows::{self, ROW};
use crate::runtime::detached;
use stream::{Array, Schema};

/// A view holds a string of up to this many bytes in itself, after the length.
const MAX_INLINE: usize = 12;

/// The strings of a column that has `__arrow_c_stream__`, and whether they are bytes.
pub fn read_strings(
    column: &Bound<'_, PyAny>,
    name: &str,
    n_jobs: Option<isize>,
) -> PyResult<(Strings, bool)> {
    let (schema, arrays) = stream::read(column, name)?;
    let is_damaged = AtomicBool::new(false);
    let chunks = arrays.iter().map(|array| Cells::new(&schema, array, &is_damaged));
    let chunks: Vec<_> = chunks.collect::<Option<_>>().ok_or_else(|| {
        PyTypeError::new_err(format!("{name} must be an Arrow column of strings or bytes"))
    })?;
    let is_text = matches!(schema.dictionary().unwrap_or(&schema).format(), b"u" | b"U" | b"vu");
    let decoded = detached(column.py(), n_jobs, None, |run| decode(&chunks, is_text, run))?;
    if is_damaged.load(Relaxed) {
        return Err(PyValueError::new_err(format!("{name} points outside its own Arrow buffers")));
    }
    decoded.map(|strings| (strings, !is_text)).map_err(|(row, flaw)| {
        let complaint = match flaw {
            Flaw::NotUtf8 => "is not valid UTF-8; cast the column to bytes".into(),
            Flaw::TooLong => format!("is longer than the limit of {} symbols", Strings::MAX_LEN),
        };
        rows::value_error(name, row, format!("{name}[{ROW}] {complaint}"))
    })
}

/// One Arrow array.
struct Cells<'a> {
    rows: Range<usize>,
    /// A bit for each row that is present. Empty if all are.
    validity: &'a [u8],
    layout: Layout<'a>,
    is_damaged: &'a AtomicBool,
}

enum Layout<'a> {
    Offsets(&'a [[u8; 4]], &'a [u8]),
    LargeOffsets(&'a [[u8; 8]], &'a [u8]),
    /// The buffer of views, and then the buffers that hold the longer strings.
    Views(Vec<&'a [u8]>),
    Dictionary {
        indices: &'a [u8],
        width: usize,
        values: Box<Cells<'a>>,
    },
}

impl<'a> Cells<'a> {
    /// `None` for a type that holds no strings.
    fn new(schema: &Schema, array: &'a Array, is_damaged: &'a AtomicBool) -> Option<Self> {
        let rows = array.rows();
        // SAFETY: each size below is the one that the columnar format gives to that buffer. An
        // empty array need have no buffers.
        let buffer =
            |number, len| unsafe { array.buffer(number, len * usize::from(!rows.is_empty())) };
        let layout = match (schema.format(), schema.dictionary()) {
            (b"u" | b"z", None) => {
                let offsets = buffer(1, 4 * (rows.end + 1)).as_chunks().0;
                Layout::Offsets(offsets, buffer(2, offsets.last().map_or(0, unsigned)))
            }
            (b"U" | b"Z", None) => {
                let offsets = buffer(1, 8 * (rows.end + 1)).as_chunks().0;
                Layout::LargeOffsets(offsets, buffer(2, offsets.last().map_or(0, unsigned)))
            }
            (b"vu" | b"vz", None) => {
                // The last buffer lists the sizes of those between the views and itself.
                let count = array.buffer_count().checked_sub(3)?;
                let sizes = buffer(count + 2, 8 * count).as_chunks::<8>().0;
                let longer = (2..).zip(sizes).map(|(number, size)| buffer(number, unsigned(size)));
                Layout::Views([buffer(1, 16 * rows.end)].into_iter().chain(longer).collect())
            }
            ([code], Some(values)) => {
                let width = 1 << b"csil".iter().position(|&c| c == code.to_ascii_lowercase())?;
                let values = Box::new(Self::new(values, array.dictionary()?, is_damaged)?);
                Layout::Dictionary { indices: buffer(1, width * rows.end), width, values }
            }
            _ => return None,
        };
        let validity = if array.may_have_nulls() { buffer(0, rows.end.div_ceil(8)) } else { &[] };
        Some(Self { rows, validity, layout, is_damaged })
    }

    /// The string in a row of the buffers.
    #[inline(always)]
    fn get(&self, row: usize) -> Option<Encoded<'a>> {
        if self.validity.get(row / 8).is_some_and(|bits| bits >> (row % 8) & 1 == 0) {
            return None;
        }
        let found = match &self.layout {
            Layout::Offsets(offsets, bytes) => between(offsets, bytes, row),
            Layout::LargeOffsets(offsets, bytes) => between(offsets, bytes, row),
            Layout::Views(buffers) => viewed(buffers, row),
            Layout::Dictionary { indices, width, values } => {
                let index = &indices[row * width..][..*width];
                let index = index.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
                if index < values.rows.len() {
                    return values.get_value(index);
                }
                None
            }
        };
        if found.is_none() {
            self.is_damaged.store(true, Relaxed);
        }
        found
    }

    /// Apart from `get`, which could not be inlined if it called itself.
    #[inline(never)]
    fn get_value(&self, index: usize) -> Option<Encoded<'a>> {
        self.get(self.rows.start + index)
    }
}

impl Chunk for Cells<'_> {
    fn count(&self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    fn visit<'a>(&'a self, rows: Range<usize>, mut visit: impl FnMut(Option<Encoded<'a>>)) {
        for row in rows {
            visit(self.get(self.rows.start + row));
        }
    }
}

#[inline(always)]
fn between<'a, const N: usize>(
    offsets: &[[u8; N]],
    bytes: &'a [u8],
    row: usize,
) -> Option<Encoded<'a>> {
    let (start, end) = (unsigned(offsets.get(row)?), unsigned(offsets.get(row + 1)?));
    starting_at(bytes, start, end.checked_sub(start)?)
}

/// A view is a length, then the string itself or else its prefix, its buffer and its offset.
#[inline(always)]
fn viewed<'a>(buffers: &[&'a [u8]], row: usize) -> Option<Encoded<'a>> {
    let view = buffers[0].as_chunks::<16>().0.get(row)?.as_chunks::<4>().0;
    let len = unsigned(&view[0]);
    // Names fall on both sides of this limit, so a branch would be mispredicted.
    let (buffer, start) = select_unpredictable(
        len <= MAX_INLINE,
        (0, 16 * row + 4),
        (unsigned(&view[2]) + 1, unsigned(&view[3])),
    );
    starting_at(buffers.get(buffer)?, start, len)
}

#[inline(always)]
fn starting_at(bytes: &[u8], start: usize, len: usize) -> Option<Encoded<'_>> {
    bytes.get(start..).filter(|window| len <= window.len()).map(|window| Encoded { window, len })
}

#[inline(always)]
fn unsigned<const N: usize>(bytes: &[u8; N]) -> usize {
    const { assert!(cfg!(target_endian = "little"), "Arrow's integers are in native order") };
    let mut word = [0; 8];
    word[..N].copy_from_slice(bytes);
    u64::from_le_bytes(word) as usize
}
