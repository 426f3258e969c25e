//! Turns a column of UTF-8 or of bytes into [`Strings`], on every thread.
//!
//! Idea: no string has more symbols than bytes. So one pass over the lengths gives each piece of
//! the column a region of the narrow buffer that is large enough, and the pieces are then decoded
//! independently. The few strings that need wide symbols are gathered afterwards.
//! Cost: two passes over the lengths, and one over the bytes.

use std::ops::Range;
use std::sync::Mutex;

use super::utf8;
use crate::data::strings::{Entry, MISSING, NARROW, WIDE};
use crate::data::{Strings, Symbol};
use crate::error::Result;
use crate::kernels::blocks;
use crate::runtime::{Checkpoint, Run, memory};

const ROWS_PER_PIECE: usize = 1 << 14;
const CYCLES_PER_ROW: f64 = 20.0;
/// A string of up to this many bytes is copied and tested whole, with no loop over its length.
const WINDOW: usize = 32;

/// The first `len` bytes of `window`. Any bytes after them may be read, and are ignored.
#[derive(Clone, Copy)]
pub struct Encoded<'a> {
    pub window: &'a [u8],
    pub len: usize,
}

/// Consecutive rows of a column.
pub trait Chunk: Sync {
    fn count(&self) -> usize;

    /// Calls `visit` with each of some rows in turn, or with `None` if it is missing.
    fn visit<'a>(&'a self, rows: Range<usize>, visit: impl FnMut(Option<Encoded<'a>>));
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    NotUtf8,
    TooLong,
}

/// Strings, or the first of their rows that has a flaw.
type Decoded = std::result::Result<Strings, (usize, Flaw)>;

/// Chunks end to end.
pub struct Column<C> {
    chunks: Vec<C>,
    /// The first row of each chunk, and then the number of rows.
    bounds: Vec<usize>,
    is_text: bool,
}

impl<C: Chunk> Column<C> {
    pub fn new(chunks: Vec<C>, is_text: bool) -> Self {
        let mut bounds = vec![0];
        chunks.iter().for_each(|chunk| bounds.push(bounds[bounds.len() - 1] + chunk.count()));
        Self { chunks, bounds, is_text }
    }

    pub fn count(&self) -> usize {
        self.bounds[self.chunks.len()]
    }

    pub fn decode(&self, rows: Range<usize>, run: &Run) -> Result<Decoded> {
        let pieces = self
            .spans(rows)
            .flat_map(|(chunk, rows)| blocks(rows, ROWS_PER_PIECE).map(move |rows| (chunk, rows)))
            .map(|(chunk, rows)| Piece { chunk, rows, bytes: 0, symbols: 0, wide: Vec::new() });
        decode(pieces.collect(), self.is_text, run)
    }

    /// The mean size of a string, among at most `samples` evenly spaced rows.
    pub fn mean_bytes(&self, samples: usize) -> f64 {
        let rows = (0..self.count()).step_by(self.count().div_ceil(samples).max(1));
        let (count, mut bytes) = (rows.len().max(1), 0);
        for (chunk, row) in rows.flat_map(|row| self.spans(row..row + 1)) {
            chunk.visit(row, |cell| bytes += cell.map_or(0, |cell| cell.len));
        }
        bytes as f64 / count as f64
    }

