//! Room for the working copies that kernels make of one pattern at a time.

use super::Patterns;
use crate::error::Result;
use crate::runtime::Run;
use crate::runtime::memory::SetAside;

/// Three copies: a pattern as it was read, as a metric rewrote it, and as it was packed.
const COPIES: usize = 3;
/// The budget's headroom covers smaller copies.
const MIN_BYTES: usize = 1 << 18;

/// Sets aside room for each thread to copy the longest pattern of each side. A buffer for one
/// pattern is refilled for every pair, in loops that cannot fail.
pub fn set_scratch_aside(sides: &[Patterns], run: &Run) -> Result<SetAside> {
    let bytes_of = |side: &Patterns| match side {
        Patterns::Vectors(matrix) => matrix.columns * size_of::<f64>(),
        Patterns::Strings(strings) => strings.max_len() * size_of::<u32>(),
        // Their kernels reserve what they need.
        Patterns::Sparse(_) | Patterns::Bits(_) | Patterns::Series(_) => 0,
    };
    let bytes = COPIES * sides.iter().map(bytes_of).sum::<usize>();
    if bytes < MIN_BYTES {
        return Ok(SetAside::NOTHING);
    }
    let tasks = sides.iter().map(Patterns::count).fold(1, usize::saturating_mul);
    SetAside::new(bytes.saturating_mul(run.threads_for(f64::INFINITY).min(tasks)))
}
