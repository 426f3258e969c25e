//! The Arrow C stream interface, from the consumer's side. Each structure is laid out as the
//! specification says, and is released when it is dropped.
//!
//! Source: <https://arrow.apache.org/docs/format/CStreamInterface.html>.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;

use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

#[repr(C)]
pub struct Schema {
    format: *const c_char,
    name: *const c_char,
    metadata: *const c_char,
    flags: i64,
    n_children: i64,
    children: *mut *mut Schema,
    dictionary: *mut Schema,
    release: Option<unsafe extern "C" fn(*mut Schema)>,
    private_data: *mut c_void,
}

#[repr(C)]
pub struct Array {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *mut *const c_void,
    children: *mut *mut Array,
    dictionary: *mut Array,
    release: Option<unsafe extern "C" fn(*mut Array)>,
    private_data: *mut c_void,
}

#[repr(C)]
struct Stream {
    get_schema: Option<unsafe extern "C" fn(*mut Stream, *mut Schema) -> c_int>,
    get_next: Option<unsafe extern "C" fn(*mut Stream, *mut Array) -> c_int>,
    get_last_error: Option<unsafe extern "C" fn(*mut Stream) -> *const c_char>,
    release: Option<unsafe extern "C" fn(*mut Stream)>,
    private_data: *mut c_void,
}

/// The type and all the chunks of a column.
pub fn read(column: &Bound<'_, PyAny>, name: &str) -> PyResult<(Schema, Vec<Array>)> {
    let capsule = column.call_method0(intern!(column.py(), "__arrow_c_stream__"))?;
    let pointer = capsule.cast::<PyCapsule>()?.pointer_checked(Some(c"arrow_array_stream"))?;
    let stream = pointer.as_ptr().cast::<Stream>();
    let failure = || PyValueError::new_err(format!("{name} could not give its Arrow buffers"));
    // SAFETY: a capsule of this name holds a stream, which lives as long as the capsule and is
    // released by it. All zeros is a released schema or array, for the producer to fill in. What
    // it fills in is ours, and may be moved and may outlive the stream.
    unsafe {
        let (get_schema, get_next) = ((*stream).release)
            .and((*stream).get_schema.zip((*stream).get_next))
            .ok_or_else(failure)?;
        let (mut schema, mut chunks) = (std::mem::zeroed::<Schema>(), Vec::new());
        if get_schema(stream, &mut schema) != 0 {
            return Err(failure());
        }
        loop {
            let mut chunk = std::mem::zeroed::<Array>();
            match (get_next(stream, &mut chunk), chunk.release) {
                (0, None) => return Ok((schema, chunks)),
                (0, Some(_)) => chunks.push(chunk),
                _ => return Err(failure()),
            }
        }
    }
}

impl Schema {
    /// The type's code, such as `u` for UTF-8. Of a dictionary, it is the type of the indices.
    pub fn format(&self) -> &[u8] {
        // SAFETY: every schema has a format, which ends in NUL.
        unsafe { CStr::from_ptr(self.format) }.to_bytes()
    }

    pub fn dictionary(&self) -> Option<&Self> {
        // SAFETY: this is null, or a schema that lives as long as its parent.
        unsafe { self.dictionary.as_ref() }
    }
}

impl Array {
    /// The rows of the buffers that belong to this array.
    pub fn rows(&self) -> std::ops::Range<usize> {
        self.offset as usize..(self.offset + self.length) as usize
    }

    pub fn may_have_nulls(&self) -> bool {
        self.null_count != 0
    }

    pub fn buffer_count(&self) -> usize {
        self.n_buffers as usize
    }

    pub fn dictionary(&self) -> Option<&Self> {
        // SAFETY: this is null, or an array that lives as long as its parent.
        unsafe { self.dictionary.as_ref() }
    }

    /// The first `len` bytes of a buffer, or none if it is absent. It need not be aligned.
    ///
    /// # Safety
    /// The layout of the array's type must give that buffer at least `len` bytes.
    pub unsafe fn buffer(&self, number: usize, len: usize) -> &[u8] {
        // SAFETY: there are `n_buffers` pointers. Buffers never change, and outlive `self`.
        unsafe {
            let start =
                if number < self.buffer_count() { *self.buffers.add(number) } else { ptr::null() };
            if start.is_null() { &[] } else { std::slice::from_raw_parts(start.cast(), len) }
        }
    }
}

impl Drop for Schema {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: it is ours, and has not been released.
            unsafe { release(self) }
        }
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: it is ours, and has not been released.
            unsafe { release(self) }
        }
    }
}