    /// The chunks that hold `rows`, each with its share of them in its own numbering.
    fn spans(&self, rows: Range<usize>) -> impl Iterator<Item = (&C, Range<usize>)> {
        let first = self.bounds.partition_point(|&bound| bound <= rows.start) - 1;
        let starts = self.bounds[first..].iter().take_while(move |&&start| start < rows.end);
        self.chunks[first..].iter().zip(starts).map(move |(chunk, &start)| {
            (chunk, rows.start.saturating_sub(start)..chunk.count().min(rows.end - start))
        })
    }
}

fn decode<C: Chunk>(mut pieces: Vec<Piece<C>>, is_text: bool, run: &Run) -> Result<Decoded> {
    let (count, tasks) = (pieces.iter().map(|piece| piece.rows.len()).sum(), pieces.len());
    let threads = run.threads_for(count as f64 * CYCLES_PER_ROW);
    run.each(threads, tasks, pieces.iter_mut(), |piece, _| {
        // The spare bytes give the last strings a whole window too.
        let mut bytes = WINDOW;
        piece.chunk.visit(piece.rows.clone(), |cell| bytes += cell.map_or(0, |cell| cell.len));
        piece.bytes = bytes;
        Ok(())
    })?;

    let bytes = pieces.iter().map(|piece| piece.bytes).sum();
    let mut entries: Vec<Entry> = memory::huge_zeroed(count)?;
    let mut narrow: Vec<u8> = memory::huge_zeroed(bytes)?;
    let (mut entries_left, mut narrow_left) = (&mut entries[..], &mut narrow[..]);
    let regions = pieces.iter_mut().map(|piece| {
        let region = Region {
            first_row: count - entries_left.len(),
            first_byte: bytes - narrow_left.len(),
            entries: entries_left.split_off_mut(..piece.rows.len()).unwrap_or_default(),
            narrow: narrow_left.split_off_mut(..piece.bytes).unwrap_or_default(),
        };
        (piece, region)
    });
    let flaws = Mutex::new(Vec::new());
    let threads = run.threads_for(count as f64 * CYCLES_PER_ROW + bytes as f64);
    run.each(threads, tasks, regions, |(piece, region), checkpoint| {
        if let Some(flaw) = piece.decode(region, is_text, checkpoint)? {
            flaws.lock().expect("no thread panics").push(flaw);
        }
        Ok(())
    })?;
    if let Some(flaw) = flaws.into_inner().expect("no thread panics").into_iter().min() {
        return Ok(Err(flaw));
    }

    let mut wide = memory::with_capacity(pieces.iter().map(|piece| piece.wide.len()).sum())?;
    let mut entries_left = &mut entries[..];
    let mut shifts = Vec::new();
    for piece in &mut pieces {
        let own = entries_left.split_off_mut(..piece.rows.len()).unwrap_or_default();
        if !piece.wide.is_empty() {
            shifts.push((own, wide.len()));
            wide.extend(std::mem::take(&mut piece.wide));
        }
    }
    run.each(threads, shifts.len(), shifts.into_iter(), |(own, shift), _| {
        own.iter_mut().for_each(|entry| entry.0 += shift * usize::from(entry.2 == WIDE));
        Ok(())
    })?;
    let unused = narrow.len() - pieces.iter().map(|piece| piece.symbols).sum::<usize>();
    Ok(Ok(Strings { entries, narrow, wide, unused, ..Strings::default() }))
}

struct Piece<'a, C> {
    chunk: &'a C,
    rows: Range<usize>,
    bytes: usize,
    /// How many narrow symbols it turned out to have.
    symbols: usize,
    wide: Vec<Symbol>,
}

/// The part of the output that belongs to one piece.
struct Region<'a> {
    first_row: usize,
    first_byte: usize,
    entries: &'a mut [Entry],
    narrow: &'a mut [u8],
}

impl<C: Chunk> Piece<'_, C> {
    fn decode(
        &mut self,
        Region { first_row, first_byte, entries, narrow }: Region,
        is_text: bool,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<(usize, Flaw)>> {
        let (mut row, mut used, mut outcome) = (0, 0, Ok(None));
        let wide = &mut self.wide;
        self.chunk.visit(
            self.rows.clone(),
            #[inline(always)]
            |cell| {
                entries[row] = match cell {
                    None => (0, 0, MISSING),
                    Some(cell) if copy_short_ascii(cell, &mut narrow[used..]) => {
                        used += cell.len;
                        (first_byte + used - cell.len, cell.len as u32, NARROW)
                    }
                    Some(_) if outcome != Ok(None) => (0, 0, MISSING),
                    Some(Encoded { window, len }) => {
                        let room = &mut narrow[used..];
                        let decoded = checkpoint
                            .spend(len)
                            .and_then(|()| decode_one(&window[..len], is_text, room, wide));
                        match decoded {
                            Ok(Ok((len, NARROW))) => {
                                used += len;
                                (first_byte + used - len, len as u32, NARROW)
                            }
                            Ok(Ok((len, _))) => (wide.len() - len, len as u32, WIDE),
                            failure => {
                                outcome = failure.map(|one| Some(first_row + row).zip(one.err()));
                                (0, 0, MISSING)
                            }
                        }
                    }
                };
                row += 1;
            },
        );
        self.symbols = used;
        outcome
    }
}

/// Whether `cell` is short and all ASCII, in which case it now opens `room`.
#[inline(always)]
fn copy_short_ascii(Encoded { window, len }: Encoded, room: &mut [u8]) -> bool {
    let (Some(window), Some(room)) =
        (window.first_chunk::<WINDOW>(), room.first_chunk_mut::<WINDOW>())
    else {
        return false;
    };
    *room = *window;
    // From `WINDOW - len` on, this table has the top bit of `len` bytes and then nothing.
    const TOP_BITS: [[u8; WINDOW]; 2] = [[0x80; WINDOW], [0; WINDOW]];
    len <= WINDOW && {
        let mask = &TOP_BITS.as_flattened()[WINDOW - len..][..WINDOW];
        let words = window.as_chunks().0.iter().zip(mask.as_chunks().0);
        words.fold(0, |bits, (&word, &mask)| {
            bits | u64::from_ne_bytes(word) & u64::from_ne_bytes(mask)
        }) == 0
    }
}

