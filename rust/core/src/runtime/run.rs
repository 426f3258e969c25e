//! Runs a list of tasks on the calling thread and, when it pays, on a pool beside it.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, OnceLock};

use super::checkpoint::{Checkpoint, Status, WATCH_INTERVAL, Watcher};
use super::pool;
use crate::error::{Error, Result};

/// Less work than this does not repay waking a thread.
const CYCLES_PER_THREAD: f64 = 250_000.0;
const MAX_THREADS: usize = 1024;

static DEFAULT_CAP: AtomicUsize = AtomicUsize::new(MAX_THREADS);

/// Limits the threads of every later call that does not say how many it wants.
pub fn cap_default_threads(cap: usize) {
    DEFAULT_CAP.store(cap.min(MAX_THREADS), Relaxed);
}

/// The settings of one call.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    jobs: isize,
    cap: usize,
    watcher: Watcher<'a>,
}

impl<'a> Run<'a> {
    /// `jobs` is a number of threads; -1 is every core, -2 all but one, and so on. `None` is every
    /// core, within [`cap_default_threads`].
    #[inline]
    pub fn new(jobs: Option<isize>, watcher: Watcher<'a>) -> Self {
        let cap = if jobs.is_none() { DEFAULT_CAP.load(Relaxed) } else { MAX_THREADS };
        Self { jobs: jobs.unwrap_or(-1), cap, watcher }
    }

    /// For work so short that it needs neither threads nor watching.
    #[inline]
    pub fn inline() -> Self {
        Self::new(Some(1), &|_| true)
    }

    /// How many threads to use for about `cycles` CPU cycles of work.
    pub fn threads_for(&self, cycles: f64) -> usize {
        let useful = self.cap.min((cycles / CYCLES_PER_THREAD) as usize);
        if useful <= 1 {
            return 1;
        }
        let allowed = usize::try_from(self.jobs).unwrap_or_else(|_| {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            cores.saturating_add_signed(self.jobs + 1)
        });
        allowed.clamp(1, useful)
    }

    /// Does one stage of a call, whose progress fills `share` of the whole. The watcher is asked
    /// first, since a call of many short stages would otherwise never hear it.
    pub fn part<R>(&self, share: Range<f64>, work: impl FnOnce(&Run) -> Result<R>) -> Result<R> {
        let watcher = |done| (self.watcher)(share.start + done * (share.end - share.start));
        if watcher(0.0) { work(&Run { watcher: &watcher, ..*self }) } else { Err(Error::Stopped) }
    }

    /// Does one piece of work on the calling thread.
    #[inline(always)]
    pub fn alone<R>(&self, work: impl FnOnce(&mut Checkpoint) -> Result<R>) -> Result<R> {
        work(&mut Checkpoint::new(&Status::default(), Some(self.watcher)))
    }

    /// Does `work` for each of `count` tasks, handed out in order. The first error ends the job.
    pub fn each<T>(
        &self,
        threads: usize,
        count: usize,
        tasks: impl Iterator<Item = T> + Send,
        work: impl Fn(T, &mut Checkpoint) -> Result<()> + Sync,
    ) -> Result<()> {
        let tasks = Mutex::new(tasks);
        self.drain(threads.min(count), count, &|checkpoint| {
            let task = tasks.lock().ok()?.next()?;
            Some(work(task, checkpoint))
        })
    }

    /// Calls `next_task` on every thread until it has no more to do.
    fn drain(
        &self,
        threads: usize,
        tasks: usize,
        next_task: &(dyn Fn(&mut Checkpoint) -> Option<Result<()>> + Sync),
    ) -> Result<()> {
        let status = Status { tasks, ..Status::default() };
        let failure = OnceLock::new();
        let work = |checkpoint: &mut Checkpoint| {
            while !status.stopped.load(Relaxed)
                && let Some(outcome) = next_task(checkpoint)
            {
                status.finished_tasks.fetch_add(1, Relaxed);
                if let Err(error) = outcome.and_then(|()| checkpoint.check()) {
                    failure.get_or_init(|| error);
                    status.stopped.store(true, Relaxed);
                }
            }
        };
        let mut own_checkpoint = Checkpoint::new(&status, Some(self.watcher));
        match (threads > 1).then(|| pool::borrow(threads - 1)).flatten() {
            None => work(&mut own_checkpoint),
            Some(pool) => {
                pool.in_place_scope(|scope| {
                    let (alive, all_done) = channel::<()>();
                    for alive in vec![alive; threads - 1] {
                        scope.spawn(|_| {
                            work(&mut Checkpoint::new(&status, None));
                            drop(alive);
                        });
                    }
                    work(&mut own_checkpoint);
                    // Only this thread can hear Ctrl-C, so it keeps watch until the others end.
                    while all_done.recv_timeout(WATCH_INTERVAL / 2)
                        == Err(RecvTimeoutError::Timeout)
                        && own_checkpoint.check().is_ok()
                    {}
                });
                pool::give_back(pool);
            }
        }
        match failure.into_inner() {
            Some(error) => Err(error),
            None if status.stopped.into_inner() => Err(Error::Stopped),
            None => Ok(()),
        }
    }
}
