//! The records of a FASTA or FASTQ file, plain or gzipped, as noodles parses them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use flate2::bufread::MultiGzDecoder;

use super::failure::{Failure, Outcome, Record};
use super::source::{Source, take};
use super::text_stream::{Budgeted, Bytes, Counted, LineFeeds};
use crate::error::Error;
use crate::runtime::memory;

const BUFFER_BYTES: usize = 1 << 17;

/// How the files that are mistaken for FASTA or FASTQ begin, and what to say of each.
const OTHER_FORMATS: [(&[u8], &str); 10] = [
    (b"\xff\xfe", "is UTF-16 text; save it as UTF-8"),
    (b"\xfe\xff", "is UTF-16 text; save it as UTF-8"),
    (b"\x1f\x8b", "is gzipped twice; decompress it once"),
    (b"BZh", "is compressed with bzip2; decompress it, or use gzip"),
    (b"\xfd7zXZ", "is compressed with xz; decompress it, or use gzip"),
    (b"\x28\xb5\x2f\xfd", "is compressed with zstd; decompress it, or use gzip"),
    (b"PK\x03\x04", "is a zip archive; extract the file"),
    (b"BAM\x01", "is BAM; convert it with `samtools fastq`"),
    (b"@HD\t", "is SAM; convert it with `samtools fastq`"),
    (b"LOCUS ", "is GenBank; convert it to FASTA"),
];

pub struct SequenceFile {
    text: BufReader<Budgeted>,
    is_fastq: bool,
    /// The bytes of the file, and how many of them have been read.
    len: usize,
    bytes_read: Arc<AtomicUsize>,
    begun: usize,
    /// Without its first character.
    header: Vec<u8>,
    fastq: noodles_fastq::Record,
    letters_read: usize,
}

impl SequenceFile {
    pub fn open(path: &Path) -> Outcome<Self> {
        let file = File::open(path).map_err(Failure::System)?;
        let metadata = file.metadata().map_err(Failure::System)?;
        let bytes_read = Arc::default();
        let mut file =
            BufReader::with_capacity(BUFFER_BYTES, Counted(file, Arc::clone(&bytes_read)));
        let is_gzip = file.fill_buf().map_err(Failure::System)?.starts_with(b"\x1f");
        let bytes: Bytes =
            if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        let mut file = Self {
            text: BufReader::with_capacity(
                BUFFER_BYTES,
                Budgeted { text: LineFeeds::new(bytes), held: None },
            ),
            is_fastq: false,
            // A pipe has no length, and may be long.
            len: if metadata.is_file() { metadata.len() as usize } else { usize::MAX >> 8 },
            bytes_read,
            begun: 0,
            header: Vec::new(),
            fastq: noodles_fastq::Record::default(),
            letters_read: 0,
        };
        let first = file.peek().map_err(|error| file.failure(0, error))?;
        let start = file.text.buffer();
        if let Some((_, problem)) = OTHER_FORMATS.iter().find(|(magic, _)| start.starts_with(magic))
        {
            return Err(Failure::NotSequences(problem));
        }
        if !matches!(first, None | Some(b'>' | b'@')) {
            return Err(Failure::NotSequences(
                "does not begin with the > of a FASTA header or the @ of FASTQ",
            ));
        }
        file.is_fastq = first == Some(b'@');
        Ok(file)
    }

    /// What follows the name in the record's header.
    pub fn description(&self) -> &[u8] {
        match self.is_fastq {
            true if !self.fastq.name().is_empty() => self.fastq.description().trim_ascii(),
            _ => self.header.trim_ascii()[self.name().len()..].trim_ascii(),
        }
    }

    /// The record that is being read.
    pub fn record(&self) -> Record {
        Record::new(self.begun - 1, self.name())
    }

    pub fn qualities(&self) -> Option<&[u8]> {
        self.is_fastq.then(|| self.fastq.quality_scores().trim_ascii_end())
    }

