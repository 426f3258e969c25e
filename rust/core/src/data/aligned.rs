//! A buffer of whole cache lines, so that no vector load straddles two of them.

use std::ops::{Deref, DerefMut};

const LINE_BYTES: usize = 64;

/// A growable run of `[T; N]`, each filling one cache line.
#[derive(Default)]
pub struct Lines<T, const N: usize> {
    storage: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Copy + Default, const N: usize> Lines<T, N> {
    /// Sets the number of lines. Their content is then unspecified.
    #[inline]
    pub fn resize(&mut self, len: usize) {
        const { assert!(N * size_of::<T>() == LINE_BYTES) };
        if self.storage.len() < (len + 1) * N {
            self.storage = vec![T::default(); (len + 1) * N];
            self.start = self.storage.as_ptr().addr().wrapping_neg() % LINE_BYTES / size_of::<T>();
        }
        self.len = len;
    }
}

impl<T, const N: usize> Deref for Lines<T, N> {
    type Target = [[T; N]];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.storage[self.start..].as_chunks().0[..self.len]
    }
}

impl<T, const N: usize> DerefMut for Lines<T, N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.storage[self.start..].as_chunks_mut().0[..self.len]
    }
}
