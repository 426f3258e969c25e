//! Strings stored end to end, at one byte per symbol wherever a string allows it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A code point, a byte or the number of a token.
pub type Symbol = u32;

/// Where a string starts in its buffer, its length, and which buffer that is. It is a tuple of
/// integers so that an array of them can be allocated as untouched pages of zeros.
pub(crate) type Entry = (usize, u32, u8);
pub(crate) const MISSING: u8 = 0;
pub(crate) const NARROW: u8 = 1;
pub(crate) const WIDE: u8 = 2;

#[derive(Default)]
pub struct Strings {
    pub(crate) entries: Vec<Entry>,
    pub(crate) narrow: Vec<u8>,
    pub(crate) wide: Vec<Symbol>,
    /// How many bytes of `narrow` belong to no string.
    pub(crate) unused: usize,
    /// What `max_len` found since the last string was added, or else 0.
    pub(crate) known_max_len: AtomicUsize,
}

impl Strings {
    /// The length of the longest string that can be stored.
    pub const MAX_LEN: usize = i32::MAX as usize;

    /// An empty collection with room for a few strings, of about `symbols` in all.
    pub fn with_room(count: usize, symbols: usize) -> Self {
        let (entries, narrow) = (Vec::with_capacity(count), Vec::with_capacity(symbols));
        Self { entries, narrow, wide: Vec::with_capacity(symbols / 4), ..Self::default() }
    }

    /// Appends a string of at most [`Self::MAX_LEN`] symbols.
    pub fn push(&mut self, symbols: &[Symbol]) {
        self.push_as(symbols, Self::is_narrow(symbols));
    }

    #[inline]
    pub(crate) fn is_narrow(symbols: &[Symbol]) -> bool {
        symbols.iter().fold(0, |bits, symbol| bits | symbol) <= u8::MAX.into()
    }

    #[inline]
    pub(crate) fn push_as(&mut self, symbols: &[Symbol], is_narrow: bool) {
        assert!(symbols.len() <= Self::MAX_LEN);
        let len = symbols.len() as u32;
        *self.known_max_len.get_mut() = 0;
        if is_narrow {
            self.entries.push((self.narrow.len(), len, NARROW));
            self.narrow.extend(symbols.iter().map(|&symbol| symbol as u8));
        } else {
            self.entries.push((append(&mut self.wide, symbols), len, WIDE));
        }
    }

    /// Appends a position that holds no string and matches nothing.
    pub fn push_missing(&mut self) {
        self.entries.push((0, 0, MISSING));
    }

    /// Appends a string of another collection, or its absence.
    pub fn push_from(&mut self, other: &Self, row: usize) {
        let (start, len, storage) = other.entries[row];
        *self.known_max_len.get_mut() = 0;
        let span = start..start + len as usize;
        let start = match storage {
            MISSING => 0,
            NARROW => append(&mut self.narrow, &other.narrow[span]),
            _ => append(&mut self.wide, &other.wide[span]),
        };
        self.entries.push((start, len, storage));
    }

    /// A string as bytes or else as symbols, the same for equal strings. `None` if it is missing.
    #[inline]
    pub fn stored(&self, row: usize) -> Option<(&[u8], &[Symbol])> {
        let (start, len, storage) = self.entries[row];
        match storage {
            MISSING => None,
            NARROW => Some((&self.narrow[start..][..len as usize], &[])),
            _ => Some((&[], &self.wide[start..][..len as usize])),
        }
    }

    /// Where a string's symbols start, for prefetching.
    #[inline]
    pub fn address_of(&self, row: usize) -> *const u8 {
        match self.entries[row] {
            (start, _, WIDE) => self.wide.as_ptr().wrapping_add(start).cast(),
            (start, ..) => self.narrow.as_ptr().wrapping_add(start),
        }
    }

    /// A string of at most `N` bytes with the bytes that follow it, if there are enough to make up
    /// `N`, and its length.
    #[inline]
    pub fn window<const N: usize>(&self, row: usize) -> Option<(&[u8; N], usize)> {
        let (start, len, storage) = self.entries[row];
        let bytes = self.narrow.get(start..)?.first_chunk()?;
        (storage == NARROW && len as usize <= N).then_some((bytes, len as usize))
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// The length of a string, or `None` if it is missing.
    #[inline]
    pub fn len_of(&self, row: usize) -> Option<usize> {
        let (_, len, storage) = self.entries[row];
        (storage != MISSING).then_some(len as usize)
    }

    pub fn total_len(&self) -> usize {
        self.narrow.len() - self.unused + self.wide.len()
    }

    pub fn mean_len(&self) -> f64 {
        self.total_len() as f64 / self.count().max(1) as f64
    }

    pub fn max_len(&self) -> usize {
        if self.known_max_len.load(Relaxed) == 0 {
            let lens = self.entries.iter().map(|&(_, len, _)| len as usize);
            self.known_max_len.store(lens.max().unwrap_or(0), Relaxed);
        }
        self.known_max_len.load(Relaxed)
    }

    /// Calls `visit` with each symbol of a string in turn.
    #[inline]
    pub fn for_each(&self, row: usize, mut visit: impl FnMut(Symbol)) {
        let (start, len, storage) = self.entries[row];
        let span = start..start + len as usize;
        match storage {
            MISSING => {}
            NARROW => self.narrow[span].iter().for_each(|&symbol| visit(symbol.into())),
            _ => self.wide[span].iter().for_each(|&symbol| visit(symbol)),
        }
    }

    /// Replaces the content of `into` with the symbols of a string.
    pub fn read<T: From<Symbol> + Copy>(&self, row: usize, into: &mut Vec<T>) {
        let (start, len, storage) = self.entries[row];
        let span = start..start + len as usize;
        into.clear();
        match storage {
            MISSING => {}
            NARROW => into.extend(self.narrow[span].iter().map(|&s| T::from(s.into()))),
            _ => into.extend(self.wide[span].iter().map(|&s| T::from(s))),
        }
    }
}

/// Returns where the new items start.
fn append<T: Copy>(all: &mut Vec<T>, items: &[T]) -> usize {
    all.extend_from_slice(items);
    all.len() - items.len()
}
