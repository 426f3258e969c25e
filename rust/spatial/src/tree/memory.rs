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
    const HUGE_PAGE: usize = 2 << 20;
    let start = values.as_ptr().cast::<u8>();
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    let bytes = size_of_val(values).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if bytes > 0 {
        let first = start.wrapping_add(skipped).cast_mut().cast();
        // SAFETY: the range lies within `values`, and this advice changes no content.
        unsafe { libc::madvise(first, bytes, libc::MADV_HUGEPAGE) };
    }
}
