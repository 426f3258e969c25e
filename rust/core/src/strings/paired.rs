//! Measures the strings in each row of two columns, without a copy of either.
//!
//! Idea: for short strings, writing out a decoded column and reading it back costs as much as the
//! distances. So each thread decodes one block of both columns, and measures it while it is still
//! in the cache.
//! Cost: that of the metric's `Scan::paired`, in memory for one block on each thread.

use std::ops::Range;
use std::sync::Mutex;

use super::{Chunk, Column};
use crate::data::{Patterns, Strings};
use crate::error::{Error, Result};
use crate::kernels::blocks;
use crate::kernels::fold::Folding;
use crate::metric::Metric;
use crate::runtime::{Checkpoint, Run};
use crate::search::{Cell, fill_block};

/// A decoded block of both columns then fits in the second-level cache.
const ROWS_PER_BLOCK: usize = 2048;
/// Longer strings take far longer to measure than to decode, and need a plan from their lengths.
const MAX_MEAN_BYTES: f64 = 128.0;
const SAMPLED_ROWS: usize = 64;
const BLOCKS_PER_THREAD: usize = 4;

/// Two columns of the same length, under a metric that has nothing to learn.
pub struct PairedColumns<'a, C> {
    pub columns: [Column<C>; 2],
    pub metric: &'a dyn Metric,
    pub folding: Folding,
    pub cutoff: f64,
}

impl<C: Chunk> PairedColumns<'_, C> {
    /// Fills `out`, with `gap` where a string is missing, and gives each column's greatest length.
    ///
    /// Gives `None` if the columns must be read whole: their strings are long, or some row has an
    /// error to report, or is missing while there is no `gap`.
    pub fn fill<T: Cell + Sync>(
        &self,
        out: &mut [T],
        gap: Option<T>,
        run: &Run,
    ) -> Result<Option<[usize; 2]>> {
        let [first, second] = self.columns.each_ref().map(|column| column.mean_bytes(SAMPLED_ROWS));
        if first.max(second) > MAX_MEAN_BYTES {
            return Ok(None);
        }
        let threads = run.threads_for(out.len() as f64 * (100.0 + first * second / 2.0));
        let shares = if threads > 1 { threads * BLOCKS_PER_THREAD } else { 1 };
        let size = out.len().div_ceil(shares).clamp(1, ROWS_PER_BLOCK);
        let tasks = blocks(0..out.len(), size).zip(out.chunks_mut(size));
        let longest = Mutex::new(Some([0; 2]));
        let outcome = run.each(threads, tasks.len(), tasks, |(rows, out), checkpoint| {
            let own = self.fill_block(rows, out, gap, checkpoint)?;
            let mut longest = longest.lock().expect("no thread panics");
            *longest = longest.zip(own).map(|(a, b)| [a[0].max(b[0]), a[1].max(b[1])]);
            longest.map(drop).ok_or(Error::Stopped)
        });
        match (outcome, longest.into_inner().expect("no thread panics")) {
            (Err(Error::Overflow { .. }), _) | (_, None) => Ok(None),
            (outcome, longest) => outcome.map(|()| longest),
        }
    }

    fn fill_block<T: Cell>(
        &self,
        rows: Range<usize>,
        out: &mut [T],
        gap: Option<T>,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<[usize; 2]>> {
        let (Some(first), Some(second)) = (self.read(0, rows.clone())?, self.read(1, rows)?) else {
            return Ok(None);
        };
        fill_block(
            self.metric,
            [&first, &second].map(Patterns::Strings),
            self.cutoff,
            out,
            checkpoint,
        )?;
        let mut longest = [0; 2];
        for (row, cell) in out.iter_mut().enumerate() {
            match (first.len_of(row).zip(second.len_of(row)), gap) {
                (Some((a, b)), _) => longest = [longest[0].max(a), longest[1].max(b)],
                (None, Some(gap)) => *cell = gap,
                (None, None) => return Ok(None),
            }
        }
        Ok(Some(longest))
    }

    /// Some rows of one column as the metric compares them, unless one has a flaw.
    fn read(&self, side: usize, rows: Range<usize>) -> Result<Option<Strings>> {
        let run = &Run::inline();
        let Ok(mut strings) = self.columns[side].decode(rows, run)? else { return Ok(None) };
        if self.folding != Folding::default() {
            strings = self.folding.strings(&strings, run)?.unwrap_or(strings);
        }
        Ok(self.metric.check(Patterns::Strings(&strings), "").is_ok().then_some(strings))
    }
}
