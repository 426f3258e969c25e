//! Checks compressed rows that come from outside, in one pass on every core.
//!
//! Idea: a row whose columns ascend repeats none. For any other, each column is stamped with the
//! number of the last row that used it, which finds a repeat without sorting.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fearless_simd::dispatch;

use crate::data::{Sparse, Values};
use crate::error::Result;
use crate::runtime::{Run, memory, simd};

/// Whether the rows tile the entries, every value is finite, and every row's columns are in range,
/// distinct and, if it `needs_order`, ascending. It may also decline unsorted rows that are very
/// wide.
pub fn is_sound(matrix: &Sparse, needs_order: bool, run: &Run) -> Result<bool> {
    let Sparse { starts, indices, values, rows, columns } = *matrix;
    let stored = match values {
        Values::F32(values) => values.len(),
        Values::F64(values) => values.len(),
    };
    let is_tiled = starts.len() == rows + 1 && starts[0] == 0 && starts[rows] == indices.len();
    if !(is_tiled && starts.is_sorted() && stored == indices.len() && rows < u32::MAX as usize) {
        return Ok(false);
    }
    let may_stamp = !needs_order && columns <= 64 * stored;
    let (threads, is_sound) = (run.threads_for(2.0 * stored as f64), AtomicBool::new(true));
    let share = rows.div_ceil(threads);
    run.each(threads, threads, 0..threads, |task, checkpoint| {
        let mut stamps = memory::filled(0_u32, if may_stamp { columns } else { 0 })?;
        dispatch!(simd::level(), _simd => {
            for row in (task * share).min(rows)..((task + 1) * share).min(rows) {
                let own = &indices[matrix.span(row)];
                let is_finite = match values {
                    Values::F32(all) => every(all[matrix.span(row)].iter().map(|x| x.is_finite())),
                    Values::F64(all) => every(all[matrix.span(row)].iter().map(|x| x.is_finite())),
                };
                let ascends = every(own.iter().zip(&own[own.len().min(1)..]).map(|(a, b)| a < b));
                let stamp = row as u32 + 1;
                let is_distinct = if ascends {
                    own.last().is_none_or(|&last| (last as usize) < columns)
                } else {
                    own.iter().all(|&column| {
                        let last = stamps.get_mut(column as usize);
                        last.is_some_and(|last| std::mem::replace(last, stamp) != stamp)
                    })
                };
                if !(is_finite && is_distinct) {
                    is_sound.store(false, Relaxed);
                    break;
                }
                checkpoint.spend(10 + 2 * own.len())?;
            }
            Ok(())
        })
    })?;
    Ok(is_sound.into_inner())
}

/// Unlike `all`, it does not stop early, and so can be vectorised.
#[inline(always)]
fn every(tests: impl Iterator<Item = bool>) -> bool {
    tests.fold(true, |so_far, test| so_far & test)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdicts(starts: &[usize], indices: &[u32], last: f64) -> [bool; 2] {
        let values = Values::F64(&[1.0, 2.0, last]);
        let matrix = Sparse { starts, indices, values, rows: 2, columns: 4 };
        [true, false].map(|needs_order| is_sound(&matrix, needs_order, &Run::inline()).unwrap())
    }

    #[test]
    fn each_fault_is_found_and_disorder_only_if_it_matters() {
        assert_eq!(verdicts(&[0, 2, 3], &[0, 3, 3], 1.0), [true, true]);
        assert_eq!(verdicts(&[0, 0, 3], &[3, 0, 1], 1.0), [false, true]);
        assert_eq!(verdicts(&[0, 0, 3], &[3, 0, 3], 1.0), [false, false]);
        assert_eq!(verdicts(&[0, 2, 3], &[0, 4, 1], 1.0), [false, false]);
        assert_eq!(verdicts(&[0, 2, 3], &[4, 0, 1], 1.0), [false, false]);
        assert_eq!(verdicts(&[0, 4, 3], &[0, 1, 2], 1.0), [false, false]);
        assert_eq!(verdicts(&[0, 2, 3], &[0, 1, 2], f64::NAN), [false, false]);
    }
}
