//! The SIMD level that kernels dispatch on: the widest that the CPU has, unless one is forced.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use fearless_simd::Level;

/// The levels that this CPU runs, widest first.
static AVAILABLE: LazyLock<Vec<(&str, Level)>> = LazyLock::new(detect);
static CHOSEN: AtomicUsize = AtomicUsize::new(0);

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
fn detect() -> Vec<(&'static str, Level)> {
    let widest = Level::new();
    [
        ("avx512", widest.as_avx512().map(Level::Avx512)),
        ("avx2", widest.as_avx2().map(Level::Avx2)),
        ("sse4.2", widest.as_sse4_2().map(Level::Sse4_2)),
        ("sse2", Some(Level::baseline())),
    ]
    .into_iter()
    .filter_map(|(name, level)| Some((name, level?)))
    .collect()
}

#[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
fn detect() -> Vec<(&'static str, Level)> {
    let name = if cfg!(target_arch = "aarch64") { "neon" } else { "scalar" };
    vec![(name, Level::new())]
}

#[inline]
pub fn level() -> Level {
    AVAILABLE[CHOSEN.load(Ordering::Relaxed)].1
}

pub fn name() -> &'static str {
    AVAILABLE[CHOSEN.load(Ordering::Relaxed)].0
}

pub fn available() -> Vec<&'static str> {
    AVAILABLE.iter().map(|&(name, _)| name).collect()
}

/// Makes the whole process use the named level. Returns false if the CPU lacks it.
pub fn force(name: &str) -> bool {
    let position = AVAILABLE.iter().position(|&(known, _)| known == name);
    position.inspect(|&position| CHOSEN.store(position, Ordering::Relaxed)).is_some()
}

/// Hints that memory will be read soon. The address is never followed, so any is safe.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    let address = address.cast::<i8>();
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn hint(_token: Sse2, address: *const i8) {
                _mm_prefetch::<_MM_HINT_T0>(address);
            }
        );
        if let Some(token) = Level::baseline().as_sse2() {
            hint(token, address);
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
