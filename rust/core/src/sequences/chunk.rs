//! Packs records end to end into chunks, and cuts those that do not fit.
//!
//! The two pieces at a cut overlap by a margin on each side of it, so that each sees the whole of
//! any occurrence that it answers for.

use std::ops::Range;

use super::alphabet::Coding;
use super::failure::{Failure, Outcome, Record};
use super::source::Source;
use crate::runtime::memory;

/// It bounds a chunk of empty or tiny records.
const MAX_PIECES: usize = 1 << 13;

/// A record, or a part of one.
pub struct Piece {
    pub record: usize,
    /// The place of its first letter in the record.
    pub offset: usize,
    /// Its place in the chunk.
    pub letters: Range<usize>,
    name: Range<usize>,
    pub is_last: bool,
}

pub struct Chunk<Letter> {
    pub letters: Vec<Letter>,
    pub pieces: Vec<Piece>,
    names: Vec<u8>,
}

impl<Letter: Copy> Chunk<Letter> {
    pub fn name(&self, piece: &Piece) -> &[u8] {
        &self.names[piece.name.clone()]
    }

    /// The number of the piece that holds a letter.
    pub fn piece_at(&self, letter: usize) -> usize {
        self.pieces.partition_point(|piece| piece.letters.end <= letter)
    }

    /// The low byte of each letter's code, with room for `spare` more.
    pub fn encode<C: Coding<Letter = Letter>>(&self, coding: &C, spare: usize) -> Outcome<Vec<u8>>
    where
        Letter: Into<u32>,
    {
        let mut codes = memory::with_capacity(self.letters.len() + spare)?;
        let Some(place) = coding.encode(&self.letters, &mut codes) else { return Ok(codes) };
        let piece = &self.pieces[self.piece_at(place)];
        Err(Failure::Foreign {
            record: Record::new(piece.record, self.name(piece)),
            position: piece.offset + place - piece.letters.start,
            letter: self.letters[place].into(),
        })
    }
}

pub struct Chunker<'a, Letter> {
    pub source: &'a mut dyn Source<Letter>,
    records: usize,
    /// The end of the last piece and its place in the record, if the record goes on.
    overlap: Option<(Vec<Letter>, usize)>,
}

impl<'a, Letter: Copy> Chunker<'a, Letter> {
    pub fn new(source: &'a mut dyn Source<Letter>) -> Self {
        Self { source, records: 0, overlap: None }
    }

    /// A chunk of about `len` letters, which is more than two margins.
    pub fn next_cut(&mut self, len: usize, margin: usize) -> Outcome<Option<Chunk<Letter>>> {
        let full = len + 2 * margin;
        let mut chunk = self.empty(full)?;
        while chunk.letters.len() < len && chunk.pieces.len() < MAX_PIECES {
            let (start, mut offset) = (chunk.letters.len(), 0);
            if let Some((letters, place)) = self.overlap.take() {
                chunk.letters.extend(letters);
                offset = place;
            } else if !self.begin_record()? {
                break;
            }
            let most = full - chunk.letters.len();
            self.source.read_letters(&mut chunk.letters, most)?;
            if chunk.letters.len() == full {
                self.overlap = Some((chunk.letters[len..].to_vec(), offset + len - start));
            }
            self.end_piece(&mut chunk, start, offset)?;
        }
        Ok(Some(chunk).filter(|chunk| !chunk.pieces.is_empty()))
    }

    /// A chunk of `count` whole records, or fewer if they pass `len` letters.
    pub fn next_whole(&mut self, count: usize, len: usize) -> Outcome<Option<Chunk<Letter>>> {
        const STEP: usize = 1 << 12;
        let mut chunk = self.empty(len.min(256 * count))?;
        while chunk.letters.len() < len && chunk.pieces.len() < count && self.begin_record()? {
            let (start, mut end) = (chunk.letters.len(), chunk.letters.len());
            while chunk.letters.len() == end {
                memory::reserve(&mut chunk.letters, STEP)?;
                self.source.read_letters(&mut chunk.letters, STEP)?;
                end += STEP;
            }
            self.end_piece(&mut chunk, start, 0)?;
        }
        Ok(Some(chunk).filter(|chunk| !chunk.pieces.is_empty()))
    }

    fn empty(&self, capacity: usize) -> Outcome<Chunk<Letter>> {
        Ok(Chunk {
            letters: memory::with_capacity(capacity)?,
            pieces: Vec::new(),
            names: Vec::new(),
        })
    }

    fn begin_record(&mut self) -> Outcome<bool> {
        let has_begun = self.source.next_record()?;
        self.records += usize::from(has_begun);
        Ok(has_begun)
    }

    fn end_piece(&self, chunk: &mut Chunk<Letter>, start: usize, offset: usize) -> Outcome<()> {
        let (name, names_len) = (self.source.name(), chunk.names.len());
        memory::reserve(&mut chunk.names, name.len())?;
        chunk.names.extend_from_slice(name);
        chunk.pieces.push(Piece {
            record: self.records - 1,
            offset,
            letters: start..chunk.letters.len(),
            name: names_len..chunk.names.len(),
            is_last: self.overlap.is_none(),
        });
        Ok(())
    }
}
