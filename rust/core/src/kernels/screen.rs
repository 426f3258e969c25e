//! Looks through input for values that no distance accepts, and can copy it on the same pass.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::dispatch;

use crate::error::Result;
use crate::runtime::{Run, simd};

/// One huge page of float32, so that two threads never wait on the same page fault.
const PIECE: usize = 1 << 19;
const RUN: usize = 1 << 11;

/// Without a branch, the usual, clean case is vectorised.
#[inline(always)]
pub fn all_finite<T: Copy + Into<f64>>(values: &[T]) -> bool {
    values.iter().fold(true, |all, &value| all & value.into().is_finite())
}

/// The position of the first NaN or infinity. `copy`, if given, is as long as `values`.
pub fn first_non_finite<T>(values: &[T], copy: Option<&mut [T]>, run: &Run) -> Result<Option<usize>>
where
    T: Copy + Send + Sync + Into<f64>,
{
    let first = AtomicUsize::new(usize::MAX);
    let mut copies = copy.map(|copy| copy.chunks_mut(PIECE));
    let pieces = values
        .chunks(PIECE)
        .enumerate()
        .map(|piece| (piece, copies.as_mut().and_then(Iterator::next)));
    run.each(
        run.threads_for(values.len() as f64 / 2.0),
        pieces.len(),
        pieces,
        |((number, piece), mut copy), _| {
            for (start, values) in (0..).step_by(RUN).zip(piece.chunks(RUN)) {
                if let Some(copy) = &mut copy {
                    copy[start..][..values.len()].copy_from_slice(values);
                }
                if !dispatch!(simd::level(), _ => all_finite(values)) {
                    let clean =
                        values.iter().take_while(|&&value| value.into().is_finite()).count();
                    first.fetch_min(number * PIECE + start + clean, Relaxed);
                }
            }
            Ok(())
        },
    )?;
    Ok(Some(first.into_inner()).filter(|&first| first != usize::MAX))
}
