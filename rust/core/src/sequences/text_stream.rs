//! The readers that stand between a file and its parser.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::runtime::memory;

pub type Bytes = Box<dyn Read + Send + Sync>;

/// A file that counts the bytes that are read from it.
pub struct Counted(pub File, pub Arc<AtomicUsize>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&len| _ = self.1.fetch_add(len, Relaxed))
    }
}

/// Stops a parser that holds whole lines before they outgrow the memory, since it cannot fail.
pub struct Budgeted {
    pub text: LineFeeds,
    /// The bytes read since the parser began to hold them. `None` while it holds none.
    pub held: Option<usize>,
}

impl Read for Budgeted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(held) = &mut self.held {
            // The parser's vectors grow by doubling.
            memory::require(*held).map_err(io::Error::other)?;
            return self.text.read(buffer).inspect(|len| *held += len);
        }
        self.text.read(buffer)
    }
}

/// Text in which every kind of line end has become one line feed.
pub struct LineFeeds {
    bytes: Bytes,
    is_after_return: bool,
}

impl LineFeeds {
    pub fn new(bytes: Bytes) -> Self {
        Self { bytes, is_after_return: false }
    }
}

impl Read for LineFeeds {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let len = self.bytes.read(buffer)?;
            let (mut kept, mut start) = (0, 0);
            while start < len {
                if std::mem::take(&mut self.is_after_return) && buffer[start] == b'\n' {
                    start += 1;
                    continue;
                }
                let end =
                    memchr::memchr(b'\r', &buffer[start..len]).map_or(len, |at| start + at + 1);
                if buffer[end - 1] == b'\r' {
                    (buffer[end - 1], self.is_after_return) = (b'\n', true);
                }
                if kept < start {
                    buffer.copy_within(start..end, kept);
                }
                (kept, start) = (kept + end - start, end);
            }
            if kept > 0 || len == 0 {
                return Ok(kept);
            }
        }
    }
}
