//! The memory budget, and allocations that fail with an error when they exceed it.
//!
//! Asking the allocator is not enough. Linux grants more than it has and kills the process when
//! the pages are touched, and so does a container. A request must therefore fit in the available
//! memory, within the cgroup's limit, and within the process's limit on address space.

use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use sysinfo::System;

use crate::error::{Error, Result};

/// Asking the system takes tens of microseconds, so it is asked once for this many bytes.
const BYTES_BETWEEN_CHECKS: usize = 16 << 20;
/// Left free for the requests between two checks, and for small allocations, which cannot fail.
const HEADROOM: usize = 2 * BYTES_BETWEEN_CHECKS;
/// Counting smaller requests would make threads contend for the counter.
const MIN_COUNTED_BYTES: usize = 1 << 12;

static UNCHECKED_BYTES: AtomicUsize = AtomicUsize::new(0);
static BYTES_SET_ASIDE: AtomicUsize = AtomicUsize::new(0);

/// Fails unless `bytes` more would fit. Nothing is set aside.
pub fn require(bytes: usize) -> Result<()> {
    if bytes < BYTES_BETWEEN_CHECKS
        && UNCHECKED_BYTES.fetch_add(bytes, Relaxed) + bytes < BYTES_BETWEEN_CHECKS
    {
        return Ok(());
    }
    let needed = bytes.saturating_add(HEADROOM + BYTES_SET_ASIDE.load(Relaxed));
    if needed as u64 > available_bytes() || !has_address_space(needed) {
        return Err(Error::OutOfMemory { bytes });
    }
    UNCHECKED_BYTES.store(0, Relaxed);
    Ok(())
}

/// Fails if a limit on address space leaves no headroom. Python allocates without leaving any, and
/// starting a thread or filling a small buffer would then end the process.
pub fn require_headroom() -> Result<()> {
    if is_address_space_limited() && !has_address_space(HEADROOM) {
        return Err(Error::OutOfMemory { bytes: HEADROOM });
    }
    Ok(())
}

/// Memory that other requests leave free while this lives, for buffers whose growth cannot fail.
#[must_use]
pub struct SetAside(usize);

impl SetAside {
    pub const NOTHING: Self = Self(0);

    pub fn new(bytes: usize) -> Result<Self> {
        require(bytes)?;
        BYTES_SET_ASIDE.fetch_add(bytes, Relaxed);
        Ok(Self(bytes))
    }
}

impl Drop for SetAside {
    #[inline]
    fn drop(&mut self) {
        if self.0 > 0 {
            BYTES_SET_ASIDE.fetch_sub(self.0, Relaxed);
        }
    }
}

pub fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    grow_to(&mut values, len)?;
    Ok(values)
}

/// Like `vec![value; len]`, which leaves the pages of zeros untouched until they are used.
pub fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    let bytes = len.saturating_mul(size_of::<T>());
    if bytes >= MIN_COUNTED_BYTES {
        require(bytes)?;
    }
    Ok(vec![value; len])
}

/// A large array of zeros that is cheap to fill and to visit at random: many systems grant huge
/// pages only on request. Its memory is untouched, so the threads that fill it share the faults.
pub fn huge_zeroed<T: Clone + Default>(len: usize) -> Result<Vec<T>> {
    let values = filled(T::default(), len)?;
    #[cfg(target_os = "linux")]
    if size_of_val(&values[..]) >= 4 << 20 {
        // Advice for part of a mapping would split it, and growing the array would then copy it.
        let before = values.as_ptr().addr() % 4096;
        let first = values.as_ptr().cast::<u8>().wrapping_sub(before).cast_mut().cast();
        // SAFETY: this advice changes no content. If the system refuses it, nothing is lost.
        unsafe { libc::madvise(first, before + size_of_val(&values[..]), libc::MADV_HUGEPAGE) };
    }
    Ok(values)
}

pub fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut values = with_capacity(items.len())?;
    values.extend(items);
    Ok(values)
}

/// Makes room for `additional` more items, at an amortised constant cost for each.
#[inline]
pub fn reserve<T>(values: &mut Vec<T>, additional: usize) -> Result<()> {
    if additional <= values.capacity() - values.len() {
        return Ok(());
    }
    let needed = values.len().saturating_add(additional);
    // Where doubling does not fit, an eighth more may.
    grow_to(values, needed.max(2 * values.capacity()))
        .or_else(|_| grow_to(values, needed.saturating_add(needed / 8)))
}

#[inline]
pub fn push<T>(values: &mut Vec<T>, item: T) -> Result<()> {
    reserve(values, 1)?;
    values.push(item);
    Ok(())
}

#[cold]
fn grow_to<T>(values: &mut Vec<T>, capacity: usize) -> Result<()> {
    let bytes = (capacity - values.capacity().min(capacity)).saturating_mul(size_of::<T>());
    if bytes >= MIN_COUNTED_BYTES {
        require(bytes)?;
    }
    values.try_reserve_exact(capacity - values.len()).map_err(|_| Error::OutOfMemory { bytes })
}

fn available_bytes() -> u64 {
    let mut system = System::new();
    system.refresh_memory();
    if system.total_memory() == 0 {
        // The system does not say, as in a sandbox without /proc.
        return u64::MAX;
    }
    // A cgroup's own "free" figure counts cached files as used, though they give way on demand.
    let in_cgroup = system
        .cgroup_limits()
        .map_or(u64::MAX, |limit| limit.total_memory.saturating_sub(limit.rss));
    system.available_memory().min(in_cgroup).saturating_add(system.free_swap())
}

#[cfg(target_os = "linux")]
fn is_address_space_limited() -> bool {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the call only writes to `limit`. Probing the allocator takes ten times as long.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur != libc::RLIM_INFINITY
}

#[cfg(not(target_os = "linux"))]
fn is_address_space_limited() -> bool {
    false
}

/// The allocator knows the process's limits. Its answer is free while the pages stay untouched.
fn has_address_space(bytes: usize) -> bool {
    let mut probe = Vec::<u8>::new();
    let fits = probe.try_reserve_exact(bytes).is_ok();
    black_box(probe);
    fits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_than_the_machine_has_is_refused() {
        let bytes = 2 * available_bytes() as usize;
        assert_eq!(require(bytes), Err(Error::OutOfMemory { bytes }));
        assert!(filled(0_u64, usize::MAX).is_err());
    }

    #[test]
    fn a_refused_reservation_leaves_the_items() {
        let mut values = collect(0..5_u32).unwrap();
        assert!(reserve(&mut values, usize::MAX / 2).is_err());
        push(&mut values, 5).unwrap();
        assert_eq!(values, [0, 1, 2, 3, 4, 5]);
    }
}
