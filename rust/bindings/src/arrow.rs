//! Reads a column of strings straight from its Arrow buffers, making no Python object for a row.
//!
//! arrow-rs imports the buffers but does not check their content. Its own checks would cost a pass
//! over the column and name no row, so each offset and index is checked here as it is used.
//!
//! Source: <https://arrow.apache.org/docs/format/Columnar.html>.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arrow_array::ArrayReader;
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType};
use patternkit_core::data::Strings;
use patternkit_core::strings::{Chunk, Column, Encoded, Flaw};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::rows::{self, ROW};
use crate::runtime::detached;

/// A view holds a string of up to this many bytes in itself, after the length.
const MAX_INLINE: usize = 12;

/// The buffers of a column of strings or bytes, which are shared with their owner.
pub struct ArrowColumn<'a> {
    name: &'a str,
    chunks: Vec<ArrayData>,
    pub is_text: bool,
    is_damaged: AtomicBool,
}

impl<'a> ArrowColumn<'a> {
    /// `column` has `__arrow_c_stream__`, and `name` describes it in errors.
    pub fn import(column: &Bound<'_, PyAny>, name: &'a str) -> PyResult<Self> {
        let failure = |error: ArrowError| {
            PyValueError::new_err(format!("{name} could not give its Arrow buffers: {error}"))
        };
        let capsule = column.call_method0(intern!(column.py(), "__arrow_c_stream__"))?;
        let stream = capsule.cast::<PyCapsule>()?.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: a capsule of this name holds a stream, which its consumer may take over.
        let reader = unsafe { ArrayStreamReader::from_raw(stream.as_ptr().cast()) };
        let reader = reader.map_err(failure)?;
        let values = match reader.field().data_type() {
            DataType::Dictionary(_, values) => values,
            plain => plain,
        };
        let is_text = values.is_string();
        if !is_text
            && !matches!(values, DataType::Binary | DataType::LargeBinary | DataType::BinaryView)
        {
            let complaint = format!("{name} must be an Arrow column of strings or bytes");
            return Err(PyTypeError::new_err(complaint));
        }
        let chunks = reader.map(|chunk| chunk.map(|chunk| chunk.to_data()).map_err(failure));
        let chunks = chunks.collect::<PyResult<_>>()?;
        Ok(Self { name, chunks, is_text, is_damaged: AtomicBool::new(false) })
    }

    /// Whether it declares a null. A dictionary may have further ones among its values.
    pub fn has_nulls(&self) -> bool {
        self.chunks.iter().any(|chunk| chunk.null_count() > 0)
    }

    /// A row that points outside the buffers reads as missing, so `require_sound` must follow.
    pub fn view(&self) -> Column<Cells<'_>> {
        let chunks = self.chunks.iter().map(|chunk| Cells::new(chunk, &self.is_damaged));
        Column::new(chunks.collect(), self.is_text)
    }

    pub fn require_sound(&self) -> PyResult<()> {
        if self.is_damaged.load(Relaxed) {
            let complaint = format!("{} points outside its own Arrow buffers", self.name);
            return Err(PyValueError::new_err(complaint));
        }
        Ok(())
    }

    pub fn decode(&self, py: Python<'_>, n_jobs: Option<isize>) -> PyResult<Strings> {
        let (column, name) = (self.view(), self.name);
        let decoded = detached(py, n_jobs, None, |run| column.decode(0..column.count(), run))?;
        self.require_sound()?;
        decoded.map_err(|(row, flaw)| {
            let complaint = match flaw {
                Flaw::NotUtf8 => "is not valid UTF-8; cast the column to bytes".into(),
                Flaw::TooLong => {
                    format!("is longer than the limit of {} symbols", Strings::MAX_LEN)
                }
            };
            rows::value_error(name, row, format!("{name}[{ROW}] {complaint}"))
        })
    }
}

/// One Arrow array.
pub struct Cells<'a> {
    array: &'a ArrayData,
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
    fn new(array: &'a ArrayData, is_damaged: &'a AtomicBool) -> Self {
        let mut buffers = Vec::from_iter(array.buffers().iter().map(|buffer| buffer.as_slice()));
        let first = |width: usize| &buffers[0][width * array.offset()..];
        let layout = match array.data_type() {
            DataType::Utf8 | DataType::Binary => {
                Layout::Offsets(first(4).as_chunks().0, buffers[1])
            }
            DataType::LargeUtf8 | DataType::LargeBinary => {
                Layout::LargeOffsets(first(8).as_chunks().0, buffers[1])
            }
            DataType::Dictionary(indices, _) => {
                let width = indices.primitive_width().expect("indices are integers");
                let values = Box::new(Self::new(&array.child_data()[0], is_damaged));
                Layout::Dictionary { indices: first(width), width, values }
            }
            _ => {
                buffers[0] = first(16);
                Layout::Views(buffers)
            }
        };
        Self { array, layout, is_damaged }
    }

    #[inline(always)]
    fn get(&self, row: usize) -> Option<Encoded<'a>> {
        if self.array.is_null(row) {
            return None;
        }
        let found = match &self.layout {
            Layout::Offsets(offsets, bytes) => between(offsets, bytes, row),
            Layout::LargeOffsets(offsets, bytes) => between(offsets, bytes, row),
            Layout::Views(buffers) => viewed(buffers, row),
            Layout::Dictionary { indices, width, values } => {
                let index = &indices[row * width..][..*width];
                let index = index.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
                if index < values.count() {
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
        self.get(index)
    }
}

impl Chunk for Cells<'_> {
    fn count(&self) -> usize {
        self.array.len()
    }

    #[inline(always)]
    fn visit<'a>(&'a self, rows: Range<usize>, mut visit: impl FnMut(Option<Encoded<'a>>)) {
        for row in rows {
            visit(self.get(row));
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
