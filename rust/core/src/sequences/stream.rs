//! Runs tasks that are made one at a time, as a source is read, on every thread.

use std::sync::Mutex;

use super::failure::{Failure, Outcome};
use crate::runtime::{Checkpoint, Run};

const LETTERS_PER_MILESTONE: usize = 1 << 16;
const MAX_MILESTONES: usize = 1000;

/// Makes tasks until it gives `None`. Each comes with the share of the source that has been read.
pub type NextTask<'a, T> = dyn FnMut() -> Outcome<Option<(T, f64)>> + Send + 'a;

struct Queue<'a, 'n, T> {
    next_task: &'a mut NextTask<'n, T>,
    handed_out: usize,
    share_read: f64,
}

/// The results of the tasks that have any, in order, or the failure of the earliest that failed.
///
/// `Run` shows progress by counting a known number of jobs. Each of its jobs is therefore to take
/// tasks until the source has been read to a milestone, and the last on each thread, to the end.
pub fn stream<T, R: Send>(
    run: &Run,
    threads: usize,
    letters: usize,
    next_task: &mut NextTask<T>,
    work: impl Fn(T, &mut Checkpoint) -> Outcome<Option<R>> + Sync,
) -> Outcome<Vec<R>> {
    let queue = Mutex::new(Some(Queue { next_task, handed_out: 0, share_read: 0.0 }));
    let take = |milestone: f64| {
        let mut slot = queue.lock().ok()?;
        let queue = slot.as_mut().filter(|queue| queue.share_read < milestone)?;
        let (number, task) = (queue.handed_out, (queue.next_task)().transpose());
        match task {
            Some(Ok((_, share))) => {
                (queue.handed_out, queue.share_read) = (number + 1, share.min(1.0))
            }
            _ => *slot = None,
        }
        Some((number, task?))
    };
    let outcomes = Mutex::new(Vec::new());
    let count = (letters / LETTERS_PER_MILESTONE).min(MAX_MILESTONES);
    let milestones = (1..=count).map(|passed| passed as f64 / count as f64);
    let milestones = milestones.chain(std::iter::repeat_n(f64::INFINITY, threads));
    run.each(threads, count + threads, milestones, |milestone, checkpoint| {
        while let Some((number, task)) = take(milestone) {
            let outcome = task.and_then(|(task, _)| work(task, checkpoint));
            match outcome {
                Err(Failure::Run(error)) => return Err(error),
                // Earlier tasks run on, since one of them may fail too.
                Err(_) => _ = queue.lock().map(|mut queue| queue.take()),
                Ok(_) => {}
            }
            let kept = outcome.transpose().map(|outcome| (number, outcome));
            outcomes.lock().expect("no holder panics").extend(kept);
            // Reading a task is work too, of which the task knows nothing.
            checkpoint.spend(1 << 20)?;
        }
        Ok(())
    })?;
    let mut outcomes = outcomes.into_inner().expect("no holder panics");
    outcomes.sort_unstable_by_key(|&(number, _)| number);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}