/// Writes a string to the start of `room` or the end of `wide`, and gives its length and storage.
fn decode_one(
    bytes: &[u8],
    is_text: bool,
    room: &mut [u8],
    wide: &mut Vec<Symbol>,
) -> Result<std::result::Result<(usize, u8), Flaw>> {
    let greatest = if is_text { bytes.iter().fold(0, |most, &byte| byte.max(most)) } else { 0 };
    let (len, storage) = match greatest {
        ..0x80 => {
            room[..bytes.len()].copy_from_slice(bytes);
            (Some(bytes.len()), NARROW)
        }
        // The code points up to 255 are those whose first byte is at most 0xC3.
        0x80..0xC4 => (utf8::decode(bytes, room, |symbol| symbol as u8), NARROW),
        _ => {
            let start = wide.len();
            memory::reserve(wide, bytes.len())?;
            wide.resize(start + bytes.len(), 0);
            let len = utf8::decode(bytes, &mut wide[start..], |symbol| symbol);
            wide.truncate(start + len.unwrap_or(0));
            (len, WIDE)
        }
    };
    Ok(match len {
        None => Err(Flaw::NotUtf8),
        Some(len) if len > Strings::MAX_LEN => Err(Flaw::TooLong),
        Some(len) => Ok((len, storage)),
    })
}

impl Strings {
    /// [`Self::push`], within the memory budget.
    #[inline]
    pub fn try_push(&mut self, symbols: Option<&[Symbol]>) -> Result<()> {
        memory::reserve(&mut self.entries, 1)?;
        let Some(symbols) = symbols else {
            self.push_missing();
            return Ok(());
        };
        let is_narrow = Self::is_narrow(symbols);
        if is_narrow {
            memory::reserve(&mut self.narrow, symbols.len())?;
        } else {
            memory::reserve(&mut self.wide, symbols.len())?;
        }
        self.push_as(symbols, is_narrow);
        Ok(())
    }

    /// Like `push_from`, within the memory budget.
    pub fn try_push_from(&mut self, other: &Self, row: usize) -> Result<()> {
        let (narrow, wide) = other.stored(row).unwrap_or_default();
        memory::reserve(&mut self.entries, 1)?;
        memory::reserve(&mut self.narrow, narrow.len())?;
        memory::reserve(&mut self.wide, wide.len())?;
        self.push_from(other, row);
        Ok(())
    }

    /// An empty collection with room for the entries of `count` strings.
    pub fn with_capacity(count: usize) -> Result<Self> {
        Ok(Self { entries: memory::with_capacity(count)?, ..Self::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Strings end to end, as Arrow has them, so that each window runs on into the next string.
    struct Listed(Vec<u8>, Vec<Option<Range<usize>>>);

    impl Listed {
        fn new<'a>(cells: impl Iterator<Item = Option<&'a [u8]>>) -> Self {
            let mut all = Vec::new();
            let mut append = |bytes: &[u8]| {
                all.extend(bytes);
                all.len() - bytes.len()..all.len()
            };
            let spans = cells.map(|cell| cell.map(&mut append)).collect();
            Self(all, spans)
        }
    }

    impl Chunk for Listed {
        fn count(&self) -> usize {
            self.1.len()
        }

        fn visit<'a>(&'a self, rows: Range<usize>, visit: impl FnMut(Option<Encoded<'a>>)) {
            let encoded =
                |span: &Range<usize>| Encoded { window: &self.0[span.start..], len: span.len() };
            self.1[rows].iter().map(|span| span.as_ref().map(encoded)).for_each(visit);
        }
    }

    #[test]
    fn decoding_equals_pushing_each_string() {
        let mut rng = fastrand::Rng::with_seed(0);
        let letters = ['a', '\0', '\x7f', '\u{80}', 'ÿ', 'Ā', '中', '😀'];
        let mut text = || {
            let (len, kinds) = (rng.usize(..2 * WINDOW), rng.usize(1..=letters.len()));
            (len != 5).then(|| (0..len).map(|_| letters[rng.usize(..kinds)]).collect::<String>())
        };
        let texts: Vec<_> = (0..3 * ROWS_PER_PIECE).map(|_| text()).collect();
        for is_text in [true, false] {
            let chunks = texts.chunks(ROWS_PER_PIECE + 7).map(|part| {
                Listed::new(part.iter().map(|text| text.as_deref().map(str::as_bytes)))
            });
            let (column, rows) = (Column::new(chunks.collect(), is_text), 3..texts.len() - 3);
            let texts = &texts[rows.clone()];
            let mut expected = Strings::default();
            for text in texts {
                let symbols: Option<Vec<Symbol>> = text.as_ref().map(|text| match is_text {
                    true => text.chars().map(Symbol::from).collect(),
                    false => text.bytes().map(Symbol::from).collect(),
                });
                expected.try_push(symbols.as_deref()).unwrap();
            }
            let found = column.decode(rows, &Run::new(Some(3), &|_| true)).unwrap().unwrap();
            assert_eq!((found.count(), found.total_len()), (texts.len(), expected.total_len()));
            assert!((0..texts.len()).all(|row| found.stored(row) == expected.stored(row)));
        }
    }

    #[test]
    fn the_first_row_that_is_not_utf8_is_named() {
        let cells: [&[u8]; 3] = [b"ok", b"\xff", b"\xc3"];
        let chunks =
            [&cells[..1], &cells[..]].map(|part| Listed::new(part.iter().copied().map(Some)));
        let found = Column::new(chunks.into(), true).decode(0..4, &Run::inline()).unwrap();
        assert_eq!(found.err(), Some((2, Flaw::NotUtf8)));
    }
}
