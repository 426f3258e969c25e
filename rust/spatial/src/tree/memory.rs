//! Large arrays that are cheap to fill and to visit at random.

/// An array of zeros whose memory is untouched, so that the threads that fill it share the faults.
pub fn zeroed<T: Clone + Default>(len: usize) -> Vec<T> {
    let values = vec![T::default(); len];
    #[cfg(target_os = "linux")]
    ask_for_huge_pages(&values);
    values
}

/// Many systems grant huge pages only on request, which NumPy also makes.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages<T>(values: &[T]) {
    const MIN_BYTES: usize = 4 << 20;
    const PAGE: usize = 4096;
    if size_of_val(values) >= MIN_BYTES {
        // Advice for part of a mapping would split it, and growing the array would then copy it.
        let before = values.as_ptr().addr() % PAGE;
        let first = values.as_ptr().cast::<u8>().wrapping_sub(before).cast_mut().cast();
        // SAFETY: this advice changes no content. If the system refuses it, nothing is lost.
        unsafe { libc::madvise(first, before + size_of_val(values), libc::MADV_HUGEPAGE) };
    }
}
