//! Strings stored end to end, at one byte per symbol wherever a string allows it.

/// A code point, a byte or the number of a token.
pub type Symbol = u32;

#[derive(Clone, Copy)]
enum Storage {
    Missing,
    Narrow,
    Wide,
}

#[derive(Clone, Copy)]
struct Entry {
    start: usize,
    len: u32,
    storage: Storage,
}

#[derive(Default)]
pub struct Strings {
    entries: Vec<Entry>,
    narrow: Vec<u8>,
    wide: Vec<Symbol>,
}

impl Strings {
    /// The length of the longest string that can be stored.
    pub const MAX_LEN: usize = i32::MAX as usize;

    /// Appends a string of at most [`Self::MAX_LEN`] symbols.
    pub fn push(&mut self, symbols: &[Symbol]) {
        assert!(symbols.len() <= Self::MAX_LEN);
        let (start, storage);
        if symbols.iter().fold(0, |bits, symbol| bits | symbol) <= u8::MAX.into() {
            (start, storage) = (self.narrow.len(), Storage::Narrow);
            self.narrow.extend(symbols.iter().map(|&symbol| symbol as u8));
        } else {
            (start, storage) = (self.wide.len(), Storage::Wide);
            self.wide.extend_from_slice(symbols);
        }
        self.entries.push(Entry { start, len: symbols.len() as u32, storage });
    }

    /// Appends a position that holds no string and matches nothing.
    pub fn push_missing(&mut self) {
        self.entries.push(Entry { start: 0, len: 0, storage: Storage::Missing });
    }

    /// Appends a string of another collection, or its absence.
    pub fn push_from(&mut self, other: &Self, row: usize) {
        let entry = other.entries[row];
        let span = entry.start..entry.start + entry.len as usize;
        let start = match entry.storage {
            Storage::Missing => 0,
            Storage::Narrow => append(&mut self.narrow, &other.narrow[span]),
            Storage::Wide => append(&mut self.wide, &other.wide[span]),
        };
        self.entries.push(Entry { start, ..entry });
    }

    /// A string as bytes or else as symbols, the same for equal strings. `None` if it is missing.
    pub fn stored(&self, row: usize) -> Option<(&[u8], &[Symbol])> {
        let Entry { start, len, storage } = self.entries[row];
        match storage {
            Storage::Missing => None,
            Storage::Narrow => Some((&self.narrow[start..][..len as usize], &[])),
            Storage::Wide => Some((&[], &self.wide[start..][..len as usize])),
        }
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// The length of a string, or `None` if it is missing.
    #[inline]
    pub fn len_of(&self, row: usize) -> Option<usize> {
        let entry = self.entries[row];
        (!matches!(entry.storage, Storage::Missing)).then_some(entry.len as usize)
    }

    pub fn total_len(&self) -> usize {
        self.narrow.len() + self.wide.len()
    }

    pub fn mean_len(&self) -> f64 {
        self.total_len() as f64 / self.count().max(1) as f64
    }

    pub fn max_len(&self) -> usize {
        self.entries.iter().map(|entry| entry.len as usize).max().unwrap_or(0)
    }

    /// Calls `visit` with each symbol of a string in turn.
    #[inline]
    pub fn for_each(&self, row: usize, mut visit: impl FnMut(Symbol)) {
        let Entry { start, len, storage } = self.entries[row];
        let span = start..start + len as usize;
        match storage {
            Storage::Missing => {}
            Storage::Narrow => self.narrow[span].iter().for_each(|&symbol| visit(symbol.into())),
            Storage::Wide => self.wide[span].iter().for_each(|&symbol| visit(symbol)),
        }
    }

    /// Replaces the content of `into` with the symbols of a string.
    pub fn read<T: From<Symbol> + Copy>(&self, row: usize, into: &mut Vec<T>) {
        let Entry { start, len, storage } = self.entries[row];
        let span = start..start + len as usize;
        into.clear();
        match storage {
            Storage::Missing => {}
            Storage::Narrow => into.extend(self.narrow[span].iter().map(|&s| T::from(s.into()))),
            Storage::Wide => into.extend(self.wide[span].iter().map(|&s| T::from(s))),
        }
    }
}

/// Returns where the new items start.
fn append<T: Copy>(all: &mut Vec<T>, items: &[T]) -> usize {
    all.extend_from_slice(items);
    all.len() - items.len()
}
