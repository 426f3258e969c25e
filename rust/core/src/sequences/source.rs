//! Where records come from. A source hands out letters a few at a time, so none holds a genome.

use super::failure::{Failure, Outcome, Record};
use crate::data::Strings;

pub trait Source<Letter = u8>: Send {
    /// Moves to the next record, once the last has been read. Returns false at the end.
    fn next_record(&mut self) -> Outcome<bool>;

    /// Appends `most` letters of the record, or all that are left. `into` has room for them.
    fn read_letters(&mut self, into: &mut Vec<Letter>, most: usize) -> Outcome<()>;

    /// The first word of the record's header.
    fn name(&self) -> &[u8] {
        b""
    }

    /// About how many letters there are in all.
    fn size(&self) -> usize;

    /// About what share of them has been read.
    fn share_read(&self) -> f64;
}

/// One record, taken as it is.
pub struct PlainText<'a, Letter> {
    len: usize,
    rest: &'a [Letter],
    has_begun: bool,
}

impl<'a, Letter> PlainText<'a, Letter> {
    pub fn new(text: &'a [Letter]) -> Self {
        Self { len: text.len(), rest: text, has_begun: false }
    }
}

impl<Letter: Copy + Sync> Source<Letter> for PlainText<'_, Letter> {
    fn next_record(&mut self) -> Outcome<bool> {
        Ok(!std::mem::replace(&mut self.has_begun, true))
    }

    fn read_letters(&mut self, into: &mut Vec<Letter>, most: usize) -> Outcome<()> {
        take(&mut self.rest, into, most);
        Ok(())
    }

    fn size(&self) -> usize {
        self.len
    }

    fn share_read(&self) -> f64 {
        1.0 - self.rest.len() as f64 / self.len as f64
    }
}

/// A record for each string. A missing string is an empty record.
pub struct Collection<'a> {
    strings: &'a Strings,
    begun: usize,
    rest: &'a [u8],
    letters_read: usize,
}

impl<'a> Collection<'a> {
    pub fn new(strings: &'a Strings) -> Self {
        Self { strings, begun: 0, rest: &[], letters_read: 0 }
    }
}

impl Source for Collection<'_> {
    fn next_record(&mut self) -> Outcome<bool> {
        if self.begun == self.strings.count() {
            return Ok(false);
        }
        let (bytes, symbols) = self.strings.stored(self.begun).unwrap_or_default();
        if let Some(position) = symbols.iter().position(|&symbol| symbol > 127) {
            let record = Record { number: self.begun, name: Vec::new() };
            return Err(Failure::Foreign { record, position, letter: symbols[position] });
        }
        (self.begun, self.rest) = (self.begun + 1, bytes);
        Ok(true)
    }

    fn read_letters(&mut self, into: &mut Vec<u8>, most: usize) -> Outcome<()> {
        self.letters_read += take(&mut self.rest, into, most);
        Ok(())
    }

    fn size(&self) -> usize {
        self.strings.total_len()
    }

    fn share_read(&self) -> f64 {
        self.letters_read as f64 / self.size() as f64
    }
}

/// Moves up to `most` letters from the front of `rest`, and returns how many.
pub(super) fn take<Letter: Copy>(
    rest: &mut &[Letter],
    into: &mut Vec<Letter>,
    most: usize,
) -> usize {
    let (taken, left) = rest.split_at(most.min(rest.len()));
    into.extend_from_slice(taken);
    *rest = left;
    taken.len()
}
