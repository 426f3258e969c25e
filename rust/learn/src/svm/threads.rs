//! The threads that one problem may use, over the many short parallel steps of its solution.

use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, Run};

/// A shorter step than this does not repay waking a thread.
const CYCLES_PER_THREAD: usize = 400_000;

pub struct Threads<'a, 'p> {
    pub run: &'a Run<'a>,
    pub count: usize,
    /// It outlives the steps, each of which may be too short to listen for Ctrl-C itself.
    pub checkpoint: &'a mut Checkpoint<'p>,
}

impl Threads<'_, '_> {
    /// Does `work` for each task. Together they take about `cycles` CPU cycles.
    pub fn each<T>(
        &mut self,
        cycles: usize,
        mut tasks: impl ExactSizeIterator<Item = T> + Send,
        work: impl Fn(T) + Sync,
    ) -> Result<()> {
        let (threads, count) = (self.count.min(cycles / CYCLES_PER_THREAD), tasks.len());
        if threads <= 1 {
            return tasks.try_for_each(|task| {
                work(task);
                self.checkpoint.spend(cycles / count)
            });
        }
        self.run.each(threads, count, tasks, |task, _| {
            work(task);
            Ok(())
        })?;
        self.checkpoint.spend(cycles)
    }
}
