//! Puts the entries of each row in order of column, as text vectorisers do not.

use crate::data::Sparse;
use crate::error::Result;
use crate::kernels::blocks;
use crate::runtime::{Run, memory};

const ROWS_PER_TASK: usize = 256;
const CYCLES_PER_ENTRY: usize = 30;

/// Writes the sorted entries of a sound `matrix`, whose values are `values`, into a copy.
pub fn sort_rows<T: Copy + Send + Sync>(
    matrix: &Sparse,
    values: &[T],
    (mut new_indices, mut new_values): (&mut [u32], &mut [T]),
    run: &Run,
) -> Result<()> {
    let tasks = blocks(0..matrix.rows, ROWS_PER_TASK).map(|rows| {
        let len = matrix.starts[rows.end] - matrix.starts[rows.start];
        (rows, new_indices.split_off_mut(..len).zip(new_values.split_off_mut(..len)))
    });
    let threads = run.threads_for((CYCLES_PER_ENTRY * values.len()) as f64);
    run.each(threads, tasks.len(), tasks, |(rows, copy), checkpoint| {
        let (new_indices, new_values) = copy.expect("the copy is as long as the matrix");
        let (mut places, mut keys) = (new_indices.iter_mut().zip(new_values), Vec::new());
        for span in rows.map(|row| matrix.span(row)) {
            keys.clear();
            memory::reserve(&mut keys, span.len())?;
            // One integer holds a column and where its value is, and sorts without branches.
            let columns = matrix.indices[span.clone()].iter().zip(0_u64..);
            keys.extend(columns.map(|(&column, at)| u64::from(column) << 32 | at));
            keys.sort_unstable();
            for (&key, (column, value)) in keys.iter().zip(&mut places) {
                (*column, *value) = ((key >> 32) as u32, values[span.start + key as u32 as usize]);
            }
            checkpoint.spend(CYCLES_PER_ENTRY * (span.len() + 1))?;
        }
        Ok(())
    })
}
