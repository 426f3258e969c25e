//! DNA in memory, bare or as FASTA, with the way back from a record's letters to the text.

use super::failure::Outcome;
use super::source::Source;
use crate::runtime::memory;

pub struct FastaText<'a> {
    text: &'a [u8],
    offset: usize,
    /// How many records have begun. The first is whatever precedes the first header.
    begun: usize,
    letters_read: usize,
    layouts: Vec<Layout>,
}

/// From one letter of a record on, lines have `line_len` letters and `gap` blanks between them.
struct Layout {
    record: usize,
    letter: usize,
    offset: usize,
    line_len: usize,
    gap: usize,
}

impl Layout {
    fn offset_of(&self, letter: usize) -> usize {
        let ahead = letter - self.letter;
        self.offset + ahead + ahead / self.line_len * self.gap
    }

    /// Takes in `len` more letters at `offset`, if they lie where such lines would put them.
    fn extends_to(&mut self, letter: usize, offset: usize, len: usize) -> bool {
        if self.gap == 0 && offset > self.offset_of(letter) {
            (self.line_len, self.gap) = (letter - self.letter, offset - self.offset_of(letter));
        }
        self.offset_of(letter) == offset && self.offset_of(letter + len - 1) == offset + len - 1
    }
}

impl<'a> FastaText<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let offset = if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        Self { text, offset, begun: 0, letters_read: 0, layouts: Vec::new() }
    }

    /// Where a letter that has been read stands in the text.
    pub fn offset_of(&self, record: usize, letter: usize) -> usize {
        let after = self
            .layouts
            .partition_point(|layout| (layout.record, layout.letter) <= (record, letter));
        self.layouts[after - 1].offset_of(letter)
    }
}

impl Source for FastaText<'_> {
    fn next_record(&mut self) -> Outcome<bool> {
        let rest = &self.text[self.offset..];
        if self.begun > 0 {
            self.offset += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        }
        (self.begun, self.letters_read) = (self.begun + 1, 0);
        Ok(!rest.is_empty())
    }

    fn read_letters(&mut self, into: &mut Vec<u8>, mut most: usize) -> Outcome<()> {
        while most > 0 {
            let rest = self.text[self.offset..].trim_ascii_start();
            self.offset = self.text.len() - rest.len();
            if matches!(rest, [] | [b'>', ..]) {
                break;
            }
            let rest = &rest[..most.min(rest.len())];
            let word = rest[..memchr::memchr3(b'\n', b'\r', b' ', rest).unwrap_or(rest.len())]
                .trim_ascii_end();
            let (record, letter, offset) = (self.begun - 1, self.letters_read, self.offset);
            let last = self.layouts.last_mut().filter(|layout| layout.record == record);
            if !last.is_some_and(|layout| layout.extends_to(letter, offset, word.len())) {
                memory::push(
                    &mut self.layouts,
                    Layout { record, letter, offset, line_len: usize::MAX, gap: 0 },
                )?;
            }
            into.extend_from_slice(word);
            self.offset += word.len();
            self.letters_read += word.len();
            most -= word.len();
        }
        Ok(())
    }

    fn size(&self) -> usize {
        self.text.len()
    }

    fn share_read(&self) -> f64 {
        self.offset as f64 / self.text.len() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_letter_leads_back_to_its_place() {
        let text = b"ab\n>x y\r\ncde\r\nfgh\r\nij\t\n\nklmno p\n>\n>z\nqr\nst\nuvw";
        for most in 1..8 {
            let (mut source, mut all) = (FastaText::new(text), Vec::new());
            for record in 0..4 {
                assert!(source.next_record().unwrap());
                let mut letters = Vec::new();
                (0..20).for_each(|_| source.read_letters(&mut letters, most).unwrap());
                all.extend(letters.into_iter().enumerate().map(|letter| (record, letter)));
            }
            assert!(!source.next_record().unwrap());
            assert!(all.iter().map(|(_, (_, letter))| *letter).eq(b'a'..=b'w'));
            assert!(
                all.iter()
                    .all(|&(record, (place, letter))| text[source.offset_of(record, place)]
                        == letter)
            );
        }
    }
}