    /// The next byte that is neither blank nor a byte order mark.
    fn peek(&mut self) -> io::Result<Option<u8>> {
        loop {
            let text = self.text.fill_buf()?;
            let rest = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii_start();
            let (skipped, first) = (text.len() - rest.len(), rest.first().copied());
            self.text.consume(skipped);
            if skipped == 0 {
                return Ok(first);
            }
        }
    }

    fn read_header(&mut self) -> io::Result<()> {
        self.text.consume(1);
        self.text.read_until(b'\n', &mut self.header).map(drop)
    }

    fn read_fastq(&mut self) -> io::Result<()> {
        let outcome = noodles_fastq::io::Reader::new(&mut self.text).read_record(&mut self.fastq);
        let is_named = !self.fastq.name().is_empty();
        let header = if is_named { self.fastq.name() } else { self.fastq.description() };
        memory::reserve(&mut self.header, header.len()).map_err(io::Error::other)?;
        self.header.extend_from_slice(header);
        let letters = self.fastq.sequence().trim_ascii_end().len();
        let qualities = self.fastq.quality_scores().trim_ascii_end().len();
        let problem = match outcome {
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                "it is not the four lines of FASTQ: @name, the letters, + and the qualities".into()
            }
            Ok(_) if letters != qualities => {
                format!("it has {letters} letters but {qualities} qualities")
            }
            _ => return outcome.map(drop),
        };
        Err(io::Error::other(problem))
    }

    fn read_fasta(&mut self, into: &mut Vec<u8>, most: usize) -> io::Result<()> {
        let (mut reader, full) =
            (noodles_fasta::io::Reader::new(&mut self.text), into.len() + most);
        let mut lines = reader.sequence_reader();
        loop {
            let start = into.len();
            while into.len() < full {
                let wanted = full - into.len();
                match take(&mut lines.fill_buf()?, into, wanted) {
                    0 => break,
                    taken => lines.consume(taken),
                }
            }
            if memchr::memchr2(b' ', b'\t', &into[start..]).is_none() {
                return Ok(());
            }
            let spaced = into.split_off(start);
            into.extend(spaced.into_iter().filter(|letter| !b" \t".contains(letter)));
        }
    }

    fn failure(&self, number: usize, error: io::Error) -> Failure {
        let error = match error.downcast::<Error>() {
            Ok(error) => return Failure::Run(error),
            Err(error) => error,
        };
        let problem = match error.kind() {
            _ if error.raw_os_error().is_some() => return Failure::System(error),
            ErrorKind::UnexpectedEof => "the file is cut short".into(),
            ErrorKind::InvalidInput => format!("the gzip data is damaged ({error})"),
            _ => error.to_string(),
        };
        Failure::Malformed { record: Record::new(number, self.name()), problem }
    }
}

impl Source for SequenceFile {
    fn next_record(&mut self) -> Outcome<bool> {
        self.header.clear();
        let first = self.peek();
        self.text.get_mut().held = Some(0);
        let outcome = match first {
            Ok(None) => return Ok(false),
            Ok(Some(_)) if self.is_fastq => self.read_fastq(),
            Ok(Some(_)) => self.read_header(),
            Err(error) => Err(error),
        };
        self.text.get_mut().held = None;
        outcome.map_err(|error| self.failure(self.begun, error))?;
        (self.begun, self.letters_read) = (self.begun + 1, 0);
        Ok(true)
    }

    fn read_letters(&mut self, into: &mut Vec<u8>, most: usize) -> Outcome<()> {
        if !self.is_fastq {
            return self
                .read_fasta(into, most)
                .map_err(|error| self.failure(self.begun - 1, error));
        }
        let mut rest = &self.fastq.sequence().trim_ascii_end()[self.letters_read..];
        self.letters_read += take(&mut rest, into, most);
        Ok(())
    }

    fn name(&self) -> &[u8] {
        match self.is_fastq {
            true if !self.fastq.name().is_empty() => &self.header,
            _ => self.header.trim_ascii().split(u8::is_ascii_whitespace).next().unwrap_or_default(),
        }
    }

    fn size(&self) -> usize {
        self.len
    }

    fn share_read(&self) -> f64 {
        self.bytes_read.load(Relaxed) as f64 / self.len as f64
    }
}
