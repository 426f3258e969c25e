//! An array that a tree owns, or that is lent to it by whoever loaded or mapped a file.

use std::any::Any;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, memory};

const LINE_BYTES: usize = 64;
const COPIED_AT_ONCE: usize = 1 << 16;

pub struct Buffer<T> {
    /// Kept apart from its home, so that reading takes no branch. Owned items start a cache line.
    items: NonNull<[T]>,
    home: Home<T>,
}

enum Home<T> {
    Owned(Vec<T>),
    Lent { _lender: Box<dyn Any + Send + Sync> },
}

// SAFETY: the pointer leads into `home`, and is written through only with `&mut self`.
unsafe impl<T: Send> Send for Buffer<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Buffer<T> {}

impl<T: Copy + Default> Buffer<T> {
    const PADDING: usize = LINE_BYTES / size_of::<T>();

    /// # Safety
    /// `items` must stay in place and unchanged for as long as `lender` lives.
    pub unsafe fn lent(items: &[T], lender: impl Any + Send + Sync) -> Self {
        Self { items: items.into(), home: Home::Lent { _lender: Box::new(lender) } }
    }

    pub(crate) fn zeroed(len: usize) -> Result<Self> {
        let mut storage = memory::huge_zeroed(len + Self::PADDING)?;
        let start = aligned_start(&storage);
        Ok(Self { items: (&mut storage[start..][..len]).into(), home: Home::Owned(storage) })
    }

    /// An owned copy of some items, each converted.
    pub(crate) fn converted<U: Copy>(
        items: &[U],
        convert: impl Fn(U) -> T,
        checkpoint: &mut Checkpoint,
    ) -> Result<Self> {
        let mut copy = Self::zeroed(items.len())?;
        for (into, from) in copy.chunks_mut(COPIED_AT_ONCE).zip(items.chunks(COPIED_AT_ONCE)) {
            into.iter_mut().zip(from).for_each(|(into, &from)| *into = convert(from));
            checkpoint.spend(4 * from.len())?;
        }
        Ok(copy)
    }

    pub(crate) fn copied(&self, checkpoint: &mut Checkpoint) -> Result<Self> {
        Self::converted(self, |item| item, checkpoint)
    }

    pub(crate) fn is_lent(&self) -> bool {
        matches!(self.home, Home::Lent { .. })
    }

    /// Makes room for `additional` items, so that adding them cannot fail.
    pub(crate) fn reserve(&mut self, additional: usize) -> Result<()> {
        self.rehouse(0, |storage| memory::reserve(storage, additional))
    }

    /// Appends zeros.
    pub(crate) fn grow(&mut self, additional: usize) {
        self.rehouse(additional, |storage| {
            storage.resize(storage.len() + additional, T::default())
        });
    }

    /// Lets `change` move the storage, and then aligns the items again.
    fn rehouse<R>(&mut self, added: usize, change: impl FnOnce(&mut Vec<T>) -> R) -> R {
        let Home::Owned(storage) = &mut self.home else {
            unreachable!("a lent tree never changes")
        };
        let (before, len) = (aligned_start(storage), self.items.len());
        let outcome = change(storage);
        let start = aligned_start(storage);
        if start != before {
            storage.copy_within(before..before + len, start);
        }
        storage[start + len..][..added].fill(T::default());
        self.items = (&mut storage[start..][..len + added]).into();
        outcome
    }
}

fn aligned_start<T>(storage: &[T]) -> usize {
    storage.as_ptr().addr().wrapping_neg() % LINE_BYTES / size_of::<T>()
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: `home` keeps the items alive, and `rehouse` follows them when they move.
        unsafe { self.items.as_ref() }
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        assert!(matches!(self.home, Home::Owned(_)), "a lent tree never changes");
        // SAFETY: the items are owned, and `self` is borrowed exclusively.
        unsafe { self.items.as_mut() }
    }
}
