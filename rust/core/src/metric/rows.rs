//! Checks and transforms that take vectors one at a time.

use super::{Checked, Invalid, OwnedPatterns, Patterns};
use crate::error::Result;
use crate::kernels::blocks;
use crate::runtime::{Run, memory};

const TASK_VALUES: usize = 1 << 16;

/// Refuses the first vector that `complaint` has something to say about.
pub fn check_rows(
    patterns: Patterns,
    complaint: impl Fn(&[f64]) -> Option<&'static str>,
) -> Checked<()> {
    let mut values = Vec::new();
    (0..patterns.count()).try_for_each(|row| {
        patterns.read(row, &mut values);
        complaint(&values).map_or(Ok(()), |text| Err(Invalid::Row { row, complaint: text.into() }))
    })
}

/// `width` values for each vector, which `convert` writes. It may overwrite the vector too.
pub fn convert_rows<T: Copy + Default + Send>(
    patterns: Patterns,
    width: usize,
    run: &Run,
    convert: impl Fn(&mut [f64], &mut [T]) + Sync,
) -> Result<Vec<T>> {
    let mut all = memory::filled(T::default(), patterns.count() * width)?;
    let step = TASK_VALUES.div_ceil(patterns.width());
    let tasks = blocks(0..patterns.count(), step).zip(all.chunks_mut(step * width));
    let threads = run.threads_for(4.0 * (patterns.count() * patterns.width()) as f64);
    run.each(threads, tasks.len(), tasks, |(rows, into), _| {
        let mut values = Vec::new();
        for (row, into) in rows.zip(into.chunks_mut(width)) {
            patterns.read(row, &mut values);
            convert(&mut values, into);
        }
        Ok(())
    })?;
    Ok(all)
}

/// A dense copy of some vectors, each changed in place.
pub fn map_rows(
    patterns: Patterns,
    run: &Run,
    change: impl Fn(&mut [f64]) + Sync,
) -> Result<Option<OwnedPatterns>> {
    let columns = patterns.width();
    let values = convert_rows(patterns, columns, run, |row, into| {
        change(row);
        into.copy_from_slice(row);
    })?;
    Ok(Some(OwnedPatterns::Vectors { values, columns }))
}
