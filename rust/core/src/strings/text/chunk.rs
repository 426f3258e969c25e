//! A stretch of the text as codes, after enough of what precedes it to score every end within it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::dna;
use crate::data::Symbol;

/// A FASTA header is recognised if it began no further back than this.
const MAX_HEADER_LEN: usize = 1 << 12;

#[derive(Clone, Copy)]
pub enum Text<'a> {
    Bytes(&'a [u8]),
    Symbols(&'a [Symbol]),
}

impl Text<'_> {
    pub(super) fn len(self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Symbols(symbols) => symbols.len(),
        }
    }

    fn byte(self, position: usize) -> u8 {
        match self {
            Self::Bytes(bytes) => bytes[position],
            Self::Symbols(symbols) => dna::narrow(symbols[position]),
        }
    }

    fn append(self, span: Range<usize>, into: &mut Vec<u8>) {
        match self {
            Self::Bytes(bytes) => into.extend_from_slice(&bytes[span]),
            Self::Symbols(symbols) => {
                into.extend(symbols[span].iter().map(|&symbol| dna::narrow(symbol)))
            }
        }
    }
}

pub enum Coding {
    /// A byte is its own code.
    Bytes,
    /// The pattern's symbols are numbered from 1, and any other is 0.
    Numbered(FxHashMap<Symbol, u32>),
    /// IUPAC codes, with line ends and spaces left out and FASTA headers as barriers.
    Dna,
}

#[derive(Default)]
pub struct Chunk {
    /// The low byte of each code, and after `len` of them any padding.
    pub bytes: Vec<u8>,
    /// The whole codes, if bytes may not hold them.
    wide: Vec<u32>,
    pub len: usize,
    /// How many of the codes only provide context.
    pub context: usize,
    first_position: usize,
    /// For each blank that was left out, the number of codes before it.
    skips: Vec<usize>,
}

fn is_line_end(byte: u8) -> bool {
    (byte == b'\n') | (byte == b'\r')
}

fn is_blank(byte: u8) -> bool {
    is_line_end(byte) | (byte == b' ')
}

impl Chunk {
    /// Reads the positions `own`, after up to `context` codes.
    pub fn read(&mut self, text: Text, coding: &Coding, own: Range<usize>, context: usize) {
        let is_code =
            |&position: &usize| !matches!(coding, Coding::Dna) || !is_blank(text.byte(position));
        (self.context, self.first_position) = (1..=context)
            .zip((0..own.start).rev().filter(is_code))
            .last()
            .unwrap_or((0, own.start));
        let span = self.first_position..own.end;
        self.bytes.clear();
        self.wide.clear();
        self.skips.clear();
        if let (Coding::Numbered(numbers), Text::Symbols(symbols)) = (coding, text) {
            self.wide.extend(
                symbols[span].iter().map(|symbol| numbers.get(symbol).copied().unwrap_or(0)),
            );
            self.bytes.extend(self.wide.iter().map(|&code| code as u8));
        } else {
            text.append(span, &mut self.bytes);
        }
        if let Coding::Dna = coding {
            self.encode_dna(text);
        }
        self.len = self.bytes.len();
    }

    /// Closes up lines and spaces, and encodes. A header runs from any `>` to the end of its line.
    fn encode_dna(&mut self, text: Text) {
        let earlier =
            (0..self.first_position).rev().take(MAX_HEADER_LEN).map(|position| text.byte(position));
        let mut is_header = earlier.take_while(|&byte| !is_line_end(byte)).any(|byte| byte == b'>');
        let blanks: Vec<_> = memchr::memchr3_iter(b'\n', b'\r', b' ', &self.bytes)
            .chain([self.bytes.len()])
            .collect();
        let (mut start, mut kept, mut headers) = (0, 0, Vec::new());
        for end in blanks {
            let word = &self.bytes[start..end];
            if let Some(offset) = if is_header { Some(0) } else { memchr::memchr(b'>', word) } {
                headers.push(kept + offset..kept + word.len());
                is_header = self.bytes.get(end) == Some(&b' ');
            }
            if kept < start {
                self.bytes.copy_within(start..end, kept);
            }
            (start, kept) = (end + 1, kept + end - start);
            self.skips.push(kept);
        }
        self.bytes.truncate(kept);
        dna::encode(&mut self.bytes);
        headers.into_iter().for_each(|header| self.bytes[header].fill(dna::BARRIER));
    }

    #[inline]
    pub fn code(&self, index: usize) -> usize {
        self.wide.get(index).map_or_else(|| self.bytes[index].into(), |&code| code as usize)
    }

    /// Where a code stands in the text.
    pub fn position(&self, index: usize) -> usize {
        self.first_position + index + self.skips.partition_point(|&before| before <= index)
    }
}
