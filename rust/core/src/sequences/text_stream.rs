//! The readers that stand between a file and its parser.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Mutex};

pub const BUFFER_BYTES: usize = 1 << 17;
/// How many buffers a thread may read ahead.
const MAX_LEAD: usize = 16;

pub type Bytes = Box<dyn Read + Send + Sync>;

/// A file that counts the bytes that are read from it.
pub struct Counted(pub File, pub Arc<AtomicUsize>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&len| _ = self.1.fetch_add(len, Relaxed))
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

/// Reads on a thread of its own, so that decompression, which cannot be shared out, never waits.
/// The thread ends when this is dropped.
pub struct ReadAhead {
    buffers: Mutex<Receiver<io::Result<Vec<u8>>>>,
    current: Cursor<Vec<u8>>,
}

impl ReadAhead {
    pub fn new(mut bytes: Bytes) -> io::Result<Self> {
        let (sender, buffers) = sync_channel(MAX_LEAD);
        std::thread::Builder::new().name("patternkit-reader".into()).spawn(move || {
            loop {
                let mut buffer = Vec::with_capacity(BUFFER_BYTES);
                let outcome = bytes.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut buffer);
                // What was read before an error comes first, so that the error names its record.
                if sender.send(Ok(buffer)).is_err() || !matches!(outcome, Ok(BUFFER_BYTES)) {
                    return outcome.err().map(|error| sender.send(Err(error))).map(drop);
                }
            }
        })?;
        Ok(Self { buffers: Mutex::new(buffers), current: Cursor::default() })
    }
}

impl Read for ReadAhead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.current.position() == self.current.get_ref().len() as u64 {
            let Ok(next) = self.buffers.get_mut().expect("it is never locked").recv() else {
                break;
            };
            self.current = Cursor::new(next?);
        }
        self.current.read(buffer)
    }
}
